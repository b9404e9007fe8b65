import { completeHostPortRules, HostPortRule, ROUTER_FIELDS, routersOf } from './host-flows';
import { ClusterModel } from '../model/cluster-model';
import { ClusterFacts } from '../model/facts';
import { bool, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

const TABLE = 'inet netfabric_hosts';

/** Options of `ClusterNetwork.toNftables`. */
export interface NftablesOptions {
  /**
   * Ranges of routers that may speak BGP to the nodes, beside the declared peers.
   *
   * @default - none
   */
  readonly infrastructureCidrs?: string[];
  /**
   * Single routers that may speak BGP to the nodes.
   *
   * @default - none
   */
  readonly gatewayIps?: string[];
  /**
   * Writes what it would drop to the kernel log, and drops nothing.
   *
   * @default false
   */
  readonly logOnly?: boolean;
}

const parseOptions = struct<NftablesOptions>()({ ...ROUTER_FIELDS, logOnly: withDefault(bool, false) });

/** A file for `nft -f` that limits the claimed ports to those who need them. */
export function nftablesFile(
  model: ClusterModel,
  facts: ClusterFacts,
  given: NftablesOptions | undefined,
  propPath: PropPath,
): string {
  const options = parseOptions(given ?? {}, propPath);
  const routers = routersOf(options);
  if (routers.length > 0 && !model.hostFlows.some(({ bgp }) => bgp)) {
    propPath.error(
      'is given routers, but no construct of the network speaks BGP; leave infrastructureCidrs and gatewayIps out',
    );
  }
  const portRules = completeHostPortRules(model, facts, propPath, routers);
  const refusal = options.logOnly ? 'counter log prefix "netfabric would drop: "' : 'counter drop';
  return [
    "# Limits the cluster network's ports to those who need them, and leaves all others alone.",
    '# Load it with `nft -f`, which replaces this table in one step and touches no other.',
    `table ${TABLE}`,
    `delete table ${TABLE}`,
    `table ${TABLE} {`,
    '  chain input {',
    '    type filter hook input priority -10; policy accept;',
    '    iifname "lo" accept',
    '    # A reply may come to any port that the node chose for a connection of its own.',
    '    ct direction reply accept',
    ...portRules.flatMap((portRule) => linesOf(portRule, refusal)).map((line) => `    ${line}`),
    '  }',
    '}',
    '',
  ].join('\n');
}

function linesOf(
  { protocol, port, purpose, sources, interfaceName, unlimited, nodePort }: HostPortRule,
  refusal: string,
): string[] {
  const target = protocol === 'IPIP' ? 'meta l4proto 4' : `${protocol.toLowerCase()} dport ${port}`;
  const title = `# ${purpose.replace(/[^ -~]/g, '?')}`;
  if (nodePort) return [`${title}: ${target} is a node port, which is forwarded and does not pass here`];
  if (unlimited) return [`${title}: open to all`, `${target} accept`];
  const arrival = interfaceName ? `iifname "${interfaceName}" ` : '';
  const accepts = (
    [
      [4, 'ip'],
      [6, 'ip6'],
    ] as const
  ).flatMap(([family, header]) => {
    const ranges = sources.filter((range) => range.family === family);
    return ranges.length > 0 ? [`${arrival}${header} saddr { ${ranges.join(', ')} } ${target} accept`] : [];
  });
  return [title, ...accepts, `${target} ${refusal}`];
}

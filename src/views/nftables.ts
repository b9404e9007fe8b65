import { completeHostPortRules, HostPortRule, ROUTER_FIELDS, routersOf } from './host-flows';
import { ClusterModel } from '../model/cluster-model';
import { ClusterFacts } from '../model/facts';
import { bool, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

const TABLE = 'inet netfabric_hosts';

/** What nftables calls the header of each IP family. */
const IP_HEADERS = [
  { family: 4, header: 'ip' },
  { family: 6, header: 'ip6' },
];

/** Options of `ClusterNetwork.toNftables`. */
export interface NftablesOptions {
  /**
   * CIDRs of routers that may speak BGP to the nodes, in addition to the declared peers.
   *
   * @default - none
   */
  readonly infrastructureCidrs?: string[];
  /**
   * Addresses of routers that may speak BGP to the nodes.
   *
   * @default - none
   */
  readonly gatewayIps?: string[];
  /**
   * Drops nothing, and writes the packets that would be dropped to the kernel log.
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
  const dropAction = options.logOnly ? 'counter log prefix "netfabric would drop: "' : 'counter drop';
  const ruleLines = portRules.flatMap((portRule) => linesOf(portRule, dropAction));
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
    ...ruleLines.map((line) => `    ${line}`),
    '  }',
    '}',
    '',
  ].join('\n');
}

function linesOf(rule: HostPortRule, dropAction: string): string[] {
  const portMatch = rule.protocol === 'IPIP' ? 'meta l4proto 4' : `${rule.protocol.toLowerCase()} dport ${rule.port}`;
  const printablePurpose = rule.purpose.replace(/[^ -~]/g, '?');
  const comment = `# ${printablePurpose}`;
  if (rule.nodePort) return [`${comment}: ${portMatch} is a node port, which is forwarded and does not pass here`];
  if (rule.unlimited) return [`${comment}: open to all`, `${portMatch} accept`];

  const interfaceMatch = rule.interfaceName ? `iifname "${rule.interfaceName}" ` : '';
  const acceptLines = IP_HEADERS.flatMap(({ family, header }) => {
    const sources = rule.sources.filter((source) => source.family === family);
    if (sources.length === 0) return [];
    return [`${interfaceMatch}${header} saddr { ${sources.join(', ')} } ${portMatch} accept`];
  });
  return [comment, ...acceptLines, `${portMatch} ${dropAction}`];
}

import { asset } from '../../kube/assets';
import { Cidr } from '../../values/address';

/** An interface on every node through which traffic is encrypted. */
export interface GuardedTunnel {
  readonly interfaceName: string;
  /** The CIDRs of the nodes' addresses on that interface. */
  readonly cidrs: readonly Cidr[];
}

/** An nftables table that drops traffic which would bypass a tunnel. */
export interface GuardTable {
  readonly name: string;
  readonly egressRules: readonly string[];
  /** For packets that are addressed to the node. */
  readonly ingressRules: readonly string[];
  /** For all packets that arrive, also those for pods, before connection tracking sees them. */
  readonly arrivalRules?: readonly string[];
}

/** The routes and nftables rules that keep traffic off the physical network while its tunnel is broken. */
export interface Guards {
  /** Each of these CIDRs gets an unreachable route, so that its traffic never follows the default route. */
  readonly cidrs: readonly Cidr[];
  readonly table?: GuardTable;
  /** A tunnel that the hosts route themselves. The unreachable routes must not hide those routes. */
  readonly hostsTunnel?: GuardedTunnel;
}

/** How a pod network uses a mesh. */
export interface GuardedPods {
  readonly cidrs: readonly Cidr[];
  /** The interfaces that lead to pods, other than the mesh's. A final `*` matches any suffix. */
  readonly interfaces: readonly string[];
  /** An nftables match for the overlay's encapsulated packets, such as `udp dport 8472`. */
  readonly overlayMatch?: string;
}

const BEFORE_RAW_TABLE = -310;
/** guards.sh and uninstall.sh refer to the table by this name. */
const POD_TABLE = 'netfabric-pods';

function nftFamily({ family }: Cidr): string {
  return family === 4 ? 'ip' : 'ip6';
}

/** Drops packets for `cidrs` that are about to leave by any other interface, whichever route or rule sent them. */
function dropUnlessLeavingBy(interfaces: readonly string[], cidrs: readonly Cidr[]): string[] {
  // Interfaces are matched by name, because the index changes when an interface is re-created.
  const otherInterface = ['lo', ...interfaces].map((name) => `oifname != "${name}"`).join(' ');
  return cidrs.map((cidr) => `${nftFamily(cidr)} daddr ${cidr} ${otherInterface} counter drop`);
}

/** The guards of a mesh's own CIDRs. */
export function meshGuards({ cidrs, interfaceName }: GuardedTunnel): Guards {
  const egressRules = dropUnlessLeavingBy([interfaceName], cidrs);
  return { cidrs, table: { name: `netfabric-mesh-${interfaceName}`, egressRules, ingressRules: [] } };
}

/** The guards of a pod network on a mesh. They cover the mesh's CIDRs too, because the mesh may have no agent. */
export function podGuards(tunnel: GuardedTunnel, routedBy: 'hosts' | 'agent', pods: GuardedPods): Guards {
  const { interfaceName } = tunnel;
  const egressRules = [
    ...dropUnlessLeavingBy([interfaceName], tunnel.cidrs),
    ...dropUnlessLeavingBy([interfaceName, ...pods.interfaces], pods.cidrs),
  ];
  const ingressRules: string[] = [];
  if (pods.overlayMatch) {
    // The overlay's packets come from the node. Pods may use the same port for an overlay of their own.
    egressRules.push(...pods.cidrs.map((cidr) => `${nftFamily(cidr)} saddr ${cidr} return`));
    // These rules are not narrowed to mesh destinations, because a peer may announce its physical address.
    egressRules.push(`${pods.overlayMatch} oifname != "${interfaceName}" counter drop`);
    ingressRules.push(`${pods.overlayMatch} iifname != "${interfaceName}" counter drop`);
  }
  return {
    cidrs: [...tunnel.cidrs, ...pods.cidrs],
    hostsTunnel: routedBy === 'hosts' ? tunnel : undefined,
    table: { name: POD_TABLE, egressRules, ingressRules },
  };
}

/** The guards of a pod network on a tunnel whose name and CIDRs tunnel-guards.sh fills in on the node. */
export function unknownTunnelGuards(pods: GuardedPods): Guards {
  const { cidrs, table } = podGuards({ interfaceName: '@TUNNEL@', cidrs: [] }, 'agent', pods);
  return { cidrs, table: { ...table!, name: 'netfabric-tunnel' } };
}

/** The guards of a pod network whose own devices encrypt. They are among `pods.interfaces`. */
export function deviceGuards({ cidrs, interfaces }: GuardedPods): Guards {
  return { cidrs, table: { name: POD_TABLE, egressRules: dropUnlessLeavingBy(interfaces, cidrs), ingressRules: [] } };
}

/**
 * The guards of a pod network that routes pods' packets straight into WireGuard devices of its own.
 * `pods.interfaces` are those devices, and the interfaces of the node's own pods.
 */
export function podTunnelGuards(tableName: string, { cidrs, interfaces }: GuardedPods): Guards {
  const otherInterface = ['lo', ...interfaces].map((name) => `iifname != "${name}"`).join(' ');
  // Only packets between pods: a pod's packets to a node's own address do not enter the tunnel.
  const arrivalRules = cidrs.flatMap((source) => {
    const family = nftFamily(source);
    const destinations = cidrs.filter((cidr) => cidr.family === source.family);
    return destinations.map(
      (cidr) => `${family} saddr ${source} ${family} daddr ${cidr} ${otherInterface} counter drop`,
    );
  });
  const egressRules = dropUnlessLeavingBy(interfaces, cidrs);
  // No unreachable routes: a BGP daemon on the node could learn them, and advertise the whole pod CIDR.
  return { cidrs: [], table: { name: tableName, egressRules, ingressRules: [], arrivalRules } };
}

function renderChain(hook: string, rules: readonly string[], priority: number = 0): string[] {
  if (rules.length === 0) return [];
  return [
    `  chain ${hook} {`,
    `    type filter hook ${hook} priority ${priority}; policy accept;`,
    ...rules.map((rule) => `    ${rule}`),
    '  }',
  ];
}

function renderTable({ name, egressRules, ingressRules, arrivalRules = [] }: GuardTable): string {
  const lines = [
    // One transaction replaces the table, so the node is never without it.
    `add table inet ${name}`,
    `delete table inet ${name}`,
    `table inet ${name} {`,
    ...renderChain('postrouting', egressRules),
    ...renderChain('input', ingressRules),
    ...renderChain('prerouting', arrivalRules, BEFORE_RAW_TABLE),
    '}',
  ];
  return `${lines.join('\n')}\n`;
}

/** The files that a pod needs in one directory to apply the guards. */
export function guardFiles({ table }: Guards): Record<string, string> {
  const files: Record<string, string> = { 'guards.sh': asset('wireguard/guards.sh') };
  if (table) files['guards.nft'] = renderTable(table);
  return files;
}

/** The environment variables that `guards.sh` reads. `directory` is where `guardFiles` are mounted. */
export function guardEnv(guards: Guards, directory: string): Record<string, string | undefined> {
  const { cidrs, table, hostsTunnel } = guards;
  return {
    GUARD_RANGES: cidrs.join(' '),
    GUARD_TABLE: table?.name,
    GUARD_RULES: table && `${directory}/guards.nft`,
    GUARD_INTERFACE: hostsTunnel?.interfaceName,
    GUARD_MESH_RANGES: hostsTunnel?.cidrs.join(' '),
  };
}

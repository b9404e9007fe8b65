import { asset } from '../../kube/assets';
import { Cidr } from '../../values/address';

/** An interface on every node through which traffic is encrypted. */
export interface GuardedTunnel {
  readonly interfaceName: string;
  /** The CIDRs of the nodes' addresses on that interface. */
  readonly cidrs: readonly Cidr[];
}

/** What keeps traffic off the physical network while its tunnel is broken. */
export interface Guards {
  /** These get an unreachable route, so that they never follow the default route. */
  readonly ranges: readonly Cidr[];
  /** The nftables table with the egress rules (`output`) and the ingress rules (`input`). */
  readonly table?: { readonly name: string; readonly output: readonly string[]; readonly input: readonly string[] };
  /** A tunnel whose routes are the hosts' own, and which the unreachable routes must not hide. */
  readonly hostsTunnel?: GuardedTunnel;
}

/** How a pod network uses a mesh. */
export interface GuardedPods {
  readonly ranges: readonly Cidr[];
  /** The interfaces beside the mesh's that lead to pods. A final `*` matches any ending. */
  readonly interfaces: readonly string[];
  /** The overlay's own packets, as an nftables match. */
  readonly overlay?: string;
}

function familyOf({ family }: Cidr): string {
  return family === 4 ? 'ip' : 'ip6';
}

/** Drops what is addressed to `ranges` and about to leave by any other interface, whatever route or rule led it there. */
function leaveOnlyBy(interfaces: readonly string[], ranges: readonly Cidr[]): string[] {
  // By name, not by index, which changes when an interface is re-created.
  const elsewhere = ['lo', ...interfaces].map((name) => `oifname != "${name}"`).join(' ');
  return ranges.map((range) => `${familyOf(range)} daddr ${range} ${elsewhere} counter drop`);
}

/** The guards of a mesh's own range. */
export function meshGuards({ cidrs, interfaceName }: GuardedTunnel): Guards {
  return {
    ranges: cidrs,
    table: { name: `netfabric-mesh-${interfaceName}`, output: leaveOnlyBy([interfaceName], cidrs), input: [] },
  };
}

/** The guards of a pod network on a mesh. They are whole by themselves, as the mesh may have no agent. */
export function podGuards(
  tunnel: GuardedTunnel,
  routedBy: 'hosts' | 'agent',
  { ranges, interfaces, overlay }: GuardedPods,
): Guards {
  const { cidrs, interfaceName } = tunnel;
  // Not narrowed to mesh destinations: a peer may announce its physical address.
  const overlayOutside = (side: string): string[] =>
    overlay ? [`${overlay} ${side} != "${interfaceName}" counter drop`] : [];
  return {
    ranges: [...cidrs, ...ranges],
    hostsTunnel: routedBy === 'hosts' ? tunnel : undefined,
    table: {
      // guards.sh and uninstall.sh know this name.
      name: 'netfabric-pods',
      output: [
        ...leaveOnlyBy([interfaceName], cidrs),
        ...leaveOnlyBy([interfaceName, ...interfaces], ranges),
        // The overlay's packets come from the node. Pods may use its port for an overlay of their own.
        ...(overlay ? ranges.map((range) => `${familyOf(range)} saddr ${range} return`) : []),
        ...overlayOutside('oifname'),
      ],
      input: overlayOutside('iifname'),
    },
  };
}

/** The files that a pod needs in one directory to apply the guards. */
export function guardFiles({ table }: Guards): Record<string, string> {
  const script = { 'guards.sh': asset('wireguard/guards.sh') };
  if (!table) return script;
  const chain = (hook: string, rules: readonly string[]): string[] =>
    rules.length === 0
      ? []
      : [
          `  chain ${hook} {`,
          `    type filter hook ${hook} priority 0; policy accept;`,
          ...rules.map((rule) => `    ${rule}`),
          '  }',
        ];
  // One transaction replaces the table, so there is no moment without it.
  const lines = [`add table inet ${table.name}`, `delete table inet ${table.name}`, `table inet ${table.name} {`];
  return {
    ...script,
    'guards.nft': [...lines, ...chain('postrouting', table.output), ...chain('input', table.input), '}', ''].join('\n'),
  };
}

/** The variables that `guards.sh` reads, where `directory` holds `guardFiles`. */
export function guardEnv(
  { ranges, table, hostsTunnel }: Guards,
  directory: string,
): Record<string, string | undefined> {
  return {
    GUARD_RANGES: ranges.join(' '),
    GUARD_TABLE: table?.name,
    GUARD_RULES: table && `${directory}/guards.nft`,
    GUARD_INTERFACE: hostsTunnel?.interfaceName,
    GUARD_MESH_RANGES: hostsTunnel?.cidrs.join(' '),
  };
}

import { NodeRequirement } from '../../kube/node-affinity';
import { Declarations } from '../../kube/tree';
import { ConstructContext } from '../../network/construct-context';
import { unique } from '../../values/lists';

// Whether the tunnel exporter runs, and so claims its port, depends on the tunnels. A claim cannot read other claims,
// so the tunnels are declared here and not in the model.

/** The WireGuard interfaces and the guard that one construct keeps on the nodes. */
export interface Tunnel {
  readonly interfaces: readonly string[];
  /** The name of the guard's nftables table. */
  readonly guardTable?: string;
  readonly nodes: {
    readonly nodeSelector: Readonly<Record<string, string>>;
    readonly nodeAffinity?: readonly NodeRequirement[];
  };
  /** True if some of the selected nodes rightly have neither the interfaces nor the guard. */
  readonly onSomeNodesOnly?: boolean;
  /** True if `wireguard-go` may stand behind the interfaces. */
  readonly mayBeUserspace?: boolean;
}

/** All tunnels of a cluster, as its one exporter sees them. */
export interface WatchedTunnels {
  readonly interfaces: readonly string[];
  readonly guardTables: readonly string[];
  /** The names among those that not every node of the exporter has. */
  readonly optional: readonly string[];
  /** Selects every node that has one of the tunnels. */
  readonly nodeSelector: Record<string, string>;
  readonly mayBeUserspace: boolean;
}

class Tunnels extends Declarations<() => Tunnel> {}

/** Tells the exporter of a tunnel. `read` may read props only. */
export function declareTunnel(context: ConstructContext, read: () => Tunnel): void {
  context.cluster.singleton(Tunnels).add(context.construct, read);
}

export function hasTunnels(context: ConstructContext): boolean {
  return context.cluster.singleton(Tunnels).first() !== undefined;
}

export function watchedTunnels(context: ConstructContext): WatchedTunnels {
  const readers = context.cluster.singleton(Tunnels).list();
  const tunnels = readers.map((read) => read());
  const sharedLabels = Object.entries(tunnels[0]?.nodes.nodeSelector ?? {}).filter(([key, value]) =>
    tunnels.every(({ nodes }) => nodes.nodeSelector[key] === value),
  );
  const nodeSelector = Object.fromEntries(sharedLabels);
  const isOnFewerNodes = ({ nodes }: Tunnel): boolean =>
    Boolean(nodes.nodeAffinity?.length) ||
    Object.keys(nodes.nodeSelector).some((key) => key !== 'kubernetes.io/os' && !Object.hasOwn(nodeSelector, key));
  const partialTunnels = tunnels.filter((tunnel) => tunnel.onSomeNodesOnly || isOnFewerNodes(tunnel));
  return {
    interfaces: interfacesOf(tunnels),
    guardTables: guardTablesOf(tunnels),
    optional: [...interfacesOf(partialTunnels), ...guardTablesOf(partialTunnels)],
    nodeSelector,
    mayBeUserspace: tunnels.some(({ mayBeUserspace }) => mayBeUserspace),
  };
}

function interfacesOf(tunnels: readonly Tunnel[]): string[] {
  return unique(tunnels.flatMap(({ interfaces }) => interfaces)).sort();
}

function guardTablesOf(tunnels: readonly Tunnel[]): string[] {
  return unique(tunnels.flatMap(({ guardTable }) => guardTable ?? [])).sort();
}

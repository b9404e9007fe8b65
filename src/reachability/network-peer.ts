import { ApiObject } from 'cdk8s';
import { IConstruct } from 'constructs';
import { Peer } from '../analysis/cluster';
import { Analyzer } from '../analysis/engine/analyzer';
import { roleOf } from '../analysis/input/objects';
import { anyNode, findAddress, findNodesByLabels, findService, findVpnClient, findWorkload } from '../analysis/peers';
import { anyConstruct, apiObjectsUnder } from '../kube/tree';
import { cidrOrAddress } from '../values/address';
import { instanceOf } from '../values/instance';
import { someOf } from '../values/lists';
import { dnsLabel, dnsSubdomain, labels } from '../values/names';
import { optional, Parser, text, struct } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** A pod that is in no manifest. */
export interface PodPeerOptions {
  /** The pod's namespace. */
  readonly namespace: string;
  /**
   * All of the pod's labels.
   *
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * The name of the pod's ServiceAccount.
   *
   * @default "default"
   */
  readonly serviceAccount?: string;
}

/** Which node is meant. */
export interface NodePeerOptions {
  /**
   * The node's labels. If the input has Node objects, any of those that have these labels.
   *
   * @default - any node
   */
  readonly labels?: Record<string, string>;
}

/** One end of a connection. A name that the input does not have is an error when a question uses it. */
export class NetworkPeer {
  /** The one workload in or under a construct, such as a cdk8s-plus Deployment. If it has none, its one Service. */
  public static of(scope: IConstruct): NetworkPeer {
    const path = new PropPath('NetworkPeer.of', 'scope');
    anyConstruct(scope, path);
    return new NetworkPeer((analyzer) => {
      const object = onlyPeerUnder(scope, path);
      const namespace = object.metadata.namespace ?? analyzer.cluster.defaultNamespace;
      if (object.kind === 'Service') return findService(analyzer, namespace, object.name);
      return findWorkload(analyzer.cluster, namespace, object.name, object.kind);
    });
  }

  /**
   * The pods of a Deployment, StatefulSet, DaemonSet, Job, CronJob or the like, or one Pod.
   *
   * @param kind needed only if two workloads have the name
   */
  public static workload(namespace: string, name: string, kind?: string): NetworkPeer {
    const path = new PropPath('NetworkPeer.workload');
    const names = [text(namespace, path.at('namespace')), text(name, path.at('name'))] as const;
    const parsedKind = optional(text)(kind, path.at('kind'));
    return new NetworkPeer(({ cluster }) => findWorkload(cluster, ...names, parsedKind));
  }

  /** A pod that is in no manifest. In a list of permitted peers, every pod of the namespace that has these labels. */
  public static pod(options: PodPeerOptions): NetworkPeer {
    const fields = { namespace: dnsLabel, labels: optional(labels), serviceAccount: optional(dnsSubdomain) };
    const pod = struct<PodPeerOptions>()(fields)(options, new PropPath('NetworkPeer.pod'));
    const description = { ...pod, labels: new Map(Object.entries(pod.labels ?? {})) };
    return new NetworkPeer(({ cluster }) => cluster.describePod(description));
  }

  /** A Service. As a destination it is asked about by its own ports, which lead to those of its pods. */
  public static service(namespace: string, name: string): NetworkPeer {
    const path = new PropPath('NetworkPeer.service');
    const names = [text(namespace, path.at('namespace')), text(name, path.at('name'))] as const;
    return new NetworkPeer((analyzer) => findService(analyzer, ...names));
  }

  /** A node, or a process or pod on its network. */
  public static node(options: NodePeerOptions = {}): NetworkPeer {
    const parsed = struct<NodePeerOptions>()({ labels: optional(labels) })(options, new PropPath('NetworkPeer.node'));
    const wanted = parsed.labels && new Map(Object.entries(parsed.labels));
    return new NetworkPeer(({ cluster }) => (wanted ? findNodesByLabels(cluster, wanted) : anyNode(cluster)));
  }

  /** An address that is no pod's, such as `203.0.113.9`, or a CIDR for each of its addresses that is no pod's. */
  public static ip(address: string): NetworkPeer {
    const parsed = cidrOrAddress(address, new PropPath('NetworkPeer.ip', 'address'));
    return new NetworkPeer((analyzer) => findAddress(analyzer, parsed));
  }

  /**
   * A client or site of an `OpenVpnGateway`, as a source.
   *
   * @param name as given to `addClient` or `addSite`
   */
  public static vpnClient(gateway: IConstruct, name: string): NetworkPeer {
    const path = new PropPath('NetworkPeer.vpnClient');
    const gatewayPath = anyConstruct(gateway, path.at('gateway')).node.path;
    const parsedName = text(name, path.at('name'));
    return new NetworkPeer(({ cluster }) => findVpnClient(cluster, gatewayPath, parsedName));
  }

  /** @internal */
  public readonly _resolve: (analyzer: Analyzer) => Peer;

  private constructor(resolve: (analyzer: Analyzer) => Peer) {
    this._resolve = resolve;
  }
}

export const networkPeer: Parser<NetworkPeer> = instanceOf(
  () => NetworkPeer,
  'a NetworkPeer, such as NetworkPeer.of(deployment)',
);

function onlyPeerUnder(scope: IConstruct, path: PropPath): ApiObject {
  const objects = apiObjectsUnder(scope);
  const withRole = (role: string): ApiObject[] =>
    objects.filter(({ apiVersion, kind }) => roleOf(apiVersion, kind) === role);
  const workloads = withRole('workload');
  const found = workloads.length > 0 ? workloads : withRole('service');
  if (found.length === 1) return found[0];
  if (found.length === 0) path.invalid(scope.node.path, 'holds no workload or Service; give a construct that does');
  const names = found.map(({ kind, name }) => `${kind} ${name}`);
  return path.invalid(scope.node.path, `holds ${someOf(names)}; give one of them, or use NetworkPeer.workload`);
}

import { Construct } from 'constructs';
import { confineAgent } from './admission';
import { addAgent } from './agent';
import { LINK_FIELDS, MeshLink, resolveLink } from './link';
import { MeshConfig, parseMeshProps, resolveMesh } from './mesh-config';
import { IWireGuardMesh, WireGuardMeshAttributes, WireGuardMeshProps } from './mesh-props';
import { addMetrics } from './metrics';
import { Component, propPathOf } from '../../kube/component';
import { addClusterRole, addServiceAccount, rule } from '../../kube/rbac';
import { ConstructContext } from '../../network/construct-context';
import { instanceOfAny } from '../../values/instance';
import { Parser, refine, struct } from '../../values/parse';

/**
 * A WireGuard interface on every node, with every other node as its peer. Pass the mesh to `Flannel` or `Canal` to
 * encrypt pod traffic.
 *
 * Each node generates a private key that never leaves the node, and publishes the public key on its Node object.
 */
export class WireGuardMesh extends Component implements IWireGuardMesh {
  /**
   * Refers to a mesh that the hosts already have. This emits no objects: the pod network that runs on the mesh installs
   * the guards, which drop traffic while the mesh is broken.
   */
  public static fromExisting(scope: Construct, id: string, attributes: WireGuardMeshAttributes): IWireGuardMesh {
    return new ExistingMesh(scope, id, attributes);
  }

  public readonly cidr: string;
  public readonly cidrV6?: string;
  public readonly interfaceName: string;
  public readonly port: number;
  public readonly mtu?: number;
  /** The name of the DaemonSet. */
  public readonly name: string;
  /** The namespace of the pods. */
  public readonly namespace: string;
  /** The Node annotation in which each node publishes its public key. */
  public readonly publicKeyAnnotation: string;
  /** The Node annotation in which you may give a node's endpoint: `IP`, `IP:PORT`, `[IPv6]:PORT` or `none`. */
  public readonly endpointAnnotation: string;

  /** @internal */
  public readonly _link: MeshLink;

  constructor(scope: Construct, id: string, props: WireGuardMeshProps) {
    super(scope, id);
    const parsed = parseMeshProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const config = resolveMesh(context, parsed);
    this._link = config;
    this.cidr = config.cidrs[0].toString();
    this.cidrV6 = config.cidrs[1]?.toString();
    this.interfaceName = config.interfaceName;
    this.port = config.port;
    this.mtu = config.mtu;
    this.name = config.name;
    this.namespace = config.namespace;
    this.publicKeyAnnotation = config.agent.annotations.key;
    this.endpointAnnotation = config.agent.annotations.endpoint;

    addRbac(context, config);
    addAgent(context, config);
    if (!config.agent.uninstall) addMetrics(context, config, parsed.metrics);
  }
}

function addRbac(context: ConstructContext, { name, namespace, clusterScopedName, agent }: MeshConfig): void {
  const account = addServiceAccount(context, name, namespace);
  // The admission policy is applied before the ClusterRole whose rights it narrows.
  if (agent.admissionPolicy) confineAgent(context, clusterScopedName, account, agent);
  const rules = [rule([''], ['nodes'], ['get', 'list', 'watch']), rule([''], ['nodes/status'], ['patch'])];
  addClusterRole(context, clusterScopedName, rules, [account]);
}

const parseAttributes = struct<WireGuardMeshAttributes>()(LINK_FIELDS);

class ExistingMesh extends Construct implements IWireGuardMesh {
  public readonly cidr: string;
  public readonly cidrV6?: string;
  public readonly interfaceName: string;
  public readonly port: number;
  public readonly mtu?: number;
  public readonly _link: MeshLink;

  constructor(scope: Construct, id: string, attributes: WireGuardMeshAttributes) {
    super(scope, id);
    const parsed = parseAttributes(attributes, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const link = resolveLink(context, parsed);
    this._link = link;
    this.cidr = link.cidrs[0].toString();
    this.cidrV6 = link.cidrs[1]?.toString();
    this.interfaceName = link.interfaceName;
    this.port = link.port;
    this.mtu = link.mtu;
    // The peers' physical addresses are unknown, because the Nodes may list their mesh addresses instead.
    context.claimListener({
      protocol: 'UDP',
      port: link.port,
      purpose: 'WireGuard mesh',
      prop: 'port',
      from: ['anywhere'],
    });
  }
}

/** Parses a `mesh` prop. */
export const meshLink: Parser<MeshLink> = refine(
  instanceOfAny<WireGuardMesh | ExistingMesh>(
    () => [WireGuardMesh, ExistingMesh],
    'a WireGuardMesh, or what WireGuardMesh.fromExisting returns',
  ),
  (mesh) => mesh._link,
);

import { Construct } from 'constructs';
import { confineAgent } from './admission';
import { addAgent } from './agent';
import { LINK_FIELDS, MeshLink, resolveLink } from './link';
import { parseMeshProps, resolveMesh } from './mesh-config';
import { IWireGuardMesh, WireGuardMeshAttributes, WireGuardMeshProps } from './mesh-props';
import { Component, propPathOf } from '../../kube/component';
import { addClusterRole, addServiceAccount, rule } from '../../kube/rbac';
import { instanceOfAny } from '../../values/instance';
import { Parser, refine, struct } from '../../values/parse';

/**
 * A WireGuard interface on every node, with every other node as its peer. Pass it to `Flannel` or `Canal` to encrypt pod traffic.
 *
 * Each node makes its own key, which never leaves it, and publishes the public half on its Node.
 */
export class WireGuardMesh extends Component implements IWireGuardMesh {
  /** A mesh that the hosts already have. It emits nothing; the pod network that is given it brings the guards. */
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
    [this.cidr, this.cidrV6] = config.cidrs.map(String);
    this.interfaceName = config.interfaceName;
    this.port = config.port;
    this.mtu = config.mtu;
    this.name = config.name;
    this.namespace = config.namespace;
    this.publicKeyAnnotation = config.agent.annotations.key;
    this.endpointAnnotation = config.agent.annotations.endpoint;

    const account = addServiceAccount(context, config.name, config.namespace);
    // The policy comes before the right that it narrows.
    if (config.agent.admissionPolicy) confineAgent(context, config.clusterName, account, config.agent);
    addClusterRole(
      context,
      config.clusterName,
      [rule([''], ['nodes'], ['get', 'list']), rule([''], ['nodes/status'], ['patch'])],
      [account],
    );
    addAgent(context, config);
  }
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
    [this.cidr, this.cidrV6] = link.cidrs.map(String);
    this.interfaceName = link.interfaceName;
    this.port = link.port;
    this.mtu = link.mtu;
    // The library does not know the peers' physical addresses: the Nodes' own may be those on the mesh.
    context.claimListener({
      protocol: 'UDP',
      port: link.port,
      purpose: 'WireGuard mesh',
      prop: 'port',
      from: ['anywhere'],
    });
  }
}

/** A `mesh` prop. */
export const meshLink: Parser<MeshLink> = refine(
  instanceOfAny<WireGuardMesh | ExistingMesh>(
    () => [WireGuardMesh, ExistingMesh],
    'a WireGuardMesh, or what WireGuardMesh.fromExisting returns',
  ),
  (mesh) => mesh._link,
);

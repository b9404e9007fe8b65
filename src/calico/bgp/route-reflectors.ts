import { Construct } from 'constructs';
import { bgpContext, grantPassword, requireSameCalico } from './add-on';
import { labelEquals, matchingBoth, nodeCommands, nodeNames } from './node-commands';
import { CalicoRack, calicoRack } from './rack';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { KEY_PREFIX } from '../../kube/manifest';
import { SecretKeyRef, secretKeyRef } from '../../kube/secret-key-ref';
import { ConstructContext } from '../../network/construct-context';
import { ipAddress } from '../../values/address';
import { dnsLabel } from '../../values/names';
import { absentMeans, optional, refine, struct, withDefault } from '../../values/parse';
import { Selector, selector } from '../../values/selector';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addMainResource } from '../resources';

const LABEL = `${KEY_PREFIX}/route-reflector`;

/** Props of `CalicoRouteReflectors`. */
export interface CalicoRouteReflectorsProps {
  /** The Calico that the nodes run. */
  readonly calico: ICalico;
  /**
   * The names of the nodes that become route reflectors. `commands` labels them.
   *
   * @default - the nodes that match `nodeSelector`; give one of the two
   */
  readonly nodes?: string[];
  /**
   * Selects the route reflectors by labels that the nodes already have.
   *
   * @default - the nodes named in `nodes`
   */
  readonly nodeSelector?: string;
  /**
   * The reflectors' cluster id, which looks like an IPv4 address.
   *
   * @default "224.0.0.1"
   */
  readonly clusterId?: string;
  /**
   * The rack that the reflectors are in. They then serve only that rack.
   *
   * @default - the reflectors serve every node
   */
  readonly rack?: CalicoRack;
  /**
   * The password of the reflectors' BGP sessions. calico-node does not start without the Secret.
   *
   * @default - none
   */
  readonly password?: SecretKeyRef;
  /**
   * The name of the BGPPeer.
   *
   * @default - the construct's id
   */
  readonly name?: string;
}

const clusterId = refine(ipAddress, (id, propPath) => {
  const isValid = id.family === 4 && id.value !== 0n;
  return isValid ? id : propPath.invalid(String(id), 'is not a cluster id; write it like "224.0.0.1"');
});

const parseProps = struct<CalicoRouteReflectorsProps>()({
  calico: calicoCapabilities,
  nodes: optional(nodeNames),
  nodeSelector: optional(selector),
  clusterId: withDefault(clusterId, '224.0.0.1'),
  rack: absentMeans('every node', optional(calicoRack)),
  password: absentMeans('no password', optional(secretKeyRef)),
  name: optional(dnsLabel),
});

type Props = ReturnType<typeof parseProps>;

/** Makes a few nodes BGP route reflectors, and peers every node with them, control planes and reflectors included. */
export class CalicoRouteReflectors extends Component {
  /** The Calico selector of the reflectors, for a `CalicoBgpPeer` that only they should have. */
  public readonly nodeSelector: string;
  /**
   * The kubectl commands that make the chosen nodes reflectors, which no manifest can do. Run them before you switch
   * off the node mesh.
   */
  public readonly commands: string[];

  constructor(scope: Construct, id: string, props: CalicoRouteReflectorsProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, rack, password, nodes } = parsed;
    const context = bgpContext(calico, this);
    const { propPath } = context;
    const name = nameOf(this, parsed.name, dnsLabel);
    requireSameCalico(calico, context, rack, propPath.at('rack'));
    checkReflectorNodes(context, parsed);

    const chosen = parsed.nodeSelector ?? labelEquals(LABEL, name);
    const reflectors = rack ? matchingBoth(rack._selector, chosen) : chosen;
    const clients = String(rack?._selector ?? Selector.ALL);
    const target = { names: nodes, label: `${LABEL}=${name}`, selector: reflectors };
    const annotation = `projectcalico.org/RouteReflectorClusterID=${parsed.clusterId}`;
    this.nodeSelector = String(reflectors);
    this.commands = nodeCommands(target, annotation, propPath.at('nodeSelector'));

    if (password) grantPassword(calico, context, `calico-bgp-password-${name}`, password);
    const spec: crd.BgpPeerSpec = {
      nodeSelector: clients,
      peerSelector: this.nodeSelector,
      password: password && { secretKeyRef: password },
    };
    addMainResource(calico, context, crd.BgpPeer.manifest({ metadata: { name }, spec }));
    calico.addOns.peerings.add(this, { nodes: clients, reflectors: this.nodeSelector });
  }
}

function checkReflectorNodes(context: ConstructContext, { nodes, nodeSelector, rack }: Props): void {
  const { propPath } = context;
  if (!nodes) {
    if (!nodeSelector) propPath.error('choose no reflectors; give nodes or nodeSelector');
    return;
  }
  if (nodeSelector) propPath.at('nodes').invalid(nodes, 'cannot go with nodeSelector; keep one of them');
  for (const node of nodes) {
    if (rack?._nodes && !rack._nodes.includes(node)) {
      const problem = `is not among the nodes of ${rack.node.path}; add it there, or choose one of those`;
      propPath.at('nodes').invalid(node, problem);
    }
  }
  if (nodes.length === 1) {
    context.warn(
      'bgp-single-reflector',
      `${nodes[0]} is the only reflector, so all routes go when it does; name a second node`,
    );
  }
}

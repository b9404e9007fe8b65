import { Construct } from 'constructs';
import { bgpContext, grantPassword, requirePart } from './add-on';
import { both, labelled, nodeCommands, nodeNames } from './node-commands';
import { CalicoRack, calicoRack } from './rack';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { KEY_PREFIX } from '../../kube/manifest';
import { SecretKeyRef, secretKeyRef } from '../../kube/secret-key-ref';
import { ipAddress } from '../../values/address';
import { dnsLabel } from '../../values/names';
import { optional, refine, struct, withDefault } from '../../values/parse';
import { Selector, selector } from '../../values/selector';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addMainResource } from '../resources';

const LABEL = `${KEY_PREFIX}/route-reflector`;

/** Props of `CalicoRouteReflectors`. */
export interface CalicoRouteReflectorsProps {
  /** The Calico that the nodes run. */
  readonly calico: ICalico;
  /**
   * The nodes that reflect, which `commands` labels.
   *
   * @default - those of `nodeSelector`; give one of the two
   */
  readonly nodes?: string[];
  /**
   * The nodes that reflect, by labels that they have already.
   *
   * @default - those of `nodes`
   */
  readonly nodeSelector?: string;
  /**
   * The reflectors' cluster id, which looks like an IPv4 address.
   *
   * @default "224.0.0.1"
   */
  readonly clusterId?: string;
  /**
   * The one rack that they are in and serve.
   *
   * @default - they serve every node
   */
  readonly rack?: CalicoRack;
  /**
   * The password of their sessions.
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

const parseProps = struct<CalicoRouteReflectorsProps>()({
  calico: calicoCapabilities,
  nodes: optional(nodeNames),
  nodeSelector: optional(selector),
  clusterId: withDefault(
    refine(ipAddress, (id, propPath) =>
      id.family === 4 && id.value !== 0n
        ? id
        : propPath.invalid(String(id), 'is not a cluster id; write it like "224.0.0.1"'),
    ),
    '224.0.0.1',
  ),
  rack: optional(calicoRack),
  password: optional(secretKeyRef),
  name: optional(dnsLabel),
});

/** Peers every node, control planes and the reflectors themselves included, with a few nodes that pass routes on. */
export class CalicoRouteReflectors extends Component {
  /** The Calico selector of the reflectors, for a `CalicoBgpPeer` that they alone should have. */
  public readonly nodeSelector: string;
  /** The kubectl commands that make the chosen nodes reflectors, which no object can. Run them before the mesh goes off. */
  public readonly commands: string[];

  constructor(scope: Construct, id: string, props: CalicoRouteReflectorsProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, rack, password, nodes: names } = parsed;
    const context = bgpContext(calico, this);
    const { propPath } = context;
    const name = nameOf(this, parsed.name, dnsLabel);
    requirePart(calico, context, rack, propPath.at('rack'));
    if (names && parsed.nodeSelector) {
      propPath.at('nodes').invalid(names, 'cannot go with nodeSelector; keep one of them');
    }
    if (!names && !parsed.nodeSelector) propPath.error('choose no reflectors; give nodes or nodeSelector');
    const stranger = names?.find((node) => rack?._nodes?.includes(node) === false);
    if (stranger) {
      propPath
        .at('nodes')
        .invalid(stranger, `is not among the nodes of ${rack!.node.path}; add it there, or choose one of those`);
    }
    if (names?.length === 1) {
      context.warn(
        'bgp-single-reflector',
        `${names[0]} is the only reflector, so all routes go when it does; name a second node`,
      );
    }

    const chosen = parsed.nodeSelector ?? labelled(LABEL, name);
    const reflectors = rack ? both(rack._selector, chosen) : chosen;
    const clients = String(rack?._selector ?? Selector.ALL);
    this.nodeSelector = String(reflectors);
    const annotation = `projectcalico.org/RouteReflectorClusterID=${parsed.clusterId}`;
    this.commands = nodeCommands(
      { names, label: `${LABEL}=${name}`, selector: reflectors },
      annotation,
      propPath.at('nodeSelector'),
    );

    if (password) grantPassword(calico, context, `calico-bgp-password-${name}`, password);
    addMainResource(
      calico,
      context,
      crd.BgpPeer.manifest({
        metadata: { name },
        spec: {
          nodeSelector: clients,
          peerSelector: this.nodeSelector,
          password: password && { secretKeyRef: password },
        },
      }),
    );
    calico.addOns.peerings.add(this, { nodes: clients, reflectors: this.nodeSelector });
  }
}

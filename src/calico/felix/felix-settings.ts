import { Construct } from 'constructs';
import { PASSED_AS_ENV, refuseFields, SAME_ON_EVERY_NODE, SET_BY_PROPS } from './owned';
import { felixSpec } from './spec';
import { wireguardFamilies } from './tunnels';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { KEEP_ON_PRUNE } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { dnsSubdomain } from '../../values/names';
import { bool, optional, struct, withDefault } from '../../values/parse';
import { selector } from '../../values/selector';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addMainResource, addOnContext } from '../resources';
import { Spec } from '../spec';

/** Props of `CalicoFelixSettings`. */
export interface CalicoFelixSettingsProps {
  /** The Calico to configure. */
  readonly calico: ICalico;
  /**
   * The object's name, with `nodeSelector`. Calico prescribes the others: `default` and `node.<node>`.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The one node that the settings are for.
   *
   * @default - those of `nodeSelector`
   */
  readonly node?: string;
  /**
   * The nodes that the settings are for. Where two selectors match a node, Felix uses only the older object.
   *
   * @default - every node, which is for an existing install alone
   */
  readonly nodeSelector?: string;
  /**
   * Encrypts pod traffic between nodes, for each family of the network, or for IPv4 without one.
   *
   * @default - left as it is
   */
  readonly wireguardEnabled?: boolean;
  /**
   * The same for IPv6 alone.
   *
   * @default - `wireguardEnabled`, if the network has IPv6 pods
   */
  readonly wireguardEnabledV6?: boolean;
  /**
   * Also encrypts the nodes' own traffic, which EKS and AKS need for pods too. Calico supports it only there.
   *
   * @default - left as it is
   */
  readonly wireguardHostEncryptionEnabled?: boolean;
  /**
   * Any other field of FelixConfiguration.
   *
   * @default - none
   */
  readonly felix?: crd.FelixConfigurationSpec;
}

const parseProps = struct<CalicoFelixSettingsProps>()({
  calico: calicoCapabilities,
  name: optional(dnsSubdomain),
  node: optional(dnsSubdomain),
  nodeSelector: optional(selector),
  wireguardEnabled: optional(bool),
  wireguardEnabledV6: optional(bool),
  wireguardHostEncryptionEnabled: optional(bool),
  felix: withDefault(felixSpec, {}),
});

type Props = ReturnType<typeof parseProps>;

const OWN_PROPS = Object.fromEntries(
  ['wireguardEnabled', 'wireguardEnabledV6', 'wireguardHostEncryptionEnabled'].map((prop) => [prop, prop]),
);

/** The fields in which single nodes cannot differ from an install of the library's. */
const FIXED_BY_INSTALL = {
  ...Object.fromEntries(
    [...PASSED_AS_ENV, ...SAME_ON_EVERY_NODE].map((field) => [
      field,
      'the felix prop of the install, as all nodes must agree on it',
    ]),
  ),
  // kube-proxy can be moved to nftables node by node.
  ...Object.fromEntries(
    Object.entries(SET_BY_PROPS)
      .filter(([field]) => field !== 'nftablesMode')
      .map(([field, prop]) => [field, `${prop} (on the install)`]),
  ),
};

/**
 * Felix's options for some nodes, or for all nodes of an existing install.
 *
 * It emits only the fields given, for `kubectl apply --server-side`, and is marked never to be pruned.
 */
export class CalicoFelixSettings extends Component {
  constructor(scope: Construct, id: string, props: CalicoFelixSettingsProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, nodeSelector } = parsed;
    const context = addOnContext(calico, this);
    const name = objectName(context, parsed);
    const spec = resolveSpec(context, parsed);
    const switches = [spec.wireguardEnabled, spec.wireguardEnabledV6];
    if (switches.includes(false) && (name !== 'default' || switches.includes(true))) {
      context.warn(
        'calico-wireguard-opt-out',
        'switches WireGuard off for some nodes or one family, whose pod traffic then goes in clear; leave WireGuard on, unless those links are trusted',
      );
    }
    const nodes = parsed.node ?? nodeSelector;
    if (nodes === undefined) {
      calico.defaults.felix.set(calico, context, spec);
      this.node.defaultChild = calico.defaults.felix.object;
      return;
    }
    calico.addOns.felixOverrides.add(this, { nodes, spec });
    addMainResource(calico, context, {
      ...crd.FelixConfiguration.GVK,
      metadata: { name, annotations: KEEP_ON_PRUNE },
      spec: { ...spec, nodeSelector: nodeSelector?.toString() },
    });
  }
}

function objectName(context: ConstructContext, { calico, name, node, nodeSelector }: Props): string {
  const { propPath } = context;
  if (node && nodeSelector) propPath.at('node').invalid(node, 'cannot go with nodeSelector; keep one of them');
  if (nodeSelector) {
    const own = nameOf(context.construct, name);
    if (String(nodeSelector).length > 1024) {
      propPath.at('nodeSelector').invalid(String(nodeSelector), 'is too long for Felix; use at most 1024 characters');
    }
    return /^(default$|node\.)/.test(own)
      ? propPath.at('name').invalid(own, 'is one that Calico takes no nodeSelector for; choose another')
      : own;
  }
  const prescribed = node ? dnsSubdomain(`node.${node}`, propPath.at('node')) : 'default';
  if (name && name !== prescribed) {
    propPath
      .at('name')
      .invalid(name, `would be ignored by Felix, which reads "${prescribed}"; leave it out, or give a nodeSelector`);
  }
  if (!node && calico.defaultsOwner === 'app') {
    propPath.error(`name no nodes; give node or nodeSelector, or set these on ${calico.context.path} itself`);
  }
  return prescribed;
}

function resolveSpec(context: ConstructContext, props: Props): Spec {
  const { propPath } = context;
  const { calico, wireguardEnabled, wireguardEnabledV6, wireguardHostEncryptionEnabled, felix } = props;
  const { facts } = calico;
  refuseFields(felix, OWN_PROPS, propPath.at('felix'));
  const families = facts?.families ?? [4];
  const spec = Object.fromEntries(
    Object.entries({
      ...felix,
      wireguardEnabled: families.includes(4) ? wireguardEnabled : undefined,
      wireguardEnabledV6: wireguardEnabledV6 ?? (families.includes(6) ? wireguardEnabled : undefined),
      wireguardHostEncryptionEnabled,
    }).filter(([, value]) => value !== undefined),
  );
  if (Object.keys(spec).length === 0) propPath.error('set nothing; give wireguardEnabled or felix');
  if (wireguardEnabled && !facts && wireguardEnabledV6 === undefined) {
    context.warn(
      'calico-wireguard-ipv6-unknown',
      "encrypts IPv4 only, as the cluster's families are unknown; set wireguardEnabledV6, or give Calico.fromExisting a network",
    );
  }
  if (calico.defaultsOwner === 'app') {
    refuseFields(felix, FIXED_BY_INSTALL, propPath.at('felix'));
    refuseFields(
      wireguardHostEncryptionEnabled === undefined ? {} : { wireguardHostEncryptionEnabled },
      FIXED_BY_INSTALL,
      propPath,
    );
    if ((wireguardEnabled || wireguardEnabledV6) && wireguardFamilies(calico.felixSettings()).length === 0) {
      propPath
        .at('wireguardEnabled')
        .invalid(
          true,
          "would not fit the install's MTU and ports; set wireguardEnabled on the install, and switch it off for the other nodes",
        );
    }
  }
  return spec;
}

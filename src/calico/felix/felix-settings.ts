import { Construct } from 'constructs';
import { checkFelixOnLine } from './line';
import { checkMarkMasks } from './mark-mask';
import { refuseFieldsUnfitForObject } from './object-faults';
import { PASSED_AS_ENV, refuseFields, SAME_ON_EVERY_NODE, SET_BY_PROPS } from './owned';
import { felixSpec } from './spec';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { KEEP_ON_PRUNE } from '../../kube/manifest';
import { workload, WorkloadOptions } from '../../kube/workload-options';
import { ConstructContext } from '../../network/construct-context';
import { dnsSubdomain } from '../../values/names';
import { absentMeans, bool, optional, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { selector } from '../../values/selector';
import { calicoCapabilities, ICalico } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';
import { addMainResource, addOnContext } from '../resources';
import { Spec, withoutUndefined } from '../spec';
import { guardExistingInstall } from '../wireguard/existing-install';
import { wireguardFamilies } from '../wireguard/fields';
import { declareWireguardMode, OR_ALLOW_FALLBACK } from '../wireguard/mode';

/** Props of `CalicoFelixSettings`. */
export interface CalicoFelixSettingsProps {
  /** The Calico to configure. */
  readonly calico: ICalico;
  /**
   * The name of the FelixConfiguration, if `nodeSelector` is set. Otherwise Calico requires the name `default` or
   * `node.<node>`.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The name of a single node that the settings apply to.
   *
   * @default - the nodes that match `nodeSelector`
   */
  readonly node?: string;
  /**
   * Selects the nodes that the settings apply to. If two selectors match a node, Felix uses only the older object.
   * Requires Calico 3.32.
   *
   * @default - every node, which is allowed only with `Calico.fromExisting`
   */
  readonly nodeSelector?: string;
  /**
   * Encrypts pod traffic between nodes, for each IP family of the network. Without a network, covers IPv4 only.
   *
   * It fails closed, which needs a network whose `nodeCidrs` lie outside its `podCidrs`.
   *
   * @default - left as it is
   */
  readonly wireguardEnabled?: boolean;
  /**
   * Overrides `wireguardEnabled` for IPv6.
   *
   * @default - `wireguardEnabled`, if the network has IPv6 pods
   */
  readonly wireguardEnabledV6?: boolean;
  /**
   * Lets pod traffic cross the network unencrypted whenever WireGuard does not work between two nodes, as upstream's
   * Calico does. Set it for a cluster with nodes that cannot encrypt, and while switching WireGuard on or off.
   *
   * @default false
   */
  readonly allowUnencryptedFallback?: boolean;
  /**
   * Options of the pods that keep the guard in force and report a node that cannot encrypt.
   *
   * @default - requests of 10m CPU and 16Mi; every taint tolerated
   */
  readonly wireguardGuard?: WorkloadOptions;
  /**
   * Also encrypts the nodes' own traffic. EKS and AKS need this to encrypt pod traffic, and Calico supports it only
   * there.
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
  node: absentMeans('every node', optional(dnsSubdomain)),
  nodeSelector: absentMeans('every node', optional(selector)),
  wireguardEnabled: absentMeans('that encryption may stay off', optional(bool)),
  wireguardEnabledV6: optional(bool),
  allowUnencryptedFallback: withDefault(bool, false),
  wireguardGuard: workload,
  wireguardHostEncryptionEnabled: absentMeans('that host encryption may stay off', optional(bool)),
  felix: withDefault(felixSpec, {}),
});

type Props = ReturnType<typeof parseProps>;

const MAX_SELECTOR_LENGTH = 1024;

/** The Felix fields that have a prop of their own on this construct. */
const DEDICATED_PROPS = {
  wireguardEnabled: 'wireguardEnabled',
  wireguardEnabledV6: 'wireguardEnabledV6',
  wireguardHostEncryptionEnabled: 'wireguardHostEncryptionEnabled',
};

/** The fields that single nodes cannot override under `Calico` or `Canal`, each with the prop to use instead. */
const FIXED_BY_INSTALL = fieldsFixedByInstall();

function fieldsFixedByInstall(): Readonly<Record<string, string>> {
  const replacements: Record<string, string> = {};
  for (const field of [...PASSED_AS_ENV, ...SAME_ON_EVERY_NODE]) {
    replacements[field] = 'the felix prop of the install, as all nodes must agree on it';
  }
  for (const [field, prop] of Object.entries(SET_BY_PROPS)) {
    // kube-proxy can be moved to nftables node by node.
    if (field !== 'nftablesMode') replacements[field] = `${prop} (on the install)`;
  }
  return replacements;
}

/**
 * A FelixConfiguration for some nodes, or for all nodes of an existing install.
 *
 * The object holds only the given fields, for `kubectl apply --server-side`, and is marked never to be pruned.
 */
export class CalicoFelixSettings extends Component {
  constructor(scope: Construct, id: string, props: CalicoFelixSettingsProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, nodeSelector } = parsed;
    const context = addOnContext(calico, this);
    const name = objectName(context, parsed);
    const spec = resolveSpec(context, parsed);
    warnOfWireguardOptOut(context, name, spec);

    const enablesWireguard = wireguardFamilies(spec).length > 0;
    const nodes = parsed.node ?? nodeSelector;
    if (nodes === undefined) {
      calico.defaults.felix.set(calico, context, spec);
      this.node.defaultChild = calico.defaults.felix.object;
      if (enablesWireguard) enableOnAllNodes(context, parsed);
      return;
    }
    if (enablesWireguard && !parsed.allowUnencryptedFallback) context.check(() => partialEncryptionProblems(calico));
    calico.addOns.felixOverrides.add(this, { path: context.path, nodes, spec });
    addMainResource(calico, context, {
      ...crd.FelixConfiguration.GVK,
      metadata: { name, annotations: KEEP_ON_PRUNE },
      spec: { ...spec, nodeSelector: nodeSelector?.toString() },
    });
  }
}

function enableOnAllNodes(
  context: ConstructContext,
  { calico, allowUnencryptedFallback, wireguardGuard }: Props,
): void {
  declareWireguardMode(calico, context, !allowUnencryptedFallback, wireguardGuard);
  if (!allowUnencryptedFallback) guardExistingInstall(calico, context, wireguardGuard);
}

function partialEncryptionProblems({ addOns }: CalicoCapabilities): string[] {
  if (addOns.wireguardModes.first()) return [];
  return [
    `wireguardEnabled cannot fail closed on only some nodes; switch it on for all nodes, or ${OR_ALLOW_FALLBACK}`,
  ];
}

function objectName(context: ConstructContext, props: Props): string {
  const { name, node, nodeSelector } = props;
  if (!nodeSelector) return prescribedName(props, context.propPath);

  const { propPath } = context;
  if (node) propPath.at('node').invalid(node, 'cannot go with nodeSelector; keep one of them');
  const chosenName = nameOf(context.construct, name);
  const selectorText = String(nodeSelector);
  if (selectorText.length > MAX_SELECTOR_LENGTH) {
    const problem = `is too long for Felix; use at most ${MAX_SELECTOR_LENGTH} characters`;
    propPath.at('nodeSelector').invalid(selectorText, problem);
  }
  if (chosenName === 'default' || chosenName.startsWith('node.')) {
    propPath.at('name').invalid(chosenName, 'is one that Calico takes no nodeSelector for; choose another');
  }
  return chosenName;
}

/** The name under which Felix looks for the settings of one node, or of all nodes. */
function prescribedName({ calico, name, node }: Props, propPath: PropPath): string {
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
  refuseFields(felix, DEDICATED_PROPS, propPath.at('felix'));
  checkFelixOnLine(calico.version, felix, propPath.at('felix'));
  const families = facts?.families ?? [4];
  const spec = withoutUndefined({
    ...felix,
    wireguardEnabled: families.includes(4) ? wireguardEnabled : undefined,
    wireguardEnabledV6: wireguardEnabledV6 ?? (families.includes(6) ? wireguardEnabled : undefined),
    wireguardHostEncryptionEnabled,
  });
  if (Object.keys(spec).length === 0) propPath.error('set nothing; give wireguardEnabled or felix');
  if (wireguardEnabled && !facts && wireguardEnabledV6 === undefined) {
    context.warn(
      'calico-wireguard-ipv6-unknown',
      "encrypts IPv4 only, as the cluster's families are unknown; " +
        'set wireguardEnabledV6, or give Calico.fromExisting a network',
    );
  }
  if (calico.defaultsOwner === 'app') checkAgainstInstall(props, propPath);
  refuseFieldsUnfitForObject(calico, felix, props.nodeSelector !== undefined, propPath.at('felix'));
  checkMarkMasks(felix, { ...calico.felixSettings(), ...spec }, propPath.at('felix'));
  return spec;
}

/** Refuses the settings in which some nodes cannot differ from the rest of a `Calico` or `Canal`. */
function checkAgainstInstall(props: Props, propPath: PropPath): void {
  const { calico, wireguardHostEncryptionEnabled } = props;
  refuseFields(props.felix, FIXED_BY_INSTALL, propPath.at('felix'));
  refuseFields(withoutUndefined({ wireguardHostEncryptionEnabled }), FIXED_BY_INSTALL, propPath);
  const enablesWireguard = props.wireguardEnabled || props.wireguardEnabledV6;
  if (enablesWireguard && wireguardFamilies(calico.felixSettings()).length === 0) {
    const problem =
      "would not fit the install's MTU and ports; " +
      'set wireguardEnabled on the install, and switch it off for the other nodes';
    propPath.at('wireguardEnabled').invalid(true, problem);
  }
}

function warnOfWireguardOptOut(context: ConstructContext, name: string, spec: Spec): void {
  const switches = [spec.wireguardEnabled, spec.wireguardEnabledV6];
  if (!switches.includes(false)) return;
  const isOffEverywhere = name === 'default' && !switches.includes(true);
  if (isOffEverywhere) return;
  context.warn(
    'calico-wireguard-opt-out',
    'switches WireGuard off for some nodes or one family, whose pod traffic then goes in clear; ' +
      'leave WireGuard on, unless those links are trusted',
  );
}

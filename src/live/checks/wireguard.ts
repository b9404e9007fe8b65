import { felixValue } from './felix';
import { calicoNodeOf, defaultObject, flannelConfigOf } from './installs';
import { Situation } from './situation';
import { GUARD_ANNOTATION, GUARD_DAEMON_SET, RULES_KEY } from '../../calico/wireguard/guard-names';
import { someOf } from '../../values/lists';
import { parseSelector } from '../../values/selector-parser';
import { selects } from '../../values/selector-tree';
import { Notice, refusal } from '../notices';
import { containersOf, KubeObject, ObjectSet, titleOf } from '../objects';
import { networkedPods } from '../pods';

/** For each IP family, Felix's switch and the annotation in which it then publishes the node's key. */
const KEY_ANNOTATIONS: Readonly<Record<string, string>> = {
  wireguardEnabled: 'projectcalico.org/WireguardPublicKey',
  wireguardEnabledV6: 'projectcalico.org/WireguardPublicKeyV6',
};
const SWITCHES = Object.keys(KEY_ANNOTATIONS);
const FALLBACK = 'allowUnencryptedFallback: true';
const EBPF_PROBLEM = `Felix runs the eBPF data plane, which bypasses the guard; switch that off, or set ${FALLBACK}`;

function switchesOn(state: ObjectSet): string[] {
  return SWITCHES.filter((field) => felixValue(field, state) === 'true');
}

function calicoEncrypts(state: ObjectSet): boolean {
  return switchesOn(state).length > 0;
}

function guardOf(state: ObjectSet): KubeObject | undefined {
  return state.ofKind('DaemonSet').find(({ metadata }) => metadata.name === GUARD_DAEMON_SET);
}

function hasKernelMesh(state: ObjectSet): boolean {
  return state
    .ofKind('DaemonSet')
    .filter(({ metadata }) => metadata.labels?.['app.kubernetes.io/name'] === 'wireguard-mesh')
    .some(
      (mesh) =>
        !JSON.stringify([containersOf(mesh), mesh.spec.template.spec.initContainers]).includes('"wireguard-go"'),
    );
}

function usesKernelWireguard(state: ObjectSet): boolean {
  return calicoEncrypts(state) || hasKernelMesh(state) || flannelConfigOf(state)?.Backend?.Type === 'wireguard';
}

export function checkWireguard(situation: Situation): Notice[] {
  return [...checkKernels(situation), ...checkGuard(situation)];
}

function checkKernels({ app, live, after }: Situation): Notice[] {
  if (!usesKernelWireguard(app.objects)) return [];
  const kernelOf = ({ status }: KubeObject): string => status?.nodeInfo?.kernelVersion ?? '';
  const isOld = (node: KubeObject): boolean => {
    const [major, minor] = kernelOf(node)
      .split('.')
      .map((part) => parseInt(part, 10));
    return major < 5 || (major === 5 && minor < 6);
  };
  // Only Calico can leave a node out.
  const optOuts = hasKernelMesh(app.objects) ? [] : after.ofCalicoKind('FelixConfiguration').filter(switchesOff);
  const countsMeshKeys = hasKernelMesh(live);
  const nodes = live
    .ofKind('Node')
    .filter(
      (node) => isOld(node) && !hasAnyKey(node, countsMeshKeys) && !optOuts.some((optOut) => governs(optOut, node)),
    );
  if (nodes.length === 0) return [];
  const names = someOf(nodes.map((node) => `${titleOf(node)} (${kernelOf(node)})`));
  const fix = 'upgrade them, or make sure that they have the wireguard module';
  return [refusal('kernel-too-old', `WireGuard came with Linux 5.6, and these are older: ${names}; ${fix}`)];
}

/** A key of Calico, Flannel or a kernel mesh shows that the node has the module, as some older kernels do. */
function hasAnyKey({ metadata: { annotations = {} } }: KubeObject, countsMeshKeys: boolean): boolean {
  const isKey = (name: string): boolean =>
    Object.values(KEY_ANNOTATIONS).includes(name) || (countsMeshKeys && /^cdk8s-netfabric\/.+-public-key$/.test(name));
  return Object.keys(annotations).some(isKey) || annotations['flannel.alpha.coreos.com/backend-type'] === 'wireguard';
}

function switchesOff({ spec }: KubeObject): boolean {
  return SWITCHES.some((field) => spec?.[field] === false) && !SWITCHES.some((field) => spec?.[field] === true);
}

/** Whether a FelixConfiguration is one of this node's own. */
function governs({ metadata, spec }: KubeObject, node: KubeObject): boolean {
  if (metadata.name === `node.${node.metadata.name}`) return true;
  try {
    return Boolean(spec.nodeSelector) && selects(parseSelector(spec.nodeSelector), node.metadata.labels ?? {});
  } catch {
    // Anyone may have stored a selector that does not parse, and that must not block a repair.
    return false;
  }
}

/** The DaemonSet may outlive the guard. Its agent goes by these two objects, as `guard-switch.jq` says. */
function isGuarded(state: ObjectSet): boolean {
  const namespace = guardOf(state)?.metadata.namespace;
  if (!namespace) return false;
  const config = state.configMap(namespace, 'calico-config');
  // Another app's ConfigMap is read only in kube-system, and only an install has its guard elsewhere.
  const ofInstall = config ? config.data?.[RULES_KEY] !== undefined : namespace !== 'kube-system';
  const felix = defaultObject('FelixConfiguration', state);
  const ofExisting = felix?.metadata.annotations?.[GUARD_ANNOTATION] !== undefined && !switchesOff(felix);
  return ofInstall || ofExisting;
}

function checkGuard(situation: Situation): Notice[] {
  const { app, after } = situation;
  const isOwn = (object: KubeObject): boolean => app.objects.versionOf(object) !== undefined;
  const settings = after.ofCalicoKind('FelixConfiguration');
  const undermines = (each: KubeObject): string[] => harmToGuard(each, after);
  // The synth has compared an app's guard with the app's own settings.
  const messages = guardOf(app.objects)
    ? [
        ...settings.filter((each) => !isOwn(each) && each.metadata.name !== 'default').flatMap(undermines),
        ...(felixValue('bpfEnabled', after) === 'true' ? [EBPF_PROBLEM] : unreadyNodes(situation)),
      ]
    : settings.filter((each) => isOwn(each) && isGuarded(after)).flatMap(undermines);
  return messages.map((message) => refusal('wireguard-steps', message));
}

function harmToGuard(settings: KubeObject, state: ObjectSet): string[] {
  const title = titleOf(settings);
  const fix = `take that back, or set ${FALLBACK} in the app that has the guard and delete the guard's DaemonSet`;
  const isOff =
    settings.metadata.name === 'default'
      ? switchesOff(settings)
      : switchesOn(state).some((field) => settings.spec?.[field] === false);
  if (isOff) return [`${title} switches WireGuard off, so the guard would cut its nodes off; ${fix}`];
  return settings.spec?.bpfEnabled === true ? [`${title} switches eBPF on, which bypasses the guard; ${fix}`] : [];
}

/** Why some nodes would not encrypt when the guard arrives. */
function unreadyNodes({ live, after }: Situation): string[] {
  if (!calicoEncrypts(after)) {
    return ["calico-node's variables keep WireGuard off, so the guard would cut every node off; change those first"];
  }
  const pods = networkedPods(live);
  if (pods.length === 0) return [];
  const switchedOn = switchesOn(after);
  if (switchedOn.some((field) => felixValue(field, live) !== 'true')) {
    const steps = `apply with ${FALLBACK} first, restart the pods once every node has a key, and then remove that prop`;
    return [`WireGuard is off, and its guard would stop pod traffic until every node encrypts; ${steps}`];
  }

  // With etcd, the keys are not on the Nodes.
  if (isGuarded(live) || calicoNodeOf(live)?.env.has('ETCD_ENDPOINTS')) return [];
  const namesInUse = new Set(pods.map(({ spec }) => spec?.nodeName));
  const keyless = live
    .ofKind('Node')
    .filter(({ metadata }) => namesInUse.has(metadata.name))
    .filter(({ metadata }) => switchedOn.some((field) => !metadata.annotations?.[KEY_ANNOTATIONS[field]]));
  if (keyless.length === 0) return [];
  const fix = `see the log of calico-node there, and keep ${FALLBACK} until every node has one`;
  return [`${someOf(keyless.map(titleOf))} has no WireGuard key, so the guard would cut its pods off; ${fix}`];
}

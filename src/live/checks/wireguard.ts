import { felixValue } from './felix';
import { flannelConfigOf } from './installs';
import { Situation } from './situation';
import { someOf } from '../../values/lists';
import { Notice, refusal } from '../notices';
import { containersOf, KubeObject, ObjectSet, titleOf } from '../objects';
import { networkedPods } from '../pods';

const SWITCHES = ['wireguardEnabled', 'wireguardEnabledV6'];

function calicoEncrypts(state: ObjectSet): boolean {
  return SWITCHES.some((field) => felixValue(field, state) === 'true');
}

function hasGuard(state: ObjectSet): boolean {
  return state.ofKind('DaemonSet').some(({ metadata }) => metadata.name === 'calico-wireguard-guard');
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

function checkKernels({ app, live }: Situation): Notice[] {
  if (!usesKernelWireguard(app.objects)) return [];
  const kernelOf = ({ status }: KubeObject): string => status?.nodeInfo?.kernelVersion ?? '';
  const isOld = (node: KubeObject): boolean => {
    const [major, minor] = kernelOf(node)
      .split('.')
      .map((part) => parseInt(part, 10));
    return major < 5 || (major === 5 && minor < 6);
  };
  // A key shows that the node has the module, as some distributions' older kernels do.
  const hasKey = ({ metadata }: KubeObject): boolean =>
    Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith('projectcalico.org/WireguardPublicKey'));
  const nodes = live.ofKind('Node').filter((node) => isOld(node) && !hasKey(node));
  if (nodes.length === 0) return [];
  const names = someOf(nodes.map((node) => `${titleOf(node)} (${kernelOf(node)})`));
  const fix = 'upgrade them, or make sure that they have the wireguard module';
  return [refusal('kernel-too-old', `WireGuard came with Linux 5.6, and these are older: ${names}; ${fix}`)];
}

function checkGuard({ app, live, after }: Situation): Notice[] {
  if (!hasGuard(app.objects)) return [];
  const fallback = 'allowUnencryptedFallback: true';
  const messages = after
    .ofCalicoKind('FelixConfiguration')
    .filter((each) => !app.objects.versionOf(each) && SWITCHES.some((field) => each.spec?.[field] === false))
    .filter(({ metadata }) => metadata.name !== 'default')
    .map(
      (each) =>
        `${titleOf(each)} switches WireGuard off, so the guard would cut its nodes off; delete it, or set ${fallback}`,
    );

  if (!calicoEncrypts(after)) {
    messages.push(
      "calico-node's variables keep WireGuard off, so the guard would cut every node off; change those first",
    );
  } else if (!calicoEncrypts(live) && networkedPods(live).length > 0) {
    const steps = `apply with ${fallback} first, restart the pods once every node has a key, and then remove that prop`;
    messages.push(`WireGuard is off, and its guard would stop pod traffic until every node encrypts; ${steps}`);
  }
  return messages.map((message) => refusal('wireguard-steps', message));
}

import { Chart, JsonPatch } from 'cdk8s';
import { installGuardImage } from './guard';
import { Calico, CalicoProps, ClusterNetworkProps } from '../../../src';
import { plaintextIn } from '../../cluster/support/flannel';
import { imageOf, labApp } from '../../cluster/support/mesh';
import { Lab } from '../../lab';

const FIRST_CONTAINER = '/spec/template/spec/containers/0';
// A probe that runs a program takes seconds of an emulated node's only core.
const FELIX_IS_READY = { httpGet: { host: '127.0.0.1', port: 9099, path: '/readiness' }, periodSeconds: 3 };

export async function importCalico(lab: Lab): Promise<void> {
  await lab.importUpstreamImages([imageOf('calicoNode'), imageOf('calicoCni')]);
  await installGuardImage(lab);
}

/** Patches for a calico-node DaemonSet. */
export function lighterProbes(): JsonPatch[] {
  return [
    JsonPatch.remove(`${FIRST_CONTAINER}/livenessProbe`),
    JsonPatch.replace(`${FIRST_CONTAINER}/readinessProbe`, FELIX_IS_READY),
  ];
}

export function lightenCalico(calico: Calico): void {
  // kube-controllers has no part in the data path.
  calico.apiObject('Deployment').addJsonPatch(JsonPatch.replace('/spec/replicas', 0));
  calico.apiObject('DaemonSet', 'calico-node').addJsonPatch(...lighterProbes());
}

/** Applies the library's Calico, with less load for emulated nodes, and waits for its rollout. */
export async function installCalico(
  lab: Lab,
  props: Partial<CalicoProps>,
  facts: Partial<ClusterNetworkProps> = {},
  addOns?: (chart: Chart, calico: Calico) => void,
) {
  const app = labApp(lab, { mtu: 1500, strict: false, ...facts });
  const calico = new Calico(app.chart, 'calico', { network: app.network, ...props });
  addOns?.(app.chart, calico);
  lightenCalico(calico);
  calico.apiObject('DaemonSet', 'calico-node').addJsonPatch(
    // Harder on the traffic than one node at a time, and twice as quick.
    JsonPatch.replace('/spec/updateStrategy/rollingUpdate/maxUnavailable', 2),
  );
  if (props.wireguardEnabled && !props.allowUnencryptedFallback) {
    const slower = JsonPatch.replace(`${FIRST_CONTAINER}/readinessProbe/periodSeconds`, 40);
    calico.apiObject('DaemonSet', 'calico-wireguard-guard').addJsonPatch(slower);
  }
  await app.apply();
  await awaitCalicoNode(lab);
}

export async function awaitCalicoNode(lab: Lab): Promise<void> {
  await lab.kubectl(['rollout', 'status', '-n', 'kube-system', 'daemonset/calico-node'], { timeoutMs: 900_000 });
}

/** The pods' marked packets that cross the switch in clear while `body` runs. */
export async function leakDuring(lab: Lab, body: () => Promise<unknown>): Promise<number> {
  const capture = await lab.capture('not tcp');
  try {
    await body();
  } catch (error) {
    // A caller may try again and again, and each capture holds a large buffer.
    await capture.stop();
    throw error;
  }
  return plaintextIn(await capture.stop());
}

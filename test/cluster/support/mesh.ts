import { mkdtempSync } from 'fs';
import { join } from 'path';
import { App, Chart } from 'cdk8s';
import { ClusterNetwork, ClusterNetworkProps, WireGuardMesh, WireGuardMeshProps } from '../../../src';
import { CATALOGUE, ImageName } from '../../../src/model/catalogue';
import { eventually, Host, Lab, LAB_NETWORK, NodeName } from '../../lab';

export const MESH_CIDR = '10.250.0.0/23';
export const MESH_NAMESPACE = 'wireguard-mesh';
export const MESH_PODS = 'app.kubernetes.io/name=wireguard-mesh';
export const KEY_ANNOTATION = 'cdk8s-netfabric/wg0-public-key';

export interface LabApp {
  readonly chart: Chart;
  readonly network: ClusterNetwork;
  /** Synthesizes the app and applies its YAML unchanged. */
  apply(): Promise<void>;
}

/** An app for the lab, in which a warning is an error. */
export function labApp(lab: Lab, props: Partial<ClusterNetworkProps> = {}): LabApp {
  const app = new App({ outdir: mkdtempSync(join(lab.dir, 'dist-')) });
  const chart = new Chart(app, 'network');
  const network = new ClusterNetwork(chart, 'cluster', {
    podCidrs: [LAB_NETWORK.podCidr],
    serviceCidrs: [LAB_NETWORK.serviceCidr],
    nodeCidrs: [LAB_NETWORK.nodeCidr],
    kubernetesVersion: lab.version,
    strict: true,
    ...props,
  });
  const apply = async (): Promise<void> => {
    app.synth();
    await lab.applyFolder(app.outdir);
  };
  return { chart, network, apply };
}

export function imageOf(name: ImageName): string {
  return `${CATALOGUE[name].repository}:${CATALOGUE[name].tag}`;
}

/** Gives every node stand-ins for the mesh's two images, made of the same programs as the real ones. */
export async function installMeshImages(lab: Lab): Promise<void> {
  await lab.standInImage(imageOf('wireguard'), ['bash', 'wg', 'ip', 'nft', 'curl', 'jq']);
  await lab.standInImage(imageOf('wireguardGo'), ['wireguard-go']);
}

/** A mesh with the sidecar, since the lab cannot count on WireGuard in the kernel. */
export function addMesh({ chart, network }: LabApp, props: Partial<WireGuardMeshProps> = {}): WireGuardMesh {
  return new WireGuardMesh(chart, 'mesh', { network, cidr: MESH_CIDR, userspace: true, ...props });
}

/** A node's address in `MESH_CIDR`: one more than the third number of its podCIDR. */
export async function meshIp(lab: Lab, node: NodeName): Promise<string> {
  const { spec } = await lab.get('node', node);
  return `10.250.0.${Number(spec.podCIDR.split('.')[2]) + 1}`;
}

export async function reaches(lab: Lab, from: Host, address: string): Promise<boolean> {
  return (await lab.tryExec(from, ['busybox', 'ping', '-c1', '-W1', address])).ok;
}

/** Waits until every node reaches every other over the mesh. */
export async function awaitMesh(lab: Lab): Promise<void> {
  await lab.readyPods(MESH_NAMESPACE, MESH_PODS, lab.nodes.length);
  for (const to of lab.nodes) {
    const address = await meshIp(lab, to);
    for (const from of lab.nodes.filter((node) => node !== to)) await eventually(() => reaches(lab, from, address));
  }
}

/** The pod that matches a selector on one node. */
export async function podOn(lab: Lab, node: NodeName, namespace: string, selector: string): Promise<any> {
  const { items } = await lab.get(
    'pods',
    '--namespace',
    namespace,
    '--selector',
    selector,
    `--field-selector=spec.nodeName=${node}`,
  );
  const pod = items.find(({ metadata }: any) => !metadata.deletionTimestamp);
  if (!pod) throw new Error(`${node} has no pod with ${selector}`);
  return pod;
}

/** Freezes a container, so that it repairs nothing, and returns what thaws it. */
export async function freeze(lab: Lab, pod: any, container: string): Promise<() => Promise<unknown>> {
  const id = pod.status.containerStatuses
    .find(({ name }: any) => name === container)
    .containerID.replace('containerd://', '');
  const node = pod.spec.nodeName;
  const runc = (verb: string): Promise<string> =>
    lab.exec(node, ['runc', '--root', '/run/containerd/runc/k8s.io', verb, id]);
  const succeeds = async (...command: string[]): Promise<boolean> => (await lab.tryExec(node, command)).ok;
  const containerdAnswers = (): Promise<boolean> => succeeds('timeout', '10', 'ctr', '-n', 'k8s.io', 'task', 'ps', id);
  // A probe that is just starting freezes too, and containerd then answers nothing about the pod. So runc is asked
  // directly, and tries again when that has happened.
  await eventually(async () => {
    await runc('pause');
    if (await containerdAnswers()) return true;
    await runc('resume');
    // The next probe is overdue by now and starts at once, so a prompt retry would freeze that one.
    await eventually(
      async () => (await containerdAnswers()) && !(await succeeds('pgrep', '-f', `^runc .* exec .*${id}`)),
    );
    return false;
  });
  return () => runc('resume');
}

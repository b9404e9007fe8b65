import { imageOf, podOn } from '../../cluster/support/mesh';
import { eventually, Lab, NodeName } from '../../lab';

export const GUARD_PODS = 'k8s-app=calico-wireguard-guard';
/** Emulated nodes take many times as long over everything. */
export const PATIENTLY = { timeoutMs: 300_000, intervalMs: 1000 };

/** A stand-in for the agent's image, made of the same programs as the real one. */
export async function installGuardImage(lab: Lab): Promise<void> {
  await lab.standInImage(imageOf('wireguard'), ['bash', 'wg', 'ip', 'nft', 'curl', 'jq']);
}

export async function hasGuard(lab: Lab, node: NodeName): Promise<boolean> {
  return (await lab.exec(node, ['nft', 'list', 'tables'])).includes('netfabric-calico');
}

export async function awaitGuards(lab: Lab, inForce: boolean): Promise<void> {
  for (const node of lab.nodes) await eventually(async () => (await hasGuard(lab, node)) === inForce, PATIENTLY);
}

export const guardPodOn = (lab: Lab, node: NodeName) => podOn(lab, node, 'kube-system', GUARD_PODS);

/** Waits until a node's agent is not ready, and returns the last thing that it has logged about the node. */
export async function complaintOf(lab: Lab, node: NodeName): Promise<string> {
  const pod = await eventually(async () => {
    const current = await guardPodOn(lab, node);
    expect(current.status.containerStatuses[0].ready).toBe(false);
    return current;
  }, PATIENTLY);
  const lines = (await lab.kubectl(['logs', '-n', 'kube-system', pod.metadata.name])).trim().split('\n');
  // On a new node, the agent may start before kube-proxy has opened the way to the API server.
  return lines.filter((line) => !line.includes('cannot see whether')).at(-1) ?? '';
}

/** Takes WireGuard out of a node's kernel, and returns what lets it be loaded again. */
export async function removeWireguardModule(lab: Lab, node: NodeName): Promise<() => Promise<unknown>> {
  // A ban in /etc/modprobe.d would not do, since Felix runs its own image's modprobe.
  const file = (await lab.exec(node, ['modinfo', '--filename', 'wireguard'])).trim();
  await lab.exec(node, `mv ${file} ${file}.gone; ! test -d /sys/module/wireguard || rmmod wireguard`);
  return () => lab.exec(node, ['mv', `${file}.gone`, file]);
}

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

/** Waits until a node's agent is not ready, and returns the last line of its log. */
export async function complaintOf(lab: Lab, node: NodeName): Promise<string> {
  const pod = await eventually(async () => {
    const current = await guardPodOn(lab, node);
    expect(current.status.containerStatuses[0].ready).toBe(false);
    return current;
  }, PATIENTLY);
  return lab.kubectl(['logs', '-n', 'kube-system', '--tail=1', pod.metadata.name]);
}

/** Takes WireGuard out of a node's kernel, and returns what lets it be loaded again. */
export async function removeWireguardModule(lab: Lab, node: NodeName): Promise<() => Promise<unknown>> {
  const ban = '/etc/modprobe.d/no-wireguard.conf';
  await lab.exec(node, `mkdir -p /etc/modprobe.d; echo 'install wireguard /bin/false' >${ban}; modprobe -r wireguard`);
  return () => lab.exec(node, ['rm', ban]);
}

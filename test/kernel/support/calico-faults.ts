import { removeWireguardModule } from './guard';
import { freeze, podOn } from '../../cluster/support/mesh';
import { Lab, NodeName } from '../../lab';

export const KEY_ANNOTATION = 'projectcalico.org/WireguardPublicKey';

/** Something that goes wrong with Calico's WireGuard on one node. */
export interface CalicoFault {
  readonly name: string;
  /** Whether traffic goes on through it, encrypted. */
  readonly harmless?: boolean;
  /** Starts it, and returns what ends its cause. That repairs nothing. */
  start(lab: Lab, node: NodeName): Promise<() => Promise<unknown>>;
}

export async function keyOf(lab: Lab, node: NodeName): Promise<string | undefined> {
  return (await lab.get('node', node)).metadata.annotations[KEY_ANNOTATION];
}

/** Felix is held still meanwhile, so that the fault cannot be over before a packet has met it. */
function whileFelixIsFrozen(cause: (lab: Lab, node: NodeName) => Promise<unknown>): CalicoFault['start'] {
  return async (lab, node) => {
    const thaw = await freeze(lab, await podOn(lab, node, 'kube-system', 'k8s-app=calico-node'), 'calico-node');
    await cause(lab, node);
    return thaw;
  };
}

const command = (script: string) => whileFelixIsFrozen((lab, node) => lab.exec(node, script));

const inCalicoNode = async (lab: Lab, node: NodeName, ...args: string[]) => {
  const { metadata } = await podOn(lab, node, 'kube-system', 'k8s-app=calico-node');
  return lab.kubectl(['exec', '-n', 'kube-system', metadata.name, '-c', 'calico-node', '--', ...args]);
};

export const CALICO_FAULTS: readonly CalicoFault[] = [
  { name: 'the kernel has no WireGuard module', start: removeWireguardModule },
  {
    name: "the key's annotation is removed",
    start: whileFelixIsFrozen((lab, node) => lab.kubectl(['annotate', 'node', node, `${KEY_ANNOTATION}-`])),
  },
  { name: 'the device is deleted', start: command('ip link del wireguard.cali') },
  { name: 'the device is set down', start: command('ip link set wireguard.cali down') },
  { name: "Calico's routing rule is deleted", start: command('ip rule del priority 99') },
  {
    name: 'Felix is stopped',
    harmless: true,
    async start(lab, node) {
      await inCalicoNode(lab, node, 'sv', 'down', 'felix');
      return () => inCalicoNode(lab, node, 'sv', 'up', 'felix');
    },
  },
];

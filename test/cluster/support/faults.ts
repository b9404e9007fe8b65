import { freeze, KEY_ANNOTATION, MESH_CIDR, MESH_NAMESPACE, MESH_PODS, meshIp, podOn } from './mesh';
import { eventually, Lab, LAB_NETWORK } from '../../lab';

export type Backend = 'vxlan' | 'host-gw';

/** Something that goes wrong on the way from node1 to node2. */
export interface Fault {
  readonly name: string;
  /** The backends on which it shows plaintext when nothing guards them. */
  readonly leaks: readonly Backend[];
  /** Whether traffic goes on through it. */
  readonly harmless?: boolean;
  /** Starts it, and returns what ends it. Ending it repairs nothing. */
  start(lab: Lab): Promise<() => Promise<unknown>>;
}

/** A command on node1, whose effect lasts because the agent there is frozen meanwhile. */
function onNode1(command: (lab: Lab) => Promise<string> | string, undo = ':'): Fault['start'] {
  return async (lab) => {
    const thaw = await freeze(lab, await podOn(lab, 'node1', MESH_NAMESPACE, MESH_PODS), 'agent');
    await lab.exec('node1', await command(lab));
    return async () => {
      await lab.exec('node1', undo);
      await thaw();
    };
  };
}

function divert(range: string): Fault['start'] {
  return onNode1(
    (lab) => `ip route replace default via ${lab.ip('switch')} table 100; ip rule add to ${range} table 100`,
    'ip rule del table 100',
  );
}

/** Makes node2 announce its underlay address in place of `address`, its own on the tunnel. */
export async function announceUnderlayAddress(lab: Lab, address: string): ReturnType<Fault['start']> {
  const announce = (ip: string): Promise<string> =>
    lab.kubectl(['annotate', '--overwrite', 'node', 'node2', `flannel.alpha.coreos.com/public-ip=${ip}`]);
  await announce(lab.ip('node2'));
  await eventually(async () => !(await lab.exec('node1', 'bridge fdb; ip route')).includes(`${address} `));
  return () => announce(address);
}

export const FAULTS: readonly Fault[] = [
  {
    name: 'the peer is missing from wg0',
    leaks: [],
    start: onNode1(
      async (lab) => `wg set wg0 peer ${(await lab.get('node', 'node2')).metadata.annotations[KEY_ANNOTATION]} remove`,
    ),
  },
  { name: 'the mesh route is removed', leaks: ['vxlan'], start: onNode1(() => `ip route del ${MESH_CIDR} dev wg0`) },
  { name: 'wg0 is down', leaks: ['vxlan', 'host-gw'], start: onNode1(() => 'ip link set wg0 down') },
  { name: 'wg0 is deleted', leaks: ['vxlan', 'host-gw'], start: onNode1(() => 'ip link del wg0') },
  { name: 'an ip rule sends the mesh range elsewhere', leaks: ['vxlan'], start: divert(MESH_CIDR) },
  { name: 'an ip rule sends the pod range elsewhere', leaks: ['vxlan', 'host-gw'], start: divert(LAB_NETWORK.podCidr) },
  {
    name: 'the peer announces its underlay address',
    leaks: ['vxlan', 'host-gw'],
    start: async (lab) => announceUnderlayAddress(lab, await meshIp(lab, 'node2')),
  },
  {
    name: 'the mesh pod is killed',
    leaks: [],
    async start(lab) {
      const { metadata } = await podOn(lab, 'node1', MESH_NAMESPACE, MESH_PODS);
      await lab.kubectl(['delete', 'pod', '-n', MESH_NAMESPACE, metadata.name, '--grace-period=1', '--wait=false']);
      await eventually(async () => !(await lab.tryExec('node1', 'ip link show wg0')).ok, { intervalMs: 50 });
      return async () => {};
    },
  },
  {
    name: 'the API server is stopped',
    leaks: [],
    harmless: true,
    async start(lab) {
      await lab.stopApiServer();
      return () => lab.startApiServer();
    },
  },
];

import { announceUnderlayAddress, Fault } from './faults';
import { eventually, Lab, LAB_NETWORK, NodeName } from '../../lab';

export const TUNNEL_RANGE = '10.118.0.0/16';
/** node2's address on the tunnel. */
export const TUNNEL_PEER = '10.118.0.2';

/** Gives node1 and node2 each a key. */
export async function createTunnelKeys(lab: Lab): Promise<void> {
  await lab.exec('node1', `umask 077; wg genkey >${lab.dir}/node1.key; wg genkey >${lab.dir}/node2.key`);
}

const publicKey = (lab: Lab, node: NodeName): string => `"$(wg pubkey <${lab.dir}/${node}.key)"`;

async function addPeer(lab: Lab, node: NodeName, device: string): Promise<void> {
  const peer = node === 'node1' ? 'node2' : 'node1';
  const allowedIps = `10.118.0.${peer.slice(-1)}/32,${(await lab.get('node', peer)).spec.podCIDR}`;
  const settings = `endpoint ${lab.ip(peer)}:51820 allowed-ips ${allowedIps}`;
  await lab.exec(node, `wg set ${device} peer ${publicKey(lab, peer)} ${settings}`);
}

/** What wg-quick would do on node1 or node2. */
export async function createTunnel(lab: Lab, node: NodeName, device: string): Promise<void> {
  lab.spawn(node, ['wireguard-go', '--foreground', device]);
  await eventually(() => lab.exec(node, `wg set ${device} private-key ${lab.dir}/${node}.key listen-port 51820`));
  await addPeer(lab, node, device);
  await lab.exec(node, `ip link set ${device} mtu 1420 up; ip address add 10.118.0.${node.slice(-1)}/16 dev ${device}`);
}

/** The mesh's faults, for a tunnel that no agent repairs: ending one also does what the host would. */
export function hostTunnelFaults(device: string): Pick<Fault, 'name' | 'start'>[] {
  const onNode1 =
    (cause: (lab: Lab) => string, repair: string | ((lab: Lab) => Promise<void>)): Fault['start'] =>
    async (lab) => {
      await lab.exec('node1', cause(lab));
      return () => (typeof repair === 'string' ? lab.exec('node1', repair) : repair(lab));
    };
  const divert = (range: string): Fault['start'] =>
    onNode1(
      (lab) => `ip route replace default via ${lab.ip('switch')} table 100; ip rule add to ${range} table 100`,
      'ip rule del table 100',
    );
  return [
    {
      name: 'the peer is missing',
      start: onNode1(
        (lab) => `wg set ${device} peer ${publicKey(lab, 'node2')} remove`,
        (lab) => addPeer(lab, 'node1', device),
      ),
    },
    {
      name: "the tunnel's route is removed",
      start: onNode1(() => `ip route del ${TUNNEL_RANGE} dev ${device}`, `ip route add ${TUNNEL_RANGE} dev ${device}`),
    },
    { name: 'the tunnel is down', start: onNode1(() => `ip link set ${device} down`, `ip link set ${device} up`) },
    {
      name: 'the tunnel is deleted',
      start: onNode1(
        () => `ip link del ${device}`,
        (lab) => createTunnel(lab, 'node1', device),
      ),
    },
    { name: "an ip rule sends the tunnel's range elsewhere", start: divert(TUNNEL_RANGE) },
    { name: 'an ip rule sends the pod range elsewhere', start: divert(LAB_NETWORK.podCidr) },
    { name: 'the peer announces its underlay address', start: (lab) => announceUnderlayAddress(lab, TUNNEL_PEER) },
  ];
}

import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from './client';
import { AgentContext } from './context';
import { sendBurst } from './datagrams';
import { nodeMetadata } from './kube-api';
import { apiFailure } from './probes';
import { failed, messageOf, Outcome, PASSED, skipped, Tunnel } from './protocol';

// Well above what the other probes send meanwhile, in packets that fit any MTU.
const BURST_PACKETS = 48;
const BURST_PACKET_BYTES = 500;
const COUNTER_READINGS = 20;

const FLANNEL_PREFIX = 'flannel.alpha.coreos.com';
const BYPASS = 'a route or an ip rule bypasses the tunnel';

/**
 * Whether traffic to a peer's pod takes the tunnel. That it arrives proves nothing, as it also does in clear; so the
 * routes have to lead into the tunnel, and then its counter has to show a burst. Only one of these may run at a time.
 *
 * @param reached the outcome of this node's connection to that pod
 */
export async function probeTunnel(
  agent: AgentContext,
  peer: string,
  tunnel: Tunnel,
  reached: Outcome,
): Promise<Outcome> {
  const pod = agent.directory.addressOf(peer, 'pod', tunnel.family);
  if (!pod) return skipped(`no IPv${tunnel.family} address is listed for the peer's pod agent`);
  try {
    const fault = await routeFault(agent, peer, pod, tunnel);
    if (fault) return fault;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return skipped("the agents' image has no ip command");
    return failed(
      `there is no route to its pods: ${messageOf(error)}`,
      `${tunnel.interfaceName} is down, or has lost its routes`,
    );
  }
  if (reached.status !== 'passed') return skipped('the routes are right, but nothing gets through to be counted');
  return countBurst(agent, pod, tunnel);
}

async function routeFault(
  agent: AgentContext,
  peer: string,
  pod: string,
  tunnel: Tunnel,
): Promise<Outcome | undefined> {
  const { machine } = agent;
  const { family, interfaceName, overlayDevice } = tunnel;
  const devices = [await machine.routeDevice(pod)];
  // An ip rule can treat what the node forwards for its pods apart from its own traffic.
  const ownPod = agent.directory.addressOf(agent.node, 'pod', family);
  if (ownPod) devices.push(await machine.routeDevice(pod, 'from', ownPod, 'iif', await machine.routeDevice(ownPod)));
  const stray = devices.find((device) => device !== interfaceName && device !== overlayDevice);
  if (stray) return failed(`traffic to ${pod} leaves by ${stray}, not ${overlayDevice ?? interfaceName}`, BYPASS);
  return devices.includes(overlayDevice!) ? overlayFault(agent, peer, tunnel) : undefined;
}

/** The image cannot list the overlay's forwarding table, but flanneld fills that from each peer's annotation. */
async function overlayFault(
  { api, machine }: AgentContext,
  peer: string,
  tunnel: Tunnel,
): Promise<Outcome | undefined> {
  const { family, interfaceName, overlayDevice } = tunnel;
  let annotations: Readonly<Record<string, string>>;
  try {
    annotations = (await nodeMetadata(api, peer)).annotations ?? {};
  } catch (error) {
    return apiFailure(error);
  }
  const prefix =
    Object.keys(annotations)
      .find((key) => key.endsWith('/kube-subnet-manager'))
      ?.split('/')[0] ?? FLANNEL_PREFIX;
  const outer = annotations[`${prefix}/public-ip${family === 6 ? 'v6' : ''}`];
  if (!outer) return failed(`${peer} announces no address for ${overlayDevice}`, 'flanneld has not started there');
  const source = machine.addressOn(interfaceName, family);
  const device = await machine.routeDevice(outer, ...(source ? ['from', source] : []));
  if (device === interfaceName) return undefined;
  return failed(
    `${overlayDevice} sends to ${outer} by ${device}, not ${interfaceName}`,
    `${BYPASS}, or ${peer} announces an address outside it`,
  );
}

async function countBurst(
  { machine, settings }: AgentContext,
  pod: string,
  { interfaceName }: Tunnel,
): Promise<Outcome> {
  const sent = BURST_PACKETS * BURST_PACKET_BYTES;
  const before = machine.sentBytes(interfaceName);
  await sendBurst(pod, settings.port, BURST_PACKETS, BURST_PACKET_BYTES);
  // WireGuard counts a packet only after it has encrypted it.
  for (let reading = 0; reading < COUNTER_READINGS; reading++) {
    if (machine.sentBytes(interfaceName) - before >= sent) return PASSED;
    await sleep(settings.probeTimeoutMs / (4 * COUNTER_READINGS));
  }
  return failed(
    `${interfaceName} did not carry the ${sent} bytes sent to ${pod}`,
    'a firewall mark, NAT or a forwarding entry diverts or drops the traffic',
  );
}

import { once } from 'events';
import { connect, createServer } from 'net';
import { join } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { cpuSeconds, Figure, median, watchMemory } from './figures';
import { busyNode, LargeCluster } from './large-cluster';
import { LoneAgent, meshObjects, pidOf } from '../../test/cluster/support/lone-agent';
import { keyOf } from '../../test/cluster/support/mock-nodes';
import { eventually } from '../../test/lab/eventually';

const NAMESPACE = 'wireguard-mesh';
const HEARTBEAT_SECONDS = 300;
const JOINS = 7;
/** The agent looks at a hundred peers a second, and takes one such look to confirm its start. */
const PEERS_CHECKED_PER_SECOND = 100;

/** Leads a Unix socket to the API server, and counts what the server sends. */
class Relay {
  public bytes = 0;
  public readonly server = createServer((client) => {
    const upstream = connect(this.port, '127.0.0.1').setNoDelay();
    upstream.on('data', (chunk) => (this.bytes += chunk.length));
    upstream.on('error', () => client.destroy());
    client.on('error', () => upstream.destroy());
    client.pipe(upstream).pipe(client);
  });

  constructor(private readonly port: number) {}
}

/** A token as kubelet would give it to the agent on n0, under the mesh's real RBAC and admission policy. */
async function agentToken({ server }: LargeCluster): Promise<string> {
  const spec = {
    nodeName: 'n0',
    serviceAccountName: 'mesh',
    containers: [{ name: 'agent', image: 'example.com/a:1' }],
  };
  await server.apply(meshObjects());
  await server.apply([{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'agent', namespace: NAMESPACE }, spec }]);
  return server.kubectl([
    'create',
    'token',
    'mesh',
    '-n',
    NAMESPACE,
    '--bound-object-kind=Pod',
    '--bound-object-name=agent',
  ]);
}

async function awaitLog(node: LoneAgent, text: string): Promise<void> {
  const from = node.log.length;
  await eventually(() => node.log.includes(text, from), { timeoutMs: 600_000, intervalMs: 10 });
}

async function measureStart(cluster: LargeCluster, node: LoneAgent, relay: Relay): Promise<Figure[]> {
  const [start, serverCpu] = [performance.now(), cpuSeconds(cluster.serverPid)];
  await node.start();
  await eventually(() => pidOf(node.agent!) > 0, { intervalMs: 10 });
  const peakMemory = watchMemory(pidOf(node.agent!));
  await awaitLog(node, 'the API server answers');
  const listCpu = cpuSeconds(cluster.serverPid) - serverCpu;
  await awaitLog(node, 'wg0 is up');
  return [
    { name: 'Start: seconds until ready', value: (performance.now() - start) / 1000 },
    { name: "Start: seconds of the agent's CPU", value: cpuSeconds(pidOf(node.agent!)) },
    { name: 'Start: peak MB', value: peakMemory() },
    { name: "Start: seconds of the API server's CPU for the list", value: listCpu },
    { name: 'Start: MB received, compressed', value: relay.bytes / 1e6 },
    { name: 'Start: peers missing', value: cluster.size - 1 - (await node.peers()).length, limit: 0 },
  ];
}

async function measureIdle(cluster: LargeCluster, node: LoneAgent, relay: Relay, seconds: number): Promise<Figure[]> {
  await sleep(1000 * (cluster.size / PEERS_CHECKED_PER_SECOND + 10));
  const pids = [node.agent!, node.sidecar!].map(pidOf);
  const lists = await cluster.nodeLists();
  const [start, bytes, cpu, peaks] = [performance.now(), relay.bytes, pids.map(cpuSeconds), pids.map(watchMemory)];
  const heartbeats = Math.ceil((cluster.size * seconds) / HEARTBEAT_SECONDS);
  for (let beat = 0; beat < heartbeats; beat++) {
    await cluster.heartbeat(beat % cluster.size);
    await sleep(Math.max(0, start + (1000 * seconds * (beat + 1)) / heartbeats - performance.now()));
  }
  const elapsed = (performance.now() - start) / 1000;
  const [agent, sidecar] = pids.map((pid, index) => (100 * (cpuSeconds(pid) - cpu[index])) / elapsed);
  return [
    { name: 'Idle: heartbeats a second', value: heartbeats / elapsed },
    { name: 'Idle: % of a core', value: agent, limit: 1 },
    { name: 'Idle: peak MB', value: peaks[0](), limit: 150 },
    { name: 'Idle: lists', value: (await cluster.nodeLists()) - lists, limit: 0 },
    { name: 'Idle: kB received for a heartbeat', value: (relay.bytes - bytes) / heartbeats / 1000 },
    { name: "Idle: wireguard-go's % of a core", value: sidecar },
    { name: "Idle: wireguard-go's MB", value: peaks[1]() },
  ];
}

async function measureJoins(cluster: LargeCluster, node: LoneAgent): Promise<Figure[]> {
  const pid = pidOf(node.agent!);
  const [cpu, peakMemory] = [cpuSeconds(pid), watchMemory(pid)];
  const seconds: number[] = [];
  for (let index = cluster.size; index < cluster.size + JOINS; index++) {
    const start = performance.now();
    await Promise.all([awaitLog(node, `set peer n${index}:`), cluster.send('POST', '/api/v1/nodes', busyNode(index))]);
    seconds.push((performance.now() - start) / 1000);
    if (!(await node.peers()).includes(keyOf(index))) throw new Error(`n${index} is logged, but is no peer`);
    await sleep(3000);
  }
  const figures = [
    { name: `A new node: seconds until it is a peer, median of ${JOINS}`, value: median(seconds), limit: 2 },
    { name: 'A new node: the slowest', value: Math.max(...seconds), limit: 2 },
    { name: "A new node: seconds of the agent's CPU", value: (cpuSeconds(pid) - cpu) / JOINS },
    { name: 'A new node: peak MB', value: peakMemory() },
  ];
  for (let index = cluster.size; index < cluster.size + JOINS; index++) {
    await cluster.send('DELETE', `/api/v1/nodes/n${index}`);
  }
  return figures;
}

/** The agent of n0, with wireguard-go. No other node is there to answer it. */
export async function measureMesh(cluster: LargeCluster, idleSeconds: number): Promise<Figure[]> {
  const relay = new Relay(cluster.port);
  const socket = join(cluster.server.dir, 'relay');
  await once(relay.server.listen(socket), 'listening');
  const node = new LoneAgent(cluster.server.dir, 'n0', { socket, ca: cluster.ca, token: await agentToken(cluster) });
  try {
    return [
      ...(await measureStart(cluster, node, relay)),
      ...(await measureIdle(cluster, node, relay, idleSeconds)),
      ...(await measureJoins(cluster, node)),
    ];
  } finally {
    await node.down();
    relay.server.close();
  }
}

import { once } from 'events';
import { ClientHttp2Session, ClientHttp2Stream, connect } from 'http2';
import { setTimeout as sleep } from 'timers/promises';
import { cpuSeconds, Figure } from './figures';
import { LargeCluster } from './large-cluster';
import { eventually } from '../../test/lab/eventually';

const WATCHERS = 300;
const HEARTBEATS = 200;
const HEARTBEAT_GAP_MS = 60;
const READS = 500;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

/** A request on a connection of its own, as an agent's is. */
function open(cluster: LargeCluster, path: string, accept: string): [ClientHttp2Session, ClientHttp2Stream] {
  const session = connect(`https://127.0.0.1:${cluster.port}`, { ca: cluster.ca });
  return [session, session.request({ ':path': path, accept, 'authorization': `Bearer ${cluster.token}` })];
}

async function serverCpuOf(cluster: LargeCluster, work: () => Promise<void>): Promise<number> {
  const before = cpuSeconds(cluster.serverPid);
  await work();
  return cpuSeconds(cluster.serverPid) - before;
}

/** Each has another time than the Node's last one, or it would make no event. */
async function sendHeartbeats(cluster: LargeCluster): Promise<void> {
  for (let beat = 0; beat < HEARTBEATS; beat++) {
    await cluster.heartbeat(beat % cluster.size, new Date(Date.now() + 1000 * beat));
    await sleep(HEARTBEAT_GAP_MS);
  }
}

async function secondsPerEvent(cluster: LargeCluster): Promise<number> {
  const unwatched = await serverCpuOf(cluster, () => sendHeartbeats(cluster));
  const { resourceVersion } = JSON.parse(await cluster.send('GET', '/api/v1/nodes?limit=1')).metadata;
  const path = `/api/v1/nodes?watch=1&resourceVersion=${resourceVersion}`;
  const watches = Array.from({ length: WATCHERS }, () => open(cluster, path, METADATA_ONLY));
  let events = 0;
  try {
    for (const [, stream] of watches) stream.on('data', (chunk) => (events += String(chunk).split('\n').length - 1));
    await Promise.all(watches.map(([, stream]) => once(stream, 'response')));
    const watched = await serverCpuOf(cluster, async () => {
      await sendHeartbeats(cluster);
      await eventually(() => events >= WATCHERS * HEARTBEATS);
    });
    return (watched - unwatched) / events;
  } finally {
    for (const [session] of watches) session.destroy();
  }
}

async function readNodes(cluster: LargeCluster): Promise<void> {
  for (let read = 0; read < READS; read++) {
    const [session, stream] = open(cluster, '/api/v1/nodes/n1?resourceVersion=1', 'application/json');
    await once(stream.resume(), 'end');
    session.close();
  }
}

/** What one agent costs the API server, from which the docs calculate what all of them do. */
export async function measureServer(cluster: LargeCluster): Promise<Figure[]> {
  const perEvent = await secondsPerEvent(cluster);
  const perRead = (await serverCpuOf(cluster, () => readNodes(cluster))) / READS;
  return [
    { name: 'API server: µs of CPU to send one event to one watcher', value: perEvent * 1e6 },
    { name: 'API server: ms of CPU for one Node on a new connection', value: perRead * 1e3 },
  ];
}

import { Arguments, Command, Result, UsageError } from './command';
import { formatOf, jsonOutput, outputOption } from './output';
import { findGateway, GATEWAY_OPTIONS, LiveGateway } from './vpn-gateway';
import { sortedBy } from '../values/lists';
import { nameInCommonName } from '../values/vpn-names';
import { textTable } from '../views/reachability/tables';

const FORMATS = ['table', 'json'] as const;

export const VPN_STATUS: Command = {
  name: 'vpn-status',
  usage: '[OPTIONS]',
  readsNoManifests: true,
  summary: 'Lists who is connected to a VPN gateway.',
  options: { ...outputOption(FORMATS), ...GATEWAY_OPTIONS },
  details: ['OpenVPN writes the list every ten seconds. The command needs the right to exec into the gateway.'],
  statuses: "0 listed; 1 listed, but the gateway's latest update has failed",
  examples: ['cdk8s-netfabric vpn-status', 'cdk8s-netfabric vpn-status --gateway edge/vpn --output json'],
  run,
};

interface Session {
  readonly name: string;
  readonly address: string;
  readonly from: string;
  readonly since: string;
  readonly bytesReceived: number;
  readonly bytesSent: number;
  readonly pod: string;
}

interface PodStatus {
  readonly pod: string;
  readonly updateFailed: boolean;
  readonly sessions: readonly Session[];
}

async function run(args: Arguments): Promise<Result> {
  if (args.paths.length > 0) throw new UsageError('vpn-status takes only options; name a gateway with --gateway');
  const format = formatOf(args, FORMATS);
  const gateway = await findGateway(args);
  const podNames = await runningPods(gateway);
  const pods = await Promise.all(podNames.map((pod) => readPod(gateway, pod)));
  const sessions = sortedBy(
    pods.flatMap((pod) => pod.sessions),
    ({ name }) => name,
  );
  const notes = pods
    .filter(({ updateFailed }) => updateFailed)
    .map(({ pod }) => `The latest update is not in force; see kubectl -n ${gateway.namespace} logs ${pod} -c updater`);
  const updateFailed = notes.length > 0;
  const output = format === 'json' ? jsonOutput({ updateFailed, sessions }) : sessionTable(sessions);
  return { status: updateFailed ? 1 : 0, output, notes };
}

async function runningPods({ kubectl, selector, namespace, name }: LiveGateway): Promise<string[]> {
  const { items } = await kubectl.json(['get', 'pods', `--selector=${selector}`, '--output=json']);
  const running = items.filter(
    ({ metadata, status }: any) => status.phase === 'Running' && !metadata.deletionTimestamp,
  );
  if (running.length > 0) return running.map(({ metadata }: any) => metadata.name);
  throw new Error(`The gateway ${namespace}/${name} has no running pod; see kubectl -n ${namespace} get pods`);
}

async function readPod({ kubectl }: LiveGateway, pod: string): Promise<PodStatus> {
  const files = ['/run/updater/failed', '/run/openvpn/status'];
  const output = await kubectl.run(['exec', pod, '--container=updater', '--', '/bin/busybox', 'cat', ...files]);
  const [failed, ...lines] = output.split(/\r?\n/);
  return { pod, updateFailed: failed !== '0', sessions: sessionsOf(lines, pod) };
}

/** Reads OpenVPN's status file of version 3, whose columns differ between releases. */
function sessionsOf(lines: readonly string[], pod: string): Session[] {
  const rows = lines.map((line) => line.split('\t'));
  const headings = rows.find(([kind, table]) => kind === 'HEADER' && table === 'CLIENT_LIST')?.slice(1) ?? [];
  const clients = rows
    .filter((row) => row[0] === 'CLIENT_LIST' && row.length === headings.length)
    .map((row) => Object.fromEntries(headings.map((heading, index) => [heading, row[index]])));
  // A peer has no address until it is admitted.
  const admitted = clients.filter((client) => client['Virtual Address'] !== '');
  return admitted.map((client) => ({
    name: nameInCommonName(client['Common Name']),
    address: client['Virtual Address'],
    from: client['Real Address'],
    since: new Date(Number(client['Connected Since (time_t)']) * 1000).toISOString(),
    bytesReceived: Number(client['Bytes Received']),
    bytesSent: Number(client['Bytes Sent']),
    pod,
  }));
}

function sessionTable(sessions: readonly Session[]): string {
  if (sessions.length === 0) return 'Nobody is connected.';
  return textTable({
    columns: ['Name', 'Address', 'From', 'Since', 'Bytes in', 'Bytes out'].map((heading) => ({ heading })),
    rows: sessions.map(({ name, address, from, since, bytesReceived, bytesSent }) =>
      [name, address, from, since, bytesReceived, bytesSent].map(String),
    ),
  });
}

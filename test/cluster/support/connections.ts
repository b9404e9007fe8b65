import { eventually, Host, Lab, NodeName } from '../../lab';

/** A host of the lab, or a pod's network entered from its node. */
export interface Place {
  readonly host: Host;
  readonly ip: string;
  readonly netns?: string;
}

/** Such as `tcp 179`. */
export type Service = `${'tcp' | 'udp'} ${number}`;

const IDLE_IMAGE = 'lab.invalid/idle:1';

const SERVER = `
for (const [protocol, port] of process.argv.slice(1).map((service) => service.split(' '))) {
  if (protocol === 'tcp') require('net').createServer((socket) => socket.on('error', () => {}).end()).listen(port);
  else require('dgram').createSocket('udp4').on('message', function (data, from) { \
this.send(data, from.port, from.address); }).bind(port);
}`;

// A refusal stays apart from a drop, so that a server which is down never passes for a firewall.
const CLIENT = `
const attempt = ([address, protocol, port]) => new Promise((done) => {
  setTimeout(() => setImmediate(done, 'dropped'), 2000);
  const socket = protocol === 'tcp'
    ? require('net').connect(port, address, () => done('open'))
    : require('dgram').createSocket('udp4').on('message', () => done('open'));
  socket.on('error', (error) => done(error.code));
  if (protocol === 'udp') socket.connect(port, address, () => socket.send('x'));
});
Promise.all(process.argv.slice(1).map((target) => attempt(target.split(' '))))\
.then((all) => process.stdout.write(all.join(), process.exit));`;

export function hostOf(lab: Lab, host: Host): Place {
  return { host, ip: lab.ip(host) };
}

export function inside({ netns }: Place, ...command: string[]): string[] {
  return [...(netns ? ['nsenter', `--net=${netns}`] : []), ...command];
}

/** Answers on these ports until the lab ends. */
export async function serve(lab: Lab, place: Place, services: readonly Service[]): Promise<void> {
  lab.spawn(place.host, inside(place, process.execPath, '-e', SERVER, ...services));
  const own = Object.fromEntries(services.map((service) => [service, ['127.0.0.1', service] as const]));
  await eventually(async () => Object.values(await attempts(lab, place, own)).every((outcome) => outcome === 'open'));
}

/** Tries every target at once. Each comes out `open`, `dropped`, or as the code of an error. */
export async function attempts(
  lab: Lab,
  from: Place,
  targets: Record<string, readonly [string, Service]>,
): Promise<Record<string, string>> {
  const output = await lab.exec(
    from.host,
    inside(from, process.execPath, '-e', CLIENT, ...Object.values(targets).map((target) => target.join(' '))),
  );
  return Object.fromEntries(Object.keys(targets).map((name, index) => [name, output.split(',')[index]]));
}

/** Those of the services at an address that answer. All others must drop the packet. */
export async function openAt(lab: Lab, from: Place, address: string, services: readonly Service[]): Promise<string[]> {
  const outcomes = await attempts(
    lab,
    from,
    Object.fromEntries(services.map((service) => [service, [address, service]])),
  );
  return Object.entries(outcomes)
    .filter(([, outcome]) => outcome !== 'dropped')
    .map(([service, outcome]) => (outcome === 'open' ? service : `${service}: ${outcome}`));
}

export interface IdlePod {
  readonly name: string;
  readonly namespace: string;
  readonly node: NodeName;
  readonly labels?: Record<string, string>;
  readonly ports?: object[];
}

/** Starts pods that only sleep, each with a ServiceAccount of its name, and gives their places in the same order. */
export async function startPods(lab: Lab, pods: readonly IdlePod[]): Promise<Place[]> {
  await lab.standInImage(IDLE_IMAGE, ['sleep']);
  await lab.apply(
    pods.flatMap(({ name, namespace, node, labels, ports }) => [
      { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } },
      {
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name, namespace, labels: { pod: name, ...labels } },
        spec: {
          nodeName: node,
          serviceAccountName: name,
          terminationGracePeriodSeconds: 0,
          containers: [{ name: 'main', image: IDLE_IMAGE, args: ['3600'], ports }],
        },
      },
    ]),
  );
  const places: Place[] = [];
  for (const { name, namespace, node } of pods) {
    const [
      {
        status: { podIP: ip },
      },
    ] = await lab.readyPods(namespace, `pod=${name}`, 1, { timeoutMs: 240_000 });
    const netns = await lab.exec(
      node,
      `for netns in /run/netns/cni-*; do if nsenter --net="$netns" ip -o addr | grep -qF ' ${ip}/'; ` +
        `then echo "$netns"; fi; done`,
    );
    places.push({ host: node, ip, netns });
  }
  return places;
}

import { join } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import { imageOf } from './mesh';
import { describeWithUpstreamImages, eventually, Lab, NodeName, Packets } from '../../lab';

export type Flanneld = 'stand-in' | 'real';

const STAND_INS = join(__dirname, 'stand-ins');
const WORKLOAD_IMAGE = 'lab.invalid/workload:1';
const PAYLOAD = 'ab'.repeat(16);

/** Describes the same tests twice: with a stand-in that builds the routes by hand, and with the real flanneld. */
export function describeEachFlanneld(title: string, body: (flanneld: Flanneld) => void): void {
  describe(`${title}, on routes built by hand`, () => body('stand-in'));
  describeWithUpstreamImages(`${title}, with the real flanneld`, () => body('real'));
}

export async function installFlannelImages(lab: Lab, flanneld: Flanneld): Promise<void> {
  if (flanneld === 'real') return lab.importUpstreamImages([imageOf('flannel'), imageOf('flannelCniPlugin')]);
  // What the real image lacks stays off the PATH, so that the library's scripts cannot lean on it.
  const hidden = ['bash', 'curl', 'jq'].map((program) => `${program}=/opt/stand-in/${program}`);
  const own = ['flanneld', 'install-conf'].map((program) => `${STAND_INS}/${program}=/opt/bin/${program}`);
  await lab.standInImage(imageOf('flannel'), [...own, 'ip', 'bridge', 'nft', ...hidden]);
  await lab.standInImage(imageOf('flannelCniPlugin'), [`${STAND_INS}/flannel-cni=/flannel`]);
}

/** A script that prints the pod namespace with this address; the pod network may have pods of its own on the node. */
const netnsWith = (ip: string) =>
  `for ns in /run/netns/cni-*; do if nsenter --net=$ns ip -brief address | grep -qF ' ${ip}/'; then echo $ns; fi; done`;

/** A pod on the pod network, entered from its node so that it can be used while the API server is down. */
export class Workload {
  /** Starts one on each node, and returns them in the order of the nodes. */
  public static async onEachNode(lab: Lab): Promise<Workload[]> {
    await lab.standInImage(WORKLOAD_IMAGE, ['sleep']);
    await lab.kubectl(['wait', '--for=condition=Ready', '--timeout=100s', 'nodes', '--all']);
    await lab.apply(
      lab.nodes.map((nodeName) => ({
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { name: `workload-${nodeName}`, labels: { app: 'workload' } },
        spec: {
          nodeName,
          terminationGracePeriodSeconds: 0,
          containers: [{ name: 'main', image: WORKLOAD_IMAGE, args: ['3600'] }],
        },
      })),
    );
    const pods = await lab.readyPods('default', 'app=workload', lab.nodes.length);
    return Promise.all(
      pods.map(
        async ({ spec, status }) =>
          new Workload(
            lab,
            spec.nodeName,
            status.podIPs.map(({ ip }: any) => ip),
            await lab.exec(spec.nodeName, netnsWith(status.podIP)),
          ),
      ),
    );
  }

  public readonly ip: string;

  private constructor(
    private readonly lab: Lab,
    public readonly node: NodeName,
    public readonly ips: string[],
    private readonly netns: string,
  ) {
    [this.ip] = ips;
  }

  /** The command as it runs on the node, inside the pod's network. */
  public inside(...command: string[]): string[] {
    return ['nsenter', `--net=${this.netns}`, ...command];
  }

  /**
   * Whether a ping of that many bytes, IP header included, comes back.
   * It carries the payload that `plaintextIn` counts.
   */
  public async reaches(address: string, bytes = 200): Promise<boolean> {
    const data = bytes - (address.includes(':') ? 48 : 28);
    return (
      await this.lab.tryExec(this.node, this.inside('busybox', 'ping', '-c1', '-W1', '-pab', `-s${data}`, address))
    ).ok;
  }

  public async mtu(): Promise<number> {
    return JSON.parse(await this.lab.exec(this.node, this.inside('ip', '-json', 'link', 'show', 'eth0')))[0].mtu;
  }

  /** How many IP packets this pod has had to split or put together. */
  public async fragments(): Promise<number> {
    const [names, values] = (await this.lab.exec(this.node, this.inside('grep', '^Ip:', '/proc/net/snmp')))
      .split('\n')
      .map((line) => line.split(' '));
    return Number(values[names.indexOf('FragCreates')]) + Number(values[names.indexOf('ReasmReqds')]);
  }
}

/** Waits until every pod reaches every other. */
export async function awaitTraffic(pods: readonly Workload[], timeoutMs = 60_000): Promise<void> {
  const pairs = pods.flatMap((from, index) => pods.slice(index + 1).map((to) => [from, to]));
  await eventually(async () => (await Promise.all(pairs.map(([from, to]) => from.reaches(to.ip)))).every(Boolean), {
    timeoutMs,
  });
}

/** How many frames show the pods' payload. */
export function plaintextIn(packets: Packets): number {
  return packets.countContaining(Buffer.from(PAYLOAD, 'hex'));
}

/**
 * What the underlay carries while `body` runs and `from`, and its node too, keep sending the payload to `addresses`.
 */
export async function underlayDuring(
  lab: Lab,
  from: Workload,
  addresses: string[],
  body: () => Promise<unknown>,
): Promise<Packets> {
  const script =
    `exec 3<> <(:); for _ in {1..3000}; do for to; do ` +
    `printf '${PAYLOAD.replace(/../g, '\\x$&')}' >"/dev/udp/$to/9"; done; read -rt .05 -u 3; done`;
  const sender = ['bash', '-c', script, 'sender', ...addresses];
  const capture = await lab.capture('not port 6443 and not port 10250');
  const senders = [from.inside(...sender), sender].map((command) => lab.spawn(from.node, command));
  try {
    await sleep(300);
    await body();
    expect(senders.map(({ running }) => running)).toEqual([true, true]);
  } finally {
    await Promise.all(senders.map((each) => each.stop()));
  }
  return capture.stop();
}

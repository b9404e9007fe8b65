import { randomUUID } from 'crypto';
import { join } from 'path';
import { Capture } from './capture';
import { Cluster } from './cluster';
import { describeCluster, lastLines } from './diagnostics';
import { eventually, EventuallyOptions } from './eventually';
import { outputOf, Process, Result, run, RunOptions } from './process';
import { GUEST_KERNEL, KubernetesVersion } from './tools';
import { findArchives } from './upstream-images';

export type NodeName = `node${number}`;
export type Host = NodeName | 'control' | 'client' | 'switch';
export type Labels = Readonly<Record<string, string>>;

/** A program and its arguments, or a script for `sh -ec`. */
export type Command = readonly string[] | string;

/** The facts that a `ClusterNetwork` for the lab needs. */
export const LAB_NETWORK = {
  podCidr: '10.244.0.0/16',
  serviceCidr: '10.96.0.0/16',
  nodeCidr: '172.30.0.0/24',
  dnsIp: '10.96.0.10',
  apiServerHost: '172.30.0.1',
  apiServerPort: 6443,
} as const;

export interface LabOptions {
  /** @default 2 */
  readonly nodes?: number;
  /** @default '1.34' */
  readonly version?: KubernetesVersion;
  /** Adds a plain pod network. Without one, nodes are NotReady until the app under test supplies it. */
  readonly bridgeCni?: boolean;
  /** Runs each node under qemu with Debian's kernel, which has WireGuard and IPIP. Such nodes are many times slower. */
  readonly ownKernel?: boolean;
  readonly labels?: Readonly<Record<NodeName, Labels>>;
  /** Of the links between hosts. @default 1500 */
  readonly mtu?: number;
  /** @default LAB_NETWORK.podCidr */
  readonly podCidr?: string;
}

export interface CaptureOptions {
  /** @default 'switch', which sees the whole underlay */
  readonly host?: Host;
  /** @default 'br0' on the switch, else 'eth0' */
  readonly device?: string;
}

const argv = (command: Command) => (typeof command === 'string' ? ['sh', '-ec', command] : command);
const pairs = (labels: Labels) => Object.entries(labels).map(([key, value]) => `${key}=${value}`);

/** A multi-node Kubernetes in Linux namespaces; docs/testing.md describes it. */
export class Lab extends Cluster {
  /** The nodes that are running. */
  public nodes: NodeName[];
  private readonly background = new Map<Process, string>();

  constructor(private readonly options: LabOptions = {}) {
    super('lab', options.version ?? '1.34');
    this.nodes = Array.from({ length: options.nodes ?? 2 }, (_, i): NodeName => `node${i + 1}`);
  }

  public async up(): Promise<void> {
    const { podCidr = LAB_NETWORK.podCidr, mtu, labels = {}, bridgeCni, ownKernel } = this.options;
    await this.exclusively('up', [String(this.nodes.length)], {
      LAB_POD_CIDR: podCidr,
      LAB_KERNEL: ownKernel ? GUEST_KERNEL : '',
    });
    runningLabs.add(this);
    if (mtu) await this.setMtu(mtu);
    for (const [node, values] of Object.entries(labels)) await this.kubectl(['label', 'node', node, ...pairs(values)]);
    if (bridgeCni) await this.exclusively('cni');
  }

  public async down(): Promise<void> {
    runningLabs.delete(this);
    await super.down();
    await Promise.all([...this.background.keys()].map((child) => child.stop('SIGKILL')));
  }

  /** The address of a host's link to the switch. */
  public ip(host: Host): string {
    const fixed: Partial<Record<Host, number>> = { control: 1, client: 2, switch: 254 };
    return `172.30.0.${fixed[host] ?? 10 + Number(host.slice('node'.length))}`;
  }

  /** Joins one more node, which has its labels from the start, and all images so far. */
  public async addNode(labels: Labels = {}): Promise<NodeName> {
    const node = (await this.exclusively('add-node', pairs(labels))) as NodeName;
    this.nodes = [...this.nodes, node];
    return node;
  }

  /** Switches a node off and deletes its Node. */
  public async removeNode(node: NodeName): Promise<void> {
    await this.exclusively('remove-node', [node]);
    this.nodes = this.nodes.filter((other) => other !== node);
  }

  /** Reboots a node that has its own kernel, and returns once its kubelet has been started. */
  public async reboot(node: NodeName): Promise<void> {
    await this.exclusively('reboot', [node]);
  }

  public async stopApiServer(): Promise<void> {
    await this.exclusively('api', ['stop']);
  }

  public async startApiServer(): Promise<void> {
    await this.exclusively('api', ['start']);
  }

  /** Sets the MTU of every link to the switch. */
  public async setMtu(bytes: number): Promise<void> {
    await this.exclusively('mtu', [String(bytes)]);
  }

  /**
   * Gives every node an image of busybox, dash and `programs`: each a name on PATH, a file or a folder, with an
   * optional `=/path/in/image`. The first is the entrypoint. A bare image has no applet links or /etc/passwd, and only
   * root can write /tmp.
   */
  public async standInImage(
    reference: string,
    programs: readonly string[],
    options: { readonly bare?: boolean } = {},
  ): Promise<void> {
    await this.exclusively('image', [...(options.bare ? ['--bare'] : []), reference, ...programs]);
  }

  public async importArchives(archives: readonly string[]): Promise<void> {
    await this.exclusively('import', archives);
  }

  /** Gives every node these images from UPSTREAM_IMAGES. Throws if one is not there. */
  public async importUpstreamImages(references: readonly string[]): Promise<void> {
    await this.importArchives(await findArchives(references));
  }

  /** The trimmed output of a command on a host, which has to succeed. */
  public async exec(host: Host, command: Command, options?: RunOptions): Promise<string> {
    return outputOf([`on ${host}:`, ...argv(command)], await this.tryExec(host, command, options));
  }

  public async tryExec(host: Host, command: Command, options?: RunOptions): Promise<Result> {
    return this.attempt(this.command('exec', host, ...argv(command)), options);
  }

  /** Starts a command on a host. It ends with the lab at the latest. */
  public spawn(host: Host, command: Command, options?: Omit<RunOptions, 'timeoutMs'>): Process {
    const child = new Process(this.command('exec', host, ...argv(command)), this.withTools(options));
    this.background.set(child, `on ${host}: ${argv(command).join(' ')}`);
    return child;
  }

  /** Starts recording the packets that match a pcap filter. */
  public async capture(filter = '', options: CaptureOptions = {}): Promise<Capture> {
    const { host = 'switch', device = host === 'switch' ? 'br0' : 'eth0' } = options;
    return Capture.start(
      (command) => this.spawn(host, command),
      device,
      filter,
      join(this.dir, `${randomUUID()}.pcap`),
    );
  }

  /** Waits until exactly `count` pods match a label selector, all of them ready, and returns them. */
  public async readyPods(
    namespace: string,
    selector: string,
    count: number,
    options?: EventuallyOptions,
  ): Promise<any[]> {
    return eventually(
      async () => {
        const { items } = await this.get('pods', '--namespace', namespace, '--selector', selector);
        const pods: any[] = items.filter((pod: any) => !pod.metadata.deletionTimestamp);
        const ready = pods.filter((pod) =>
          pod.status.conditions?.some((c: any) => c.type === 'Ready' && c.status === 'True'),
        );
        if (pods.length === count && ready.length === count) return ready;
        throw new Error(
          `wanted ${count} ready pods with ${selector} in ${namespace}, but ${ready.length} of ${pods.length} are`,
        );
      },
      { timeoutMs: 120_000, ...options },
    );
  }

  /** Printed by itself when a test or hook fails. */
  public async diagnostics(): Promise<string> {
    const processes = [...this.background]
      .slice(-5)
      .map(([child, title]) => `--- ${title}\n${lastLines(child.output)}`);
    const kubelets = await run(
      ['sh', '-c', 'for log in hosts/node*/log/kubelet.log; do grep -H ^E "$log" | tail -n 5; done'],
      { cwd: this.dir },
    );
    return [await describeCluster(this), `--- kubelets' last errors\n${kubelets}`, ...processes].join('\n');
  }

  protected async asAdmin(command: readonly string[], options: RunOptions = {}): Promise<Result> {
    const env = {
      KUBECONFIG: join(this.dir, 'api/kubeconfig'),
      KUBECACHEDIR: join(this.dir, 'api/cache'),
      ...options.env,
    };
    return this.tryExec('control', command, { ...options, env });
  }
}

/** A lab that is up for the tests of the enclosing file or `describe`. */
export function useLab(options?: LabOptions): Lab {
  const lab = new Lab(options);
  beforeAll(() => lab.up());
  afterAll(() => lab.down());
  return lab;
}

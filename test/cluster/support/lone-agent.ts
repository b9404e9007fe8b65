import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { Testing } from 'cdk8s';
import { ClusterNetwork, WireGuardMesh, WireGuardMeshProps } from '../../../src';
import { eventually } from '../../lab/eventually';
import { Process, run } from '../../lab/process';

/** Room for 8,192 nodes. */
const POD_CIDR = '10.128.0.0/11';
const TOOLS = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

/**
 * What the container's runtime would do. The namespaces hold no link but `lo`, so nothing can leave them.
 * This is their process 1, so all in them ends when the run's folder is swept.
 */
const ENTER_POD = `
  mount -t sysfs sysfs /sys; mount -t tmpfs tmpfs /run; mount -t tmpfs tmpfs /var/lib
  mkdir -p /run/mesh /run/secrets/kubernetes.io/serviceaccount /var/lib/mesh
  mount --bind "$CURL_HOME/run" /run/mesh
  mount --bind "$CURL_HOME/state" /var/lib/mesh
  mount --bind "$CURL_HOME/account" /run/secrets/kubernetes.io/serviceaccount
  ip link set lo up
  echo entered
  while [ -d "$CURL_HOME" ]; do sleep 1; done`;

/** How an agent reaches an API server from its own network namespace. */
export interface ApiAccess {
  /** A Unix socket that speaks TLS as 127.0.0.1. */
  readonly socket: string;
  readonly ca: string;
  readonly token: string;
}

/** The objects of a mesh that has room for 5,000 nodes. */
export function meshObjects(props: Partial<WireGuardMeshProps> = {}): any[] {
  const chart = Testing.chart();
  const network = new ClusterNetwork(chart, 'cluster', {
    podCidrs: [POD_CIDR],
    serviceCidrs: ['10.96.0.0/16'],
    kubernetesVersion: '1.34',
    mtu: 1500,
  });
  new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/18', userspace: true, ...props });
  return Testing.synth(chart);
}

/** One node's mesh pod, with the scripts and variables of the YAML, in namespaces of its own and with no kubelet. */
export class LoneAgent {
  public readonly dir: string;
  public agent?: Process;
  public sidecar?: Process;
  private readonly env: NodeJS.ProcessEnv;
  private readonly processes: Process[] = [];
  private namespaces?: string[];

  constructor(parent: string, node: string, api: ApiAccess, props: Partial<WireGuardMeshProps> = {}) {
    this.dir = mkdtempSync(join(parent, 'agent-'));
    const objects = meshObjects(props);
    for (const folder of ['run', 'state', 'account', 'scripts', 'bin']) mkdirSync(join(this.dir, folder));
    const scripts: Record<string, string> = objects.find(({ kind }) => kind === 'ConfigMap').data;
    for (const [name, text] of Object.entries(scripts)) this.write(`scripts/${name}`, text);
    this.write('account/ca.crt', api.ca);
    this.write('account/token', api.token);
    this.write('.curlrc', `unix-socket = "${api.socket}"\n`);
    const [{ env }] = objects.find(({ kind }) => kind === 'DaemonSet').spec.template.spec.containers;
    this.env = {
      ...Object.fromEntries(env.map(({ name, value }: any) => [name, value])),
      PATH: `${join(this.dir, 'bin')}:${TOOLS.PATH}`,
      NODE_NAME: node,
      GUARD_RULES: join(this.dir, 'scripts/guards.nft'),
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: '443',
      CURL_HOME: this.dir,
    };
  }

  public write(path: string, text: string): void {
    writeFileSync(join(this.dir, path), text);
  }

  /** Gives the pod a script in place of one of its programs. */
  public replaceProgram(name: string, script: string): void {
    writeFileSync(join(this.dir, 'bin', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }

  public read(path: string): string {
    return readFileSync(join(this.dir, path), 'utf8');
  }

  /** Makes the node's namespaces, in which nothing runs yet. */
  public async boot(): Promise<void> {
    const unshare = ['unshare', '--net', '--mount', '--pid', '--fork', 'sh', '-ec', ENTER_POD];
    const holder = new Process(withPid(unshare), { env: this.env });
    this.processes.push(holder);
    const hasEntered = (): boolean => holder.stdout.includes('entered');
    await eventually(() => hasEntered() || !holder.running, { intervalMs: 20 });
    if (!hasEntered()) throw new Error(`could not make the namespaces: ${holder.stderr}`);
    const pid = pidOf(holder);
    this.namespaces = ['nsenter', `--target=${pid}`, '--net', '--mount', `--pid=/proc/${pid}/ns/pid_for_children`];
  }

  public async start(): Promise<void> {
    if (!this.namespaces) await this.boot();
    this.sidecar ??= this.spawn(['sh', join(this.dir, 'scripts/userspace.sh')]);
    this.agent = this.spawn(['bash', join(this.dir, 'scripts/agent.sh')]);
  }

  public get log(): string {
    return this.agent!.stderr;
  }

  public spawn(command: readonly string[]): Process {
    const child = new Process(withPid([...this.namespaces!, ...command]), { env: this.env });
    this.processes.push(child);
    return child;
  }

  /** The output of a script on the node. */
  public exec(script: string): Promise<string> {
    return run([...this.namespaces!, 'sh', '-ec', script], { env: TOOLS });
  }

  public async peers(): Promise<string[]> {
    return (await this.exec('wg show wg0 peers')).split('\n').filter(Boolean).sort();
  }

  public async down(): Promise<void> {
    await Promise.all(this.processes.splice(0).map((child) => child.stop('SIGKILL')));
  }
}

/** The command, made to print its process id first. */
export function withPid(command: readonly string[]): string[] {
  return ['sh', '-c', 'echo $$; exec "$@"', 'sh', ...command];
}

/** The id, on the machine, of a process that a `LoneAgent` started. */
export function pidOf(child: Process): number {
  return Number(child.stdout.split('\n')[0]);
}

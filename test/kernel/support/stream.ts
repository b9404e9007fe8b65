import { Workload } from '../../cluster/support/flannel';
import { eventually, Lab, Process } from '../../lab';

/** Five marked pings a second from one pod to another, for at most an hour. */
export class Stream {
  private readonly ping: Process;

  constructor(lab: Lab, from: Workload, address: string) {
    this.ping = lab.spawn(from.node, from.inside('busybox', 'ping', '-c18000', '-i0.2', '-pab', address));
  }

  /** The sequence numbers that have been answered. */
  private get answered(): number[] {
    return [...this.ping.stdout.matchAll(/seq=(\d+)/g)].map(([, sequence]) => Number(sequence));
  }

  /** Waits for `count` more answers. */
  public async flows(count: number, timeoutMs: number): Promise<void> {
    const before = this.answered.length;
    await eventually(() => this.answered.length >= before + count, { timeoutMs, intervalMs: 100 });
  }

  /** Counts the pings that go unanswered while `body` runs, and until the stream flows again. */
  public async lossDuring(body: () => Promise<unknown>): Promise<{ sent: number; lost: number }> {
    await this.flows(1, 60_000);
    const first = this.answered.at(-1)!;
    await body();
    await this.flows(5, 300_000);
    const since = new Set(this.answered.filter((sequence) => sequence > first));
    const sent = Math.max(...since) - first;
    return { sent, lost: sent - since.size };
  }

  public async stop(): Promise<void> {
    await this.ping.stop();
  }
}

/** Runs `body` while a TCP connection between two pods carries a line each second. Throws if the connection ends. */
export async function keepingConnection<T>(lab: Lab, from: Workload, to: Workload, body: () => Promise<T>): Promise<T> {
  const server = lab.spawn(to.node, to.inside('socat', 'TCP-LISTEN:7000,reuseaddr', 'PIPE'));
  await eventually(async () => (await lab.exec(to.node, to.inside('ss', '-Hltn'))).includes(':7000'));
  const script =
    'exec 3<>"/dev/tcp/$0/7000" 4<> <(:); ' +
    'for _ in {1..3600}; do echo >&3; read -ru 3 || exit; echo; read -rt 1 -u 4; done';
  const client = lab.spawn(from.node, from.inside('bash', '-c', script, to.ip));
  const awaitEcho = async () => {
    const before = client.stdout.length;
    await eventually(() => client.stdout.length > before, { timeoutMs: 120_000 });
  };
  try {
    await awaitEcho();
    const result = await body();
    await awaitEcho();
    return result;
  } finally {
    await Promise.all([client.stop(), server.stop()]);
  }
}

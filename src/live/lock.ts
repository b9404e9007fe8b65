import { readlinkSync } from 'fs';
import { hostname } from 'os';
import { setTimeout as sleep } from 'timers/promises';
import { INVENTORY_NAMESPACE } from './inventory';
import { Kubectl, KubectlError } from './kubectl';
import { KubeObject } from './objects';

const LEASE: KubeObject = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  metadata: { name: 'cdk8s-netfabric', namespace: INVENTORY_NAMESPACE },
};
const DURATION_SECONDS = 60;
const RENEW_MS = 10_000;
const POLL_MS = 1000;

/** One Lease for the whole cluster, because the policies and settings of different apps bear on each other. */
export class Lock {
  /** Waits for another holder to finish, or to be gone. */
  public static async acquire(kubectl: Kubectl, limitMs: number, report: (line: string) => void): Promise<Lock> {
    const deadline = performance.now() + limitMs;
    // The holder's clock may differ from ours, so expiry is measured here, from when a renewal was seen.
    let seen = { version: '', at: 0, holder: '' };
    for (;;) {
      const [lease] = await kubectl.reread([LEASE]);
      const holder: string = lease?.spec?.holderIdentity ?? '';
      if (holder !== '' && lease.metadata.resourceVersion !== seen.version) {
        if (holder !== seen.holder && !hasEnded(holder)) report(`Waiting for another apply, by ${holder}`);
        seen = { version: lease.metadata.resourceVersion, at: performance.now(), holder };
      }
      const durationMs = (lease?.spec?.leaseDurationSeconds ?? DURATION_SECONDS) * 1000;
      if (holder === '' || hasEnded(holder) || performance.now() - seen.at > durationMs) {
        const taken = await writeLease(kubectl, lease, identity()).catch(unlessConflict);
        if (taken) return new Lock(kubectl, taken, seen.holder !== '');
      }
      if (performance.now() > deadline) {
        throw new Error(`another apply, by ${holder}, is still running; run this again when it has ended`);
      }
      await sleep(POLL_MS);
    }
  }

  private readonly timer: NodeJS.Timeout;
  private renewal: Promise<void> = Promise.resolve();
  private renewedAt = Date.now();

  private constructor(
    private readonly kubectl: Kubectl,
    private lease: KubeObject,
    /** Whether another apply held the lock first, and so may have changed the cluster. */
    public readonly hasWaited: boolean,
  ) {
    // `confirm` reports a renewal that fails.
    this.timer = setInterval(() => void this.renew().catch(() => undefined), RENEW_MS).unref();
  }

  /** Call before each write. Throws if another apply may have taken the lock, as after a suspended laptop. */
  public async confirm(): Promise<void> {
    if (Date.now() - this.renewedAt > 2 * RENEW_MS) await this.renew();
  }

  /** A lock that cannot be released expires. */
  public async release(): Promise<void> {
    clearInterval(this.timer);
    await this.renewal;
    await writeLease(this.kubectl, this.lease, undefined).catch(() => undefined);
  }

  private renew(): Promise<void> {
    const attempt = this.renewal.then(async () => {
      const startedAt = Date.now();
      const [current] = await this.kubectl.reread([LEASE]);
      if (current?.spec?.holderIdentity !== identity()) throw new Error('another apply has taken the lock');
      this.lease = await writeLease(this.kubectl, current, identity());
      this.renewedAt = startedAt;
    });
    this.renewal = attempt.catch(() => undefined);
    return attempt;
  }
}

/** Fails with a conflict unless the Lease is still `current`. */
async function writeLease(kubectl: Kubectl, current: KubeObject | undefined, holder?: string): Promise<KubeObject> {
  const metadata = { ...LEASE.metadata, resourceVersion: current?.metadata.resourceVersion };
  // A MicroTime has six decimals.
  const renewTime = new Date().toISOString().replace('Z', '000Z');
  const spec = { holderIdentity: holder, leaseDurationSeconds: DURATION_SECONDS, renewTime };
  const [written] = await kubectl.write(
    [current ? 'replace' : 'create', '--validate=false'],
    [{ ...LEASE, metadata, spec }],
  );
  return written;
}

function unlessConflict(error: unknown): undefined {
  if (error instanceof KubectlError && error.isConflict) return undefined;
  throw error;
}

function identity(): string {
  return `${processSpace()} process ${process.pid}`;
}

/** Names the processes that this one can see. Containers may share a host name, and yet not their process ids. */
function processSpace(): string {
  return process.platform === 'linux' ? `${hostname()} ${readlinkSync('/proc/self/ns/pid')}` : hostname();
}

/** Whether the holder was a process on this machine that no longer runs, so that there is no need to wait. */
function hasEnded(holder: string): boolean {
  const [, space, pid] = /^(.*) process (\d+)$/.exec(holder) ?? [];
  if (space !== processSpace()) return false;
  try {
    // Signal 0 only asks whether the process exists.
    process.kill(Number(pid), 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

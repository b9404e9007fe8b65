import { codedError } from './client';
import { KubeApi, Projection } from './kube-api';
import { JobSettings, Settings } from './protocol';

/** The code of a request that the Job's time limit has ended. */
export const OUT_OF_TIME = 'OUT_OF_TIME';

/** For a Job that tries only once. */
const SINGLE_ATTEMPT_MS = 300_000;
/** Less than this many probe timeouts would not let one attempt tell a silent agent from a slow one. */
const LEAST_PROBE_TIMEOUTS = 10;

/** Moments on the clock of `performance.now()`, in their order. */
export interface Deadlines {
  /** No attempt starts after this. */
  readonly retries: number;
  /** No agent is waited for after this. The rest of the time is for asking the API why agents are silent. */
  readonly agents: number;
  /** No request to the API is waited for after this. The rest of the time is for the verdict. */
  readonly api: number;
}

export function deadlinesOf({ probeTimeoutMs }: Settings, { timeoutMs }: JobSettings): Deadlines {
  const start = performance.now();
  const limitMs = Math.max(timeoutMs || SINGLE_ATTEMPT_MS, LEAST_PROBE_TIMEOUTS * probeTimeoutMs);
  const api = start + limitMs - Math.min(0.05 * limitMs, 10_000);
  const agents = api - Math.min(0.1 * limitMs, 30_000);
  return { retries: Math.min(start + timeoutMs, agents), agents, api };
}

/** Fails every request that is still open at the deadline, and every later one. */
export function withDeadline(api: KubeApi, deadline: number): KubeApi {
  return <T>(path: string, as?: Projection): Promise<T> =>
    new Promise((resolve, reject) => {
      const expire = (): void => reject(codedError(OUT_OF_TIME, `time ran out while reading ${path.split('?')[0]}`));
      const leftMs = deadline - performance.now();
      if (leftMs <= 0) return expire();
      const timer = setTimeout(expire, leftMs);
      api<T>(path, as)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
}

import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, HttpError } from './client';
import { KubeApi, Projection } from './kube-api';

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 30_000;

export function isThrottled(error: unknown): boolean {
  return codeOf(error) === 'HTTP 429';
}

/** How long to wait after this many refusals in a row. The random part keeps agents from returning together. */
function delayMs(refusals: number, { retryAfterMs = 0 }: HttpError): number {
  const doubled = Math.min(FIRST_DELAY_MS * 2 ** (refusals - 1), LONGEST_DELAY_MS);
  return Math.max(doubled, retryAfterMs) * (1 + Math.random() / 2);
}

/**
 * Repeats a request that got a 429 or a `Retry-After`. No other request is sent during the wait either.
 *
 * @param patienceMs how long a request that starts now may wait; past that it fails with the server's refusal
 */
export function withBackOff(api: KubeApi, patienceMs: () => number): KubeApi {
  let refusals = 0;
  let hold: { readonly until: number; readonly error: unknown } | undefined;
  return async <T>(path: string, as?: Projection): Promise<T> => {
    const giveUpAt = performance.now() + patienceMs();
    for (;;) {
      while (hold && hold.until > performance.now()) {
        if (hold.until > giveUpAt) throw hold.error;
        await sleep(hold.until - performance.now());
      }
      try {
        const answer = await api<T>(path, as);
        refusals = 0;
        return answer;
      } catch (error) {
        if (!isThrottled(error) && (error as HttpError).retryAfterMs === undefined) throw error;
        const until = performance.now() + delayMs(++refusals, error as HttpError);
        hold = { until: Math.max(until, hold?.until ?? 0), error };
      }
    }
  };
}

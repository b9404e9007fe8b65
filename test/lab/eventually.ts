import { setTimeout as sleep } from 'timers/promises';

export interface EventuallyOptions {
  /** @default 60000 */
  readonly timeoutMs?: number;
  /** @default 500 */
  readonly intervalMs?: number;
}

/**
 * Calls `check` until it neither throws nor returns false, and returns its value.
 * Past the deadline, throws its last error.
 */
export async function eventually<T>(check: () => T | Promise<T>, options: EventuallyOptions = {}): Promise<T> {
  const { timeoutMs = 60_000, intervalMs = 500 } = options;
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    try {
      const value = await check();
      if (value === false) throw new Error(`still false after ${timeoutMs} ms: ${check}`);
      return value;
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
    await sleep(intervalMs);
  }
}

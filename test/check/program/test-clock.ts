const realSetInterval = setInterval;
const realClearInterval = clearInterval;

/** An exchange on loopback takes about ten turns, and a probe's timeout of a second takes 500. */
const MS_PER_TURN = 2;

/** `node:timers/promises`, which jest's fake timers do not reach. A test file passes this to `jest.mock`. */
export const timersOnGlobalClock = {
  setTimeout: (ms: number, value?: unknown, { signal }: { signal?: AbortSignal } = {}): Promise<unknown> =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const timer = setTimeout(resolve, Math.ceil(ms), value);
      signal?.addEventListener('abort', () => {
        clearTimeout(timer);
        reject(signal.reason);
      });
    }),
};

/** Stops the clock, which the test then moves with `jest.advanceTimersByTimeAsync` or the like. */
export function useStoppedClock(): void {
  // Only a hang gets this far.
  jest.setTimeout(600_000);
  beforeEach(() => void jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask', 'setImmediate'] }));
  afterEach(() => void jest.useRealTimers());
}

/**
 * Makes the clock count turns of the event loop, in each of which sockets are served. A busy machine then slows the
 * clock down with the work, so no timeout passes for lack of CPU.
 */
export function useTurnClock(): void {
  let ticker: NodeJS.Timeout;
  beforeEach(() => {
    ticker = realSetInterval(() => jest.advanceTimersByTime(MS_PER_TURN), 1);
  });
  afterEach(() => realClearInterval(ticker));
  useStoppedClock();
}

import { setTimeout as sleep } from 'node:timers/promises';
import { isThrottled, withBackOff } from './back-off';
import { codeOf } from './client';
import { Directory } from './directory';
import { KubeApi } from './kube-api';
import { apiFailure } from './probes';
import { freshRoundWaitMs, JobSettings, Settings } from './protocol';
import { JobContext, survey, Survey } from './survey';
import { describeResult, formatVerdict } from './table';
import { deadlinesOf, OUT_OF_TIME, withDeadline } from './time-limit';
import { Verdict, verdictOf } from './verdict';

export interface JobInput {
  readonly settings: Settings;
  readonly job: JobSettings;
  readonly api: KubeApi;
}

interface Attempt extends Survey {
  readonly durationMs: number;
}

/** Surveys the cluster until no check fails or time is up, since a network that was just applied needs a while. */
export async function runJob(input: JobInput, log: (line: string) => void): Promise<Verdict> {
  const { settings } = input;
  const context = contextOf(input);
  let reported: Attempt | undefined;
  let logged = '';
  for (let attempts = 1; ; attempts++) {
    const latest = await attempt(context);
    if (!reported || supersedes(latest, reported, settings)) reported = latest;
    const verdict = verdictOf(reported, settings, attempts);
    const pauseMs = (Math.min(attempts, 5) * settings.probeTimeoutMs) / 2;
    if (verdict.ok || performance.now() + pauseMs >= context.deadlines.retries) {
      // The table comes last, where a reader and the pod's termination message find it.
      log(`${JSON.stringify(verdict)}\n\n${formatVerdict(verdict)}`);
      return verdict;
    }
    const waitingFor = describeResult(verdict.failures[0]);
    if (waitingFor !== logged) log(`attempt ${attempts}: ${waitingFor}`);
    logged = waitingFor;
    await sleep(pauseMs);
  }
}

function contextOf({ settings, job, api: bareApi }: JobInput): JobContext {
  const deadlines = deadlinesOf(settings, job);
  const api = withBackOff(withDeadline(bareApi, deadlines.api), () => deadlines.api - performance.now());
  return { settings, job, api, deadlines, directory: new Directory(api, settings) };
}

async function attempt(context: JobContext): Promise<Attempt> {
  const start = performance.now();
  const found = await survey(context).catch((error): Survey => ({
    nodes: 0,
    results: [{ check: 'agents', ...apiFailure(error) }],
    // The back-off gives up only when its next wait would pass the deadline.
    cutShort: codeOf(error) === OUT_OF_TIME || isThrottled(error),
  }));
  return { ...found, durationMs: performance.now() - start };
}

/** An attempt that the deadline ended has seen less than the one before it, unless it had much longer. */
function supersedes(latest: Attempt, earlier: Attempt, settings: Settings): boolean {
  return !latest.cutShort || latest.durationMs > earlier.durationMs + 2 * freshRoundWaitMs(settings);
}

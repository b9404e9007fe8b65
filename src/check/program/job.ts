import { setTimeout as sleep } from 'node:timers/promises';
import { apiFailure } from './probes';
import { JobContext, survey, Survey } from './survey';
import { describeResult, formatVerdict } from './table';
import { Verdict, verdictOf } from './verdict';

/** Surveys the cluster until no check fails or time is up, since a network that was just applied needs a while. */
export async function runJob(context: JobContext, log: (line: string) => void): Promise<Verdict> {
  const { settings, job } = context;
  const deadline = performance.now() + job.timeoutMs;
  let logged = '';
  for (let attempt = 1; ; attempt++) {
    const found = await survey(context).catch((error): Survey => ({
      nodes: 0,
      results: [{ check: 'agents', ...apiFailure(error) }],
    }));
    const verdict = verdictOf(found, settings, attempt);
    const pauseMs = (Math.min(attempt, 5) * settings.probeTimeoutMs) / 2;
    if (verdict.ok || performance.now() + pauseMs >= deadline) {
      // The table comes last, where a reader and the pod's termination message find it.
      log(`${JSON.stringify(verdict)}\n\n${formatVerdict(verdict)}`);
      return verdict;
    }
    const waitingFor = describeResult(verdict.failures[0]);
    if (waitingFor !== logged) log(`attempt ${attempt}: ${waitingFor}`);
    logged = waitingFor;
    await sleep(pauseMs);
  }
}

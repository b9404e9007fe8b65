import { isDeepStrictEqual } from 'util';
import { optionOf } from './arguments';
import { Arguments, Command, REFUSED, Result, Terminal } from './command';
import { connect, LIVE_OPTIONS } from './live-options';
import { planText } from './plan-output';
import { applyPlan, needsApply } from '../live/apply';
import { readInventories } from '../live/inventory';
import { Lock } from '../live/lock';
import { keyOf } from '../live/objects';
import { isRefused, makePlan, Plan } from '../live/plan';
import { duration, secondsOf } from '../values/duration';
import { terminalText } from '../views/reachability/tables';

const DEFAULT_TIMEOUT = '10m';

export const APPLY: Command = {
  name: 'apply',
  usage: 'PATH... --name NAME [OPTIONS]',
  summary: 'Shows the plan, asks, and then changes a live cluster in a safe order.',
  options: {
    ...LIVE_OPTIONS,
    'yes': { short: 'y', help: 'Do not ask' },
    'timeout': {
      value: 'DURATION',
      help: `How long to wait for a rollout that does not advance, or for another apply; by default ${DEFAULT_TIMEOUT}`,
    },
    'no-wait': { help: 'Do not wait for pods to start or end' },
  },
  statuses: `0 applied; ${REFUSED} refused or not confirmed, with nothing changed`,
  details: ['An apply that fails on its way also exits with 2. Run it again to finish.'],
  examples: ['cdk8s-netfabric apply dist --name network', 'cdk8s-netfabric apply dist --name network --yes'],
  run,
};

function unchanged(reason: string): Result {
  return { status: REFUSED, output: `Nothing was changed: ${reason}.` };
}

async function run(args: Arguments, terminal: Terminal): Promise<Result> {
  const limitMs = secondsOf(optionOf(args, 'timeout', duration) ?? DEFAULT_TIMEOUT) * 1000;
  const asks = args.options.yes === undefined;
  const report = (line: string): void => terminal.print(terminalText(line));
  const { kubectl, request } = await connect(args);

  let plan = await makePlan(kubectl, request);
  terminal.print(`${planText(plan)}\n`);
  if (isRefused(plan)) return unchanged('the plan is refused');
  if (!needsApply(plan)) return { status: 0, output: 'Nothing to do.' };
  if (asks) {
    if (!terminal.ask) return unchanged('there is no terminal to ask on; give --yes');
    const answer = await terminal.ask(`Apply this to ${terminalText(plan.context)}? Type yes: `);
    if (answer.trim().toLowerCase() !== 'yes') return unchanged('the answer was not yes');
  }

  const lock = await Lock.acquire(kubectl, limitMs, report);
  try {
    // The cluster may have moved on while a person read the plan, or while another apply had the lock.
    if (asks || lock.hasWaited || !isDeepStrictEqual(await readInventories(kubectl), plan.inventories)) {
      const shown = plan;
      plan = await makePlan(kubectl, request);
      if (asks && !hasSameEffect(plan, shown)) {
        return unchanged('the cluster has changed since the plan; run this again');
      }
      if (!hasSameEffect(plan, shown)) terminal.print(`The cluster has changed meanwhile.\n\n${planText(plan)}\n`);
      if (isRefused(plan)) return unchanged('the plan is refused');
    }
    const waitsForPods = args.options['no-wait'] === undefined;
    await applyPlan(plan, { kubectl, lock, limitMs, report, waitsForPods }).catch((error: Error) => {
      error.message += '. The apply is unfinished: remove the cause, and run it again';
      throw error;
    });
    return { status: 0, output: 'Applied.' };
  } finally {
    await lock.release();
  }
}

/** Pods come and go all the time, so only what happens to objects is compared. */
function hasSameEffect(a: Plan, b: Plan): boolean {
  const effectOf = ({ writes, removed }: Plan): unknown => [
    writes.map(({ live, fields }) => [live === undefined, fields]),
    removed.map(keyOf),
  ];
  return isDeepStrictEqual(effectOf(a), effectOf(b));
}

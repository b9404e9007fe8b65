import { Arguments, Command, REFUSED, Result } from './command';
import { connect, LIVE_OPTIONS } from './live-options';
import { formatOf, outputOption } from './output';
import { planJson, planMarkdown, planText } from './plan-output';
import { hasChanges, isRefused, makePlan } from '../live/plan';

const VIEWS = { table: planText, json: planJson, markdown: planMarkdown };
const FORMATS = ['table', 'json', 'markdown'] as const;

export const PLAN: Command = {
  name: 'plan',
  usage: 'PATH... --name NAME [OPTIONS]',
  summary: 'Says what apply would do to a live cluster, and changes nothing.',
  options: { ...LIVE_OPTIONS, ...outputOption(FORMATS) },
  statuses: `0 no change; 1 changes; ${REFUSED} apply would refuse`,
  examples: [
    'cdk8s-netfabric plan dist --name network',
    'cdk8s-netfabric plan dist/frankfurt --name network --context frankfurt --output markdown',
  ],
  run,
};

async function run(args: Arguments): Promise<Result> {
  const view = VIEWS[formatOf(args, FORMATS)];
  const { kubectl, request } = await connect(args);
  const plan = await makePlan(kubectl, request);
  return { status: isRefused(plan) ? REFUSED : Number(hasChanges(plan)), output: view(plan) };
}

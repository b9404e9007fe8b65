import { requiredOptionOf } from './arguments';
import { analyzerOf, CLUSTER_OPTIONS } from './cluster-input';
import { Arguments, Command, Result } from './command';
import { caveatsJson, caveatsOf, formatOf, jsonOutput, outputOption } from './output';
import { peer, PEER_HELP, PORT_HELP, traffic } from './question';
import { check, explain } from '../analysis/check';
import { Question } from '../analysis/engine/evaluate';
import { answerJson } from '../views/reachability/json';
import { terminalText } from '../views/reachability/tables';

const FORMATS = ['table', 'json'] as const;
const STATUSES = { allowed: 0, denied: 1, depends: 3 } as const;

export const REACH: Command = {
  name: 'reach',
  usage: 'PATH... --from PEER --to PEER --port PORT [OPTIONS]',
  summary: 'Says whether one connection is allowed, and which rules decide it.',
  options: {
    from: { value: 'PEER', help: 'The client' },
    to: { value: 'PEER', help: 'The server' },
    port: { value: 'PORT', short: 'p', help: "The server's port" },
    ...outputOption(FORMATS),
    ...CLUSTER_OPTIONS,
  },
  details: [PEER_HELP, PORT_HELP],
  statuses: '0 allowed; 1 denied; 3 depends',
  examples: [
    'cdk8s-netfabric reach dist --from shop/api --to shop/db --port tcp/5432',
    'helm template shop ./chart | cdk8s-netfabric reach - --from 203.0.113.9 --to service:shop/web --port 443',
  ],
  run,
};

function run(args: Arguments): Result {
  const findSource = requiredOptionOf(args, 'from', peer);
  const findDestination = requiredOptionOf(args, 'to', peer);
  const asked = requiredOptionOf(args, 'port', traffic);
  const format = formatOf(args, FORMATS);
  const analyzer = analyzerOf(args);

  const source = findSource(analyzer);
  const destination = findDestination(analyzer) as Question['destination'];
  const answer = check(analyzer, { source, destination, traffic: asked });
  const status = STATUSES[answer.verdict];
  if (format === 'json') {
    return { status, output: jsonOutput({ ...answerJson(answer), ...caveatsJson(analyzer.cluster) }) };
  }
  return { status, output: explain(answer).map(terminalText).join('\n'), notes: caveatsOf(analyzer.cluster) };
}

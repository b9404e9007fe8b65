import { listOptionOf } from './arguments';
import { analyzerOf, CLUSTER_OPTIONS } from './cluster-input';
import { Arguments, Command, Result } from './command';
import { formatOf, jsonOutput, markdownOutput, outputOption } from './output';
import { Finding, FINDINGS } from '../analysis/finding';
import { allFindings } from '../analysis/findings';
import { describeObject } from '../model/cluster-model';
import { oneOf } from '../values/parse';
import { findingJson } from '../views/reachability/json';
import { findingTable, markdownTable, terminalText } from '../views/reachability/tables';
import { counted } from '../views/report/markdown';

const FORMATS = ['table', 'json', 'markdown'] as const;

export const LINT: Command = {
  name: 'lint',
  usage: 'PATH... [OPTIONS]',
  summary: 'Finds likely mistakes in the policies.',
  options: {
    skip: { value: 'ID', repeats: true, help: 'A finding to leave out' },
    ...outputOption(FORMATS),
    ...CLUSTER_OPTIONS,
  },
  details: [
    ['Findings:', ...Object.entries(FINDINGS).map(([id, meaning]) => `  ${id.padEnd(26)}  ${meaning}`)].join('\n'),
  ],
  statuses: '0 no findings; 1 some',
  examples: [
    'cdk8s-netfabric lint dist',
    'kubectl kustomize prod | cdk8s-netfabric lint - --skip workload-unprotected',
  ],
  run,
};

function run(args: Arguments): Result {
  const format = formatOf(args, FORMATS);
  const skipped = listOptionOf(args, 'skip', oneOf(Object.keys(FINDINGS))) ?? [];
  const analyzer = analyzerOf(args);
  const findings = allFindings(analyzer).filter(({ id }) => !skipped.includes(id));
  const status = findings.length > 0 ? 1 : 0;
  const summary = findings.length > 0 ? counted(findings.length, 'finding') : 'No findings';
  switch (format) {
    case 'json':
      return {
        status,
        output: jsonOutput({ findings: findings.map(findingJson), assumptions: analyzer.cluster.assumptions }),
      };
    case 'markdown':
      return {
        status,
        output: markdownOutput(summary, findings.length > 0 ? [markdownTable(findingTable(findings))] : [], []),
      };
    case 'table':
      return { status, output: [...findings.map(describeFinding), `${summary}.`].join('\n\n') };
  }
}

/** It starts with `file:line:`, which editors and terminals turn into a link. */
function describeFinding({ id, isHazard, origin, message }: Finding): string {
  const heading = `${origin.location}: ${isHazard ? 'hazard' : 'warning'} [${id}] ${describeObject(origin)}`;
  return `${terminalText(heading)}\n  ${terminalText(message)}`;
}

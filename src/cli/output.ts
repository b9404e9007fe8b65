import { optionOf } from './arguments';
import { Arguments, OptionSpec } from './command';
import { Cluster } from '../analysis/cluster';
import { describeOrigin } from '../analysis/policy';
import { unique } from '../values/lists';
import { oneOf } from '../values/parse';
import { findingJson } from '../views/reachability/json';
import { prose } from '../views/report/markdown';

/** The first format is the default. */
export function outputOption(formats: readonly string[]): Record<'output', OptionSpec> {
  return { output: { value: 'FORMAT', short: 'o', help: `${formats.join(', ')}; by default ${formats[0]}` } };
}

export function formatOf<const T extends string>(args: Arguments, formats: readonly T[]): T {
  return optionOf(args, 'output', oneOf(formats)) ?? formats[0];
}

/** JSON with one line for each item of a list, which a diff or grep can use and a large map keeps small. */
export function jsonOutput(fields: Readonly<Record<string, unknown>>): string {
  const print = (value: unknown): string => {
    if (!Array.isArray(value) || value.length === 0) return JSON.stringify(value);
    return `[\n${value.map((item) => `    ${JSON.stringify(item)}`).join(',\n')}\n  ]`;
  };
  const lines = Object.entries({ version: 1, ...fields }).map(([key, value]) => `  "${key}": ${print(value)}`);
  return `{\n${lines.join(',\n')}\n}`;
}

/** What every answer rests on, for the JSON output. */
export function caveatsJson({ assumptions, findings }: Cluster): object {
  return { assumptions, caveats: findings.map(findingJson) };
}

const MAX_CAVEATS = 10;

/** The objects that were not read, or not taken at their word. An answer is never shown without them. */
export function caveatsOf({ findings, datapath, assumptions }: Cluster): string[] {
  const lines = unique(findings.map(({ origin, message }) => `${describeOrigin(origin)} ${message}`));
  const others = lines.length - MAX_CAVEATS;
  return [
    ...(datapath.enforcer === 'none' ? assumptions : []),
    ...lines.slice(0, MAX_CAVEATS),
    ...(others > 0 ? [`${others} more like these, which lint lists`] : []),
  ];
}

export function markdownOutput(title: string, blocks: readonly string[], caveats: readonly string[]): string {
  return [`### ${title}`, ...blocks, ...caveats.map((caveat) => `> **Note:** ${prose(caveat)}`)].join('\n\n');
}

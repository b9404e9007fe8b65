import { MetricsKind } from '../model/claims';
import { unique } from '../values/lists';

/** The window of every rate. */
export const WINDOW = '5m';

const JOB_PREFIX = 'netfabric/';

/** Matches the series of every target of the network. */
export const ANY_JOB = `job=~"${JOB_PREFIX}.+"`;

/** The `job` label of the targets of one kind. */
export function jobName(kind: MetricsKind): string {
  return JOB_PREFIX + kind;
}

/** A selector of one metric of one kind of target. */
export function series(metric: string, kind: MetricsKind, ...matchers: string[]): string {
  return `${metric}{${[equals('job', jobName(kind)), ...matchers].join(', ')}}`;
}

export function equals(label: string, value: string): string {
  // PromQL's strings have JSON's escapes.
  return `${label}=${JSON.stringify(value)}`;
}

export function isOneOf(label: string, values: readonly string[]): string {
  return `${label}=~${alternatives(values)}`;
}

export function isNoneOf(label: string, values: readonly string[]): string {
  return `${label}!~${alternatives(values)}`;
}

function alternatives(values: readonly string[]): string {
  const patterns = unique(values).map((value) => value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return JSON.stringify(patterns.sort().join('|'));
}

/** Text for an alert's label or annotation, which Prometheus would otherwise expand as a template. */
export function templateText(text: string): string {
  return text.replace(/\{\{+/g, (braces) => `{{ "${braces}" }}`);
}

/** Prometheus evaluates `or` as a tree, whose depth this limits. */
const MAX_OPERANDS = 20;

/** Joins queries with `or` into as few as keep that limit. */
export function unions(queries: readonly string[]): string[] {
  const joined: string[] = [];
  for (let start = 0; start < queries.length; start += MAX_OPERANDS) {
    joined.push(queries.slice(start, start + MAX_OPERANDS).join('\nor '));
  }
  return joined;
}

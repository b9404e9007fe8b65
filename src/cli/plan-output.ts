import { jsonOutput } from './output';
import { opensTraffic } from '../analysis/map/diff';
import { FieldChange } from '../live/field-changes';
import { ALLOWABLE, Notice, RefusalId } from '../live/notices';
import { KubeObject, refOf, titleOf } from '../live/objects';
import { hasChanges, isRefused, Plan } from '../live/plan';
import { changesCluster } from '../live/writes';
import { someOf } from '../values/lists';
import { shorten } from '../values/prop-path';
import { changeJson, peersJson } from '../views/reachability/json';
import { changeTable, markdownTable, Table, terminalText, textTable } from '../views/reachability/tables';
import { counted, prose } from '../views/report/markdown';

const MAX_VALUE_LENGTH = 100;
const MAX_CHANGED_LINES = 10;
const MAX_CONNECTIONS = 50;
/** Three such tables fit in one comment on a pull request. */
const MAX_MARKDOWN_TABLE_LENGTH = 15_000;

interface ObjectChange {
  readonly action: 'create' | 'change' | 'remove';
  readonly object: KubeObject;
  readonly fields: readonly FieldChange[];
}

function objectChanges({ writes, removed }: Plan): ObjectChange[] {
  const written = writes.filter(changesCluster);
  return [
    ...written.map(({ desired, live, fields }): ObjectChange => ({
      action: live ? 'change' : 'create',
      object: desired,
      fields,
    })),
    ...removed.map((object): ObjectChange => ({ action: 'remove', object, fields: [] })),
  ];
}

function headingOf({ name, context, kubernetesVersion }: Plan): string {
  return `Plan for ${name} on ${context} (Kubernetes ${kubernetesVersion})`;
}

function summaryOf(plan: Plan): string {
  const changes = objectChanges(plan);
  const count = (action: string): number => changes.filter((change) => change.action === action).length;
  const opened = plan.connections.filter(opensTraffic).length;
  const sentences = [
    changes.length > 0
      ? `${count('create')} to create, ${count('change')} to change, ${count('remove')} to remove.`
      : 'No object changes.',
    plan.connections.length > 0 &&
      `It opens ${counted(opened, 'connection')} and closes ${plan.connections.length - opened}.`,
    plan.adopted.length > 0 && `Apply adopts ${counted(plan.adopted.length, 'existing object')} into the inventory.`,
    plan.isResumed && 'The last apply has not finished; the next one finishes it.',
    isRefused(plan) && 'Apply refuses this plan.',
  ];
  return sentences.filter(Boolean).join(' ');
}

function describeFields({ object, fields }: ObjectChange): string[] {
  // Another source's CRD differs in each description of its schema.
  if (object.kind === 'CustomResourceDefinition' && fields.length > 3) return [counted(fields.length, 'field')];
  const show = (value: unknown): string => shorten(JSON.stringify(value), MAX_VALUE_LENGTH);
  return fields.flatMap(({ path, before, after }) => {
    const [removed, added] = [linesMissing(before, after), linesMissing(after, before)];
    if (removed.length + added.length > 0) {
      const describe = (sign: string, lines: readonly string[]): string[] => [
        ...lines.slice(0, MAX_CHANGED_LINES).map((line) => `${sign} ${path}: ${show(line)}`),
        ...(lines.length > MAX_CHANGED_LINES ? [`${sign} ${path}: and ${lines.length - MAX_CHANGED_LINES} more`] : []),
      ];
      return [...describe('-', removed), ...describe('+', added)];
    }
    if (before === undefined) return `+ ${path}: ${show(after)}`;
    return after === undefined ? `- ${path}: ${show(before)}` : `~ ${path}: ${show(before)} -> ${show(after)}`;
  });
}

/** The lines of one file that another lacks. Shortening a whole file would cut out what has changed. */
function linesMissing(text: unknown, other: unknown): string[] {
  if (typeof text !== 'string' || typeof other !== 'string' || !`${text}${other}`.includes('\n')) return [];
  const otherLines = new Set(other.split('\n'));
  return text.split('\n').filter((line) => !otherLines.has(line));
}

function describeNotice({ id, isRefusal, message }: Notice): string {
  const override = isRefusal && ALLOWABLE.includes(id as RefusalId) ? `. To go ahead anyway: --allow ${id}` : '';
  return `${isRefusal ? 'Refused' : 'Warning'} [${id}]: ${message}${override}`;
}

function restartTable({ restarts }: Plan): Table {
  return {
    columns: [{ heading: 'Restarts', isName: true }, { heading: 'Pods' }],
    rows: restarts.map(({ workload, pods }) => [titleOf(workload), someOf(pods) || 'none running']),
  };
}

export function planText(plan: Plan): string {
  const { connections, restarts, notices } = plan;
  const objectLines = objectChanges(plan).flatMap((change) => [
    `${change.action}  ${titleOf(change.object)}`,
    ...describeFields(change).map((line) => `          ${line}`),
  ]);
  const hidden = connections.length - MAX_CONNECTIONS;
  const blocks = [
    terminalText(headingOf(plan)),
    objectLines.map(terminalText).join('\n'),
    restarts.length > 0 && textTable(restartTable(plan)),
    connections.length > 0 && textTable(changeTable(connections.slice(0, MAX_CONNECTIONS))),
    hidden > 0 && `And ${hidden} more, which "plan --output json" lists.`,
    ...notices.map(describeNotice).map(terminalText),
    summaryOf(plan),
  ];
  return blocks.filter(Boolean).join('\n\n');
}

export function planMarkdown(plan: Plan): string {
  const objectTable: Table = {
    columns: [{ heading: 'Action' }, { heading: 'Object', isName: true }, { heading: 'Fields' }],
    rows: objectChanges(plan).map((change) => [
      change.action,
      titleOf(change.object),
      someOf(describeFields(change), 10),
    ]),
  };
  const tables = [objectTable, restartTable(plan), changeTable(plan.connections)].filter(({ rows }) => rows.length > 0);
  return [
    `### ${prose(headingOf(plan))}`,
    summaryOf(plan),
    ...plan.notices.map((notice) => `> ${prose(describeNotice(notice))}`),
    ...tables.map((table) => markdownTable(table, MAX_MARKDOWN_TABLE_LENGTH)),
  ].join('\n\n');
}

/** The shape that docs/plan-and-apply.md promises. Add fields, but rename and remove none. */
export function planJson(plan: Plan): string {
  const { name, context, connections } = plan;
  const noticesJson = (isRefusal: boolean): object[] =>
    plan.notices.filter((notice) => notice.isRefusal === isRefusal).map(({ id, message }) => ({ id, message }));
  return jsonOutput({
    name,
    context,
    hasChanges: hasChanges(plan),
    unfinished: plan.isResumed,
    objects: objectChanges(plan).map(({ action, object, fields }) => ({ action, object: refOf(object), fields })),
    adopted: plan.adopted.map(refOf),
    restarts: plan.restarts.map(({ workload, pods }) => ({ object: refOf(workload), pods })),
    connections: connections.map(changeJson),
    peers: peersJson(connections),
    refusals: noticesJson(true),
    warnings: noticesJson(false),
    steps: plan.steps.map(({ verb, objects }) => ({ verb, objects: objects.map(refOf) })),
  });
}

import { Finding } from '../../analysis/finding';
import { Connection } from '../../analysis/map/connections';
import { Change, opensTraffic } from '../../analysis/map/diff';
import { trafficText } from '../../analysis/sets/traffic';
import { describeObject } from '../../model/cluster-model';
import { code, prose, table } from '../report/markdown';

/** Rows of plain text, which each format escapes in its own way. */
export interface Table {
  readonly columns: readonly { readonly heading: string; readonly isName?: boolean }[];
  readonly rows: readonly (readonly string[])[];
}

const ENDS = [{ heading: 'From', isName: true }, { heading: 'To', isName: true }, { heading: 'Ports' }];

function dependsOn(unknowns: readonly string[]): string {
  return `depends on ${unknowns.join(', and on ')}`;
}

export function connectionTable(connections: readonly Connection[]): Table {
  return {
    columns: [...ENDS, { heading: 'Verdict' }],
    rows: connections.map(({ source, destination, traffic, verdict, unknowns }) => [
      source.name,
      destination.name,
      trafficText(traffic),
      verdict === 'depends' ? dependsOn(unknowns) : verdict,
    ]),
  };
}

export function changeWord(change: Change): string {
  const word = opensTraffic(change) ? 'open' : 'close';
  return change.after === 'depends' ? `may ${word}` : `${word}s`;
}

export function changeTable(changes: readonly Change[]): Table {
  const note = ({ before, after, unknowns }: Change): string => {
    if (after === 'depends') return dependsOn(unknowns);
    return before === 'depends' ? 'no longer depends on an unknown' : '';
  };
  const hasNotes = changes.some((change) => note(change) !== '');
  return {
    columns: [{ heading: 'Change' }, ...ENDS, ...(hasNotes ? [{ heading: 'Note' }] : [])],
    rows: changes.map((change) => [
      changeWord(change),
      change.source.name,
      change.destination.name,
      trafficText(change.traffic),
      ...(hasNotes ? [note(change)] : []),
    ]),
  };
}

export function findingTable(findings: readonly Finding[]): Table {
  return {
    columns: [
      { heading: 'Finding' },
      { heading: 'Object', isName: true },
      { heading: 'Where', isName: true },
      { heading: 'Problem' },
    ],
    rows: findings.map(({ id, isHazard, origin, message }) => [
      isHazard ? `${id} (hazard)` : id,
      describeObject(origin),
      origin.location,
      message,
    ]),
  };
}

/** Keeps a name from moving the cursor, colouring the terminal or starting a line of its own. */
export function terminalText(text: string): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escape);
}

/** A cell that is longer than this pushes only its own row aside. */
const MAX_COLUMN_WIDTH = 60;

export function textTable({ columns, rows }: Table): string {
  const lines = [columns.map(({ heading }) => heading.toUpperCase()), ...rows.map((row) => row.map(terminalText))];
  const widthOf = (index: number): number => lines.reduce((width, cells) => Math.max(width, cells[index].length), 0);
  const widths = columns.map((_, index) => Math.min(widthOf(index), MAX_COLUMN_WIDTH));
  const pad = (cell: string, index: number): string => (index < columns.length - 1 ? cell.padEnd(widths[index]) : cell);
  return lines.map((cells) => cells.map(pad).join('  ').trimEnd()).join('\n');
}

/** GitHub refuses a comment of more than 65,536 characters. */
const MAX_MARKDOWN_LENGTH = 50_000;

/** Rows beyond the length of a comment on a pull request are counted, and not shown. */
export function markdownTable({ columns, rows }: Table, maxLength: number = MAX_MARKDOWN_LENGTH): string {
  const shown: string[][] = [];
  let length = 0;
  for (const row of rows) {
    const cells = row.map((cell, index) => (columns[index].isName ? code(cell) : prose(cell)));
    length += cells.join(' | ').length + '|  |\n'.length;
    if (length > maxLength) break;
    shown.push(cells);
  }
  const headings = columns.map(({ heading }) => heading);
  const hidden = rows.length - shown.length;
  return (
    table(headings, shown) +
    (hidden > 0 ? `\n\nAnd ${hidden} more, which the command's table and JSON outputs list.` : '')
  );
}

import { Result } from './protocol';
import { Verdict } from './verdict';

/** For each check, so that one noisy check does not push the others out. */
const MAX_ROWS = 6;

function columns(rows: readonly (readonly string[])[]): string[] {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join('  ')
      .trimEnd(),
  );
}

function cellsOf({ check, from, network, to, family, detail, cause }: Result): string[] {
  const sender = from && network && !to ? `${from} (${network})` : (from ?? '-');
  return [family === 6 ? `${check} (IPv6)` : check, sender, to ?? '-', detail ?? '', cause ?? ''];
}

/** A failure on one line. */
export function describeResult(result: Result): string {
  const [check, from, to, detail, cause] = cellsOf(result);
  return `${check}${from === '-' ? '' : ` from ${from}`}${to === '-' ? '' : ` to ${to}`}: ${detail}; ${cause}`;
}

/** The node that every failure between nodes involves, if there is just one. */
function commonNode(failures: readonly Result[]): string | undefined {
  const pairs = failures.filter(({ to }) => to).map(({ from, to }) => [from, to]);
  const common = pairs[0]?.filter((node) => pairs.every((pair) => pair.includes(node)));
  return common?.length === 1 ? common[0] : undefined;
}

export function formatVerdict({ ok, nodes, pairs, checks, failures }: Verdict): string {
  const lines = columns([
    ['CHECK', 'RESULT', 'PASSED', 'FAILED', 'SKIPPED', 'WHY SKIPPED'],
    ...checks.map(({ check, status, passed, failed, skipped, skipReasons }) => [
      check,
      status === 'failed' ? 'FAILED' : status,
      String(passed),
      String(failed),
      String(skipped),
      skipReasons.join('; '),
    ]),
  ]);
  if (!ok) {
    const shown = checks.flatMap(({ check }) =>
      failures.filter((failure) => failure.check === check).slice(0, MAX_ROWS),
    );
    const hidden = checks.reduce((sum, { failed }) => sum + failed, 0) - shown.length;
    const suspect = commonNode(failures);
    lines.push('', ...columns([['CHECK', 'FROM', 'TO', 'PROBLEM', 'LIKELY CAUSE'], ...shown.map(cellsOf)]));
    if (hidden > 0) lines.push(`... and ${hidden} more; see the JSON above`);
    if (suspect) lines.push(`Every failure between nodes involves ${suspect}.`);
  }
  const counts = ['passed', 'failed', 'skipped'].map(
    (status) => `${checks.filter((check) => check.status === status).length} ${status}`,
  );
  return [
    ...lines,
    '',
    `${ok ? 'OK' : 'FAILED'}: checks: ${counts.join(', ')}; nodes: ${nodes}; ` +
      `pairs probed: ${pairs} of ${nodes * Math.max(0, nodes - 1)}`,
  ].join('\n');
}

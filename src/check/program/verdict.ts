import { Check, CHECKS, Outcome, Result, Settings } from './protocol';
import { Survey } from './survey';

/** Keeps the JSON within what a kubelet holds of a log. */
const MAX_FAILURES = 2000;
const MAX_REASONS = 3;

export interface CheckSummary {
  readonly check: Check;
  /** `passed` only if every probe ran and passed. */
  readonly status: Outcome['status'];
  readonly passed: number;
  readonly failed: number;
  readonly skipped: number;
  /** Why probes were skipped, or why there were none. */
  readonly skipReasons: readonly string[];
}

/** What the Job prints as JSON. */
export interface Verdict {
  /** No check failed. */
  readonly ok: boolean;
  readonly nodes: number;
  /** The ordered pairs of nodes that were probed. */
  readonly pairs: number;
  readonly attempts: number;
  readonly checks: readonly CheckSummary[];
  readonly failures: readonly Result[];
}

export function verdictOf({ nodes, results }: Survey, settings: Settings, attempts: number): Verdict {
  const checks = CHECKS.map((check): CheckSummary => {
    const own = results.filter((result) => result.check === check);
    const [passed, failed, skipped] = ['passed', 'failed', 'skipped'].map((status) =>
      own.filter((result) => result.status === status),
    );
    const reasons =
      own.length === 0 ? [whyNone(check, nodes, settings)] : [...new Set(skipped.map(({ detail }) => String(detail)))];
    const status = failed.length > 0 ? 'failed' : reasons.length > 0 ? 'skipped' : 'passed';
    return {
      check,
      status,
      passed: passed.length,
      failed: failed.length,
      skipped: skipped.length,
      skipReasons: reasons.slice(0, MAX_REASONS),
    };
  });
  const failures = results
    .filter(({ status }) => status === 'failed')
    .map((result) => ({ result, order: orderOf(result) }))
    .sort((a, b) => (a.order < b.order ? -1 : Number(a.order > b.order)))
    .map(({ result }) => result);
  const pairs = new Set(
    results.filter(({ to, status }) => to && status !== 'skipped').map(({ from, to }) => `${from} ${to}`),
  ).size;
  return { ok: failures.length === 0, nodes, pairs, attempts, checks, failures: failures.slice(0, MAX_FAILURES) };
}

/** What concerns the whole cluster comes before the nodes, of which only the first are shown. */
function orderOf({ check, from = '', to = '', network }: Result): string {
  return `${String(CHECKS.indexOf(check)).padStart(2)} ${from} ${to} ${network === 'pod' ? 0 : 1}`;
}

function whyNone(check: Check, nodes: number, { skip, keyFamilies, tunnels }: Settings): string {
  if (skip.includes(check)) return 'it is in skipChecks';
  if (check === 'rollout') return 'the app installs no other DaemonSet';
  if (check === 'wireguard-key' && keyFamilies.length === 0) return "the app does not ask for Calico's WireGuard";
  if (check === 'tunnel' && tunnels.length === 0) {
    return "the app asks for no mesh, nor for Flannel's wireguard backend";
  }
  return nodes === 1 && ['pod-to-pod', 'pod-to-host', 'host-to-pod', 'full-size', 'tunnel'].includes(check)
    ? 'there is only one node'
    : 'no agent reported it';
}

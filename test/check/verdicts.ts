import { Verdict } from '../../src/check/program/verdict';

/** Each failure as `pod-to-pod n1>n2`, or as `dns n1 (pod)`. */
export function failuresOf({ failures }: Verdict): string[] {
  return failures.map(({ check, from, to, network }) =>
    [check, to ? `${from}>${to}` : from, !to && network && `(${network})`].filter(Boolean).join(' '),
  );
}

export function statusesOf({ checks }: Verdict): Record<string, string> {
  return Object.fromEntries(checks.map(({ check, status }) => [check, status]));
}

export function summaryOf({ checks }: Verdict, name: string) {
  return checks.find(({ check }) => check === name)!;
}

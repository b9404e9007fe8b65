import { matching, Parser, refine } from './parse';

const SECONDS: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600 };
/** Go counts nanoseconds in 63 bits. */
const MAX_SECONDS = Math.floor(2 ** 63 / 1e9);

const notation = matching(
  /^(\d+(ms|s|m|h))+$/,
  'is not a duration; use whole numbers with units, like "25s", "1m30s" or "1500ms"',
);

/** The length of a duration that has been parsed. */
export function secondsOf(text: string): number {
  const parts = [...text.matchAll(/(\d+)(\D+)/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * SECONDS[unit], 0);
}

/** A duration as Calico's CRDs take it: Go's notation, in whole numbers. */
export const duration: Parser<string> = refine(notation, (text, propPath) => {
  const seconds = secondsOf(text);
  return seconds < MAX_SECONDS ? text : propPath.invalid(text, 'is longer than Go can count; give less than 290 years');
});

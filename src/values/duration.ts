import { matching, Parser } from './parse';

/** A duration as Calico's CRDs take it: Go's notation, in whole numbers. */
export const duration: Parser<string> = matching(
  /^(\d+(ms|s|m|h))+$/,
  'is not a duration; use whole numbers with units, like "25s", "1m30s" or "1500ms"',
);

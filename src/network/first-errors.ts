import { shorten } from '../values/prop-path';

const MAX_LISTED_ERRORS = 10;

/** The first few of a list of error lines, and a count of the rest. One mistake in a loop can give thousands. */
export function firstErrors(lines: readonly string[]): string[] {
  const listed = lines.slice(0, MAX_LISTED_ERRORS).map((line) => shorten(line));
  const unlisted = lines.length - listed.length;
  return unlisted > 0 ? [...listed, `and ${unlisted} more; mend those above to see them`] : listed;
}

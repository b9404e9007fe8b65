/** OpenVPN refuses a line of 256 characters, counting the line break. */
export const LONGEST_LINE = 250;

/** The text of a file with these lines. */
export function fileOf(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

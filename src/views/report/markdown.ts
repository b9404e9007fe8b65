import { unique } from '../../values/lists';

const entity = (character: string): string => `&#${character.codePointAt(0)};`;
const oneLine = (text: string): string => text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ');

/** A name or a value. As code, it also makes no link and mentions nobody in a pull request. */
export function code(value: unknown): string {
  const name = oneLine(String(value));
  // Renderers disagree about what a table does to these inside backticks.
  return /[`|\\<]/.test(name) ? `<code>${name.replace(/[!-/:-@[-`{-~]/g, entity)}</code>` : `\`${name}\``;
}

/** A sentence that may quote the user. */
export function prose(text: string): string {
  return oneLine(text)
    .replace(/[\\`*_[\]<>|~&$#]|:(?=\/\/)|(?<=www)\./gi, entity)
    .replace(/@/g, '@&#8203;');
}

/** The cells are Markdown already. A row that repeats an earlier one is left out. */
export function table(
  headings: readonly string[],
  rows: readonly (readonly string[])[],
  whenEmpty: string = 'None.',
): string {
  if (rows.length === 0) return whenEmpty;
  const line = (cells: readonly string[]): string => `| ${cells.join(' | ')} |`;
  return [line(headings), `|${'---|'.repeat(headings.length)}`, ...new Set(rows.map(line))].join('\n');
}

export function list(texts: readonly string[]): string {
  return unique(texts).join(', ') || '-';
}

/** Such as `1,024 nodes`, or `about 2^72 pods`. */
export function counted(count: bigint | number, noun: string, plural: string = `${noun}s`): string {
  const figure =
    count >= 2 ** 32
      ? `about 2^${Math.round(Math.log2(Number(count)))}`
      : String(count).replace(/\B(?=(\d{3})+$)/g, ',');
  return `${figure} ${Number(count) === 1 ? noun : plural}`;
}

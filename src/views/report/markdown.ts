import { unique } from '../../values/lists';

const CONTROLS_AND_LINE_BREAKS = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu;
/** Renderers disagree about what these characters mean inside backticks in a table. */
const UNSAFE_IN_BACKTICKS = /[`|\\<]/;
const ASCII_PUNCTUATION = /[!-/:-@[-`{-~]/g;
/** Markdown's special characters, and the `:` or `.` that would make a link of `https://` or `www.`. */
const MARKUP_OR_LINK = /[\\`*_[\]<>|~&$#]|:(?=\/\/)|(?<=www)\./gi;
const THOUSANDS_BOUNDARY = /\B(?=(\d{3})+$)/g;
const ZERO_WIDTH_SPACE = '&#8203;';

/** Formats a name or a value as code. In a pull request, code never becomes a link or an @mention. */
export function code(value: unknown): string {
  const text = toOneLine(String(value));
  if (!UNSAFE_IN_BACKTICKS.test(text)) return `\`${text}\``;
  return `<code>${text.replace(ASCII_PUNCTUATION, toHtmlEntity)}</code>`;
}

/** Escapes a sentence that may quote the user, so that it has no markup, link or @mention. */
export function prose(text: string): string {
  const escaped = toOneLine(text).replace(MARKUP_OR_LINK, toHtmlEntity);
  return escaped.replace(/@/g, `@${ZERO_WIDTH_SPACE}`);
}

/** The cells must be Markdown already. A row that repeats an earlier one is left out. */
export function table(
  headings: readonly string[],
  rows: readonly (readonly string[])[],
  whenEmpty: string = 'None.',
): string {
  if (rows.length === 0) return whenEmpty;
  const separator = `|${'---|'.repeat(headings.length)}`;
  return [tableLine(headings), separator, ...unique(rows.map(tableLine))].join('\n');
}

/** Joins the distinct texts with commas. An empty list is `-`. */
export function list(texts: readonly string[]): string {
  return unique(texts).join(', ') || '-';
}

/** Such as `1,024 nodes`, or `about 2^72 pods`. */
export function counted(count: bigint | number, noun: string, plural: string = `${noun}s`): string {
  return `${formatCount(count)} ${Number(count) === 1 ? noun : plural}`;
}

function formatCount(count: bigint | number): string {
  if (count < 2 ** 32) return String(count).replace(THOUSANDS_BOUNDARY, ',');
  const exponent = Math.round(Math.log2(Number(count)));
  return `about 2^${exponent}`;
}

function tableLine(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |`;
}

function toOneLine(text: string): string {
  return text.replace(CONTROLS_AND_LINE_BREAKS, ' ');
}

function toHtmlEntity(character: string): string {
  return `&#${character.codePointAt(0)};`;
}

// kubectl reads YAML with Go's yaml.v2, whose unquoted values are neither YAML 1.1's nor 1.2's.

function wordsFor<T>(value: T, words: string): [string, T][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS: ReadonlyMap<string, boolean | number | null> = new Map<string, boolean | number | null>([
  ...wordsFor(true, 'y Y yes Yes YES true True TRUE on On ON'),
  ...wordsFor(false, 'n N no No NO false False FALSE off Off OFF'),
  ...wordsFor(null, '~ null Null NULL'),
  ...wordsFor(NaN, '.nan .NaN .NAN'),
  ...wordsFor(Infinity, '.inf .Inf .INF +.inf +.Inf +.INF'),
  ...wordsFor(-Infinity, '-.inf -.Inf -.INF'),
]);
const LONGEST_WORD = 5;

const STARTS_LIKE_NUMBER = /^[-+.\d]/;
const BARE_FRACTION = /^\.\d+(_\d+)*(e[-+]?\d+(_\d+)*)?$/i;
const DECIMAL = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const PREFIXED_INTEGER = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+)$/i;
const SIGN_AFTER_PREFIX = /^0b([-+])(?=[01]+$)/;

/** The value that kubectl reads from text that stands in YAML without quotes. Dates and `1:30` stay strings. */
export function readUnquoted(text: string): string | number | boolean | null {
  const word = text.length <= LONGEST_WORD ? WORDS.get(text) : undefined;
  if (word !== undefined) return word;
  return STARTS_LIKE_NUMBER.test(text) ? (readNumber(text) ?? text) : text;
}

function readNumber(text: string): number | undefined {
  if (text.startsWith('.') && !BARE_FRACTION.test(text)) return undefined;
  const digits = text.replace(/_/g, '').replace(SIGN_AFTER_PREFIX, '$10b');
  return readPrefixedInteger(digits) ?? readDecimal(digits);
}

function readPrefixedInteger(digits: string): number | undefined {
  const [, sign, unsigned] = PREFIXED_INTEGER.exec(digits) ?? [];
  if (unsigned === undefined) return undefined;
  const magnitude = Number(unsigned.replace(/^0(?=\d)/, '0o'));
  const fitsIn64Bits = magnitude <= (sign ? 2 ** 63 : 2 ** 64);
  if (!fitsIn64Bits) return undefined;
  return sign === '-' ? -magnitude : magnitude;
}

function readDecimal(digits: string): number | undefined {
  return DECIMAL.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) : undefined;
}

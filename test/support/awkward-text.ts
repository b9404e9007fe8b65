import fc from 'fast-check';

const UNICODE = [
  ...'\u0085\u00a0\u007f\u0080\u009f\u200b\u202e\u2028\u2029\u3000\ufeff\ufffd\ufffe\uffffé😀',
  '\ud800',
];
const CONTROLS = [...'\0\x07\b\v\f\r\x1b', '\r\n'];
const SPACES = ['\n', '\n', '\n\n', ' ', ' ', '  ', '\t', '\n ', ' \n', '\n\t', '\n \n'];
const SYNTAX = [...'"\'\\#:-?|>&*!%@`,[]{}~=', ': ', ' #', '- ', '---', '...', '<<', '\\n', '\n    - action: Log'];
const SCALARS = [...'01789_.+eExXoObB', '0o', '0x', '0b', '1e1', 'yes', 'n', 'null', '.inf', '.NaN', '2026-01-02'];
const WORDS = ['a', 'web', 'a line that is long enough to be folded in quotes'];

function joined(pieces: readonly string[]): fc.Arbitrary<string> {
  return fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''));
}

/** Text on which YAML writers and readers are apt to disagree. */
export const awkwardText: fc.Arbitrary<string> = fc.oneof(
  joined([...UNICODE, ...WORDS, ...SPACES]),
  joined([...CONTROLS, ...SPACES, ...WORDS, '"', "'"]),
  joined([...SPACES, ...WORDS]),
  joined([...SYNTAX, ...SPACES, ...WORDS]),
  joined([...SCALARS, '-', ':']),
);

import type * as re2js from 're2js';
import { Parser, refine, text } from './parse';

/** Few apps have a regular expression, and the library takes a twentieth of a small synth to load. */
function loadRe2(): typeof re2js {
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  return require('re2js');
}

/** A regular expression for a Go program, which takes RE2's syntax: no look-around and no back-references. */
export const goRegex: Parser<string> = refine(text, (pattern, propPath) => {
  const { RE2JS, RE2JSSyntaxException } = loadRe2();
  try {
    RE2JS.compile(pattern);
  } catch (error) {
    if (!(error instanceof RE2JSSyntaxException)) throw error;
    const problem = `is not a regular expression that Go takes (${error.getDescription()})`;
    propPath.invalid(pattern, `${problem}; use RE2's syntax, like "^eth.*", with no look-around or back-reference`);
  }
  return pattern;
});

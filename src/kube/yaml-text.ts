import { Yaml } from 'cdk8s';
import { PropPath } from '../values/prop-path';
import { readUnquoted } from '../values/yaml-scalar';

// cdk8s writes YAML with one library, and kubectl reads it with another. These are the strings on which they disagree.

/** cdk8s writes these raw, and YAML 1.1 ends a line at each. What follows one would become part of the object. */
const LINE_BREAK = /[\u0085\u2028\u2029]/;
/** With the `u` flag, the surrogates match only where they are no pair. */
const NOT_ALLOWED_IN_YAML = /[\u007f-\u009f\ud800-\udfff\ufeff\ufffe\uffff]/u;
/** cdk8s writes text of several lines as a block, which cannot start with a tab or be white space alone. */
const BAD_BLOCK_START = /^\n*\t|^[ \t\n]*$/;
/** With a control character or a blank end, cdk8s uses quotes instead, and then garbles a line of one space. */
// eslint-disable-next-line no-control-regex
const FORCES_QUOTES = /[\x00-\x08\x0b-\x1f]|\n[\t ]+$/;
/** cdk8s always quotes these, and asking it takes time. */
const PLAIN_INTEGER = /^-?\d+$/;

/** Refuses an object with a key or value that kubectl would not read back as it is. */
export function checkText(object: unknown, propPath: PropPath): void {
  const trail: (string | number)[] = [];

  const checkString = (text: string): void => {
    const problem = problemOf(text);
    if (problem) trail.reduce<PropPath>((path, key) => path.at(key), propPath).invalid(text, problem);
  };

  const visit = (value: any): void => {
    if (typeof value === 'string') checkString(value);
    if (typeof value !== 'object' || value === null) return;
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      if (typeof key === 'string') checkString(key);
      trail.push(key);
      visit(value[key]);
      trail.pop();
    }
  };
  visit(object);
}

function problemOf(text: string): string | undefined {
  const lineBreak = LINE_BREAK.exec(text);
  if (lineBreak) {
    return `has ${nameOf(lineBreak[0])}, which kubectl would read as a line break; use "\\n", or remove it`;
  }
  const forbidden = NOT_ALLOWED_IN_YAML.exec(text);
  if (forbidden) return `has ${nameOf(forbidden[0])}, which cdk8s cannot write for kubectl; remove it`;
  if (text.includes('\n')) return blockProblemOf(text);
  if (text === '<<') return "would be written without quotes and read as YAML's merge key; spell it another way";
  if (isMisreadAsNumber(text)) {
    return 'would be written without quotes and read by kubectl as a number; spell it another way';
  }
  return undefined;
}

/** cdk8s quotes the numbers that it knows, but kubectl knows more, such as `0o17`. */
function isMisreadAsNumber(text: string): boolean {
  if (typeof readUnquoted(text) !== 'number' || PLAIN_INTEGER.test(text)) return false;
  return Yaml.stringify(text) === `${text}\n`;
}

function blockProblemOf(text: string): string | undefined {
  if (BAD_BLOCK_START.test(text)) return 'starts with white space that cdk8s cannot write for kubectl; trim it';
  if (text.includes('\n \n') && FORCES_QUOTES.test(text)) {
    return 'has a line of one space, which cdk8s would write as a backslash; remove the space';
  }
  return undefined;
}

function nameOf(character: string): string {
  return `the character U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;
}

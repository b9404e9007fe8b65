import { parseSelector, SelectorSyntaxError } from './selector-parser';
import { printSelector } from './selector-tree';

const LONGEST_MENDED = 500;

/** Other selector languages' words and signs, in Calico's. */
const SPELLINGS = new Map(
  Object.entries({
    '=': '==',
    ':': '==',
    '===': '==',
    '!==': '!=',
    '<>': '!=',
    '&': '&&',
    'and': '&&',
    ',': '&&',
    '|': '||',
    'or': '||',
    '*': 'all()',
  }),
);
const TOKEN = /'[^']*'|"[^"]*"|(?:has|all)\s*\(|not\s*in\b|(?:starts|ends)\s*with\b|[\w./-]+|[=!]==?|<>|&&|\|\||\S/gi;
const WORD = /^[\w./-]+$/;
const TAKES_VALUE = /^([=!]=|contains|(starts|ends)\s*with)$/i;
const TAKES_SET = /^(not\s*)?in$/i;

/** Calico's form of a selector that is written as kubectl, YAML or a programming language would have it, if it is one. */
export function mendSelector(source: string): string | undefined {
  if (source.length > LONGEST_MENDED) return undefined;
  try {
    return printSelector(parseSelector(rewrite(source.match(TOKEN) ?? []).join(' ')));
  } catch (error) {
    if (error instanceof SelectorSyntaxError) return undefined;
    throw error;
  }
}

function rewrite(tokens: string[]): string[] {
  const respelt = (token = ''): string => SPELLINGS.get(token.toLowerCase()) ?? token;
  const quoted = (token: string): string => (WORD.test(token) ? `'${token}'` : token);
  const written: string[] = [];
  while (tokens.length > 0) {
    const token = respelt(tokens.shift());
    const next = respelt(tokens[0]);
    if (/^(has|all)\s*\($/i.test(token)) {
      written.push(token.toLowerCase().replace(/\s/g, ''), ...tokens.splice(0, tokens.indexOf(')') + 1));
    } else if (!WORD.test(token)) {
      written.push(token);
    } else if (TAKES_VALUE.test(next)) {
      written.push(token, next.toLowerCase(), ...tokens.splice(0, 2).slice(1).map(quoted));
    } else if (TAKES_SET.test(next) && /^[([{]$/.test(tokens[1])) {
      const members = tokens.splice(0, tokens.findIndex((each) => /^[)\]}]$/.test(each)) + 1).slice(2, -1);
      written.push(token, next.toLowerCase(), '{', ...members.map(quoted), '}');
    } else {
      written.push(token === 'all' ? 'all()' : `has(${token})`);
    }
  }
  return written;
}

import { parseSelector, SelectorSyntaxError } from './selector-parser';
import { printSelector } from './selector-tree';

/** A longer selector gets no suggestion. */
const MAX_SOURCE_LENGTH = 500;

/** Calico's spelling of the operators of other selector languages. */
const CALICO_SPELLINGS = new Map(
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
const FUNCTION_START = /^(has|all)\s*\($/i;
const VALUE_OPERATOR = /^([=!]=|contains|(starts|ends)\s*with)$/i;
const SET_OPERATOR = /^(not\s*)?in$/i;
const OPENING_BRACKET = /^[([{]$/;
const CLOSING_BRACKET = /^[)\]}]$/;

/**
 * Translates a selector in the style of kubectl, YAML or a programming language, for a "did you mean" in an error:
 * `app=web` becomes `app == 'web'`. Returns undefined if the translation does not parse either.
 */
export function suggestSelector(source: string): string | undefined {
  if (source.length > MAX_SOURCE_LENGTH) return undefined;
  const tokens = source.match(TOKEN) ?? [];
  const translated: string[] = [];
  while (tokens.length > 0) translated.push(...translateNext(tokens));
  try {
    return printSelector(parseSelector(translated.join(' ')));
  } catch (error) {
    if (error instanceof SelectorSyntaxError) return undefined;
    throw error;
  }
}

/** Removes one term or operator from the front of `tokens`, and returns Calico's tokens for it. */
function translateNext(tokens: string[]): string[] {
  const token = calicoSpelling(tokens.shift());
  if (FUNCTION_START.test(token)) {
    const functionStart = token.toLowerCase().replace(/\s/g, '');
    const restOfCall = tokens.splice(0, tokens.indexOf(')') + 1);
    return [functionStart, ...restOfCall];
  }
  if (!WORD.test(token)) return [token];

  const label = token;
  const operator = calicoSpelling(tokens[0]);
  if (VALUE_OPERATOR.test(operator)) return [label, operator.toLowerCase(), ...takeValue(tokens)];
  if (SET_OPERATOR.test(operator) && OPENING_BRACKET.test(tokens[1])) {
    return [label, operator.toLowerCase(), '{', ...takeSetMembers(tokens), '}'];
  }
  return [label === 'all' ? 'all()' : `has(${label})`];
}

/** Removes an operator and its value, and returns the value if there is one. */
function takeValue(tokens: string[]): string[] {
  tokens.shift();
  const value = tokens.shift();
  return value === undefined ? [] : [quoteIfBare(value)];
}

/** Removes an operator and its set, and returns what stands between the brackets. */
function takeSetMembers(tokens: string[]): string[] {
  const closingIndex = tokens.findIndex((token) => CLOSING_BRACKET.test(token));
  const operatorAndSet = tokens.splice(0, closingIndex + 1);
  return operatorAndSet.slice(2, -1).map(quoteIfBare);
}

function calicoSpelling(token: string = ''): string {
  return CALICO_SPELLINGS.get(token.toLowerCase()) ?? token;
}

function quoteIfBare(token: string): string {
  return WORD.test(token) ? `'${token}'` : token;
}

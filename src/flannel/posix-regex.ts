import { PropPath } from '../values/prop-path';

// The scripts beside flanneld must find the interface that `ifaceRegex` picks, and have only POSIX expressions.

const CLASS_MEMBERS: Readonly<Record<string, string>> = { '\\d': '0-9', '\\w': '0-9A-Za-z_' };

/** A bracket expression, an escape, a group's opening, a repetition, or any other character. */
const TOKEN = /\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\\.|\(\?(?::|P?<\w+>|.)|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gs;

type Refuse = (part: string) => never;

/** A POSIX extended expression that matches the same names and addresses as a valid Go one. */
export function toPosixRegex(pattern: string, propPath: PropPath): string {
  const refuse: Refuse = (part) =>
    propPath.invalid(
      pattern,
      `has ${part}, which the pod cannot follow when it looks for a tunnel to guard; ` +
        'use only characters, [classes], \\d, \\w, groups, |, ^, $ and repetitions',
    );
  return pattern.replace(TOKEN, (token) => translateToken(token, refuse));
}

function translateToken(token: string, refuse: Refuse): string {
  if (token.startsWith('[')) return translateBrackets(token, refuse);
  if (token.startsWith('\\')) return translateEscape(token, refuse);
  if (token.startsWith('(?')) return /[:>]$/.test(token) ? '(' : refuse(token);
  if (token === '{') return '\\{';
  // Whether a repetition is lazy makes no difference to whether there is a match.
  return token.length > 1 ? token.replace(/\?$/, '') : token;
}

function translateEscape(escape: string, refuse: Refuse): string {
  if (escape in CLASS_MEMBERS) return `[${CLASS_MEMBERS[escape]}]`;
  if (escape.toLowerCase() in CLASS_MEMBERS) return `[^${CLASS_MEMBERS[escape.toLowerCase()]}]`;
  if (/[A-Za-z0-9]/.test(escape)) return refuse(escape);
  return '.[\\()*+?{|^$'.includes(escape[1]) ? escape : escape[1];
}

/** POSIX has no escapes within brackets, and takes a hyphen literally only at an end. */
function translateBrackets(brackets: string, refuse: Refuse): string {
  const members = brackets.slice(1, -1).replace(/(?<!\\)-$/, '\\-');
  const translated = members.replace(/\\./g, (escape) => {
    if (escape === '\\-') return '';
    return CLASS_MEMBERS[escape] ?? (/[.:_/]/.test(escape) ? escape[1] : refuse(escape));
  });
  return `[${translated}${members.includes('\\-') ? '-' : ''}]`;
}

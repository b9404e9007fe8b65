import { entriesOf, expected, listOf, optional, Parser, withDefault } from '../../values/parse';
import { PropPath, suggest } from '../../values/prop-path';

// Parsers for the fields of a manifest. As for the API server, a null field is a missing one.

const PLACEHOLDER = /\$\{|\{\{/;

export const string: Parser<string> = (value, path) => {
  if (typeof value === 'number' || typeof value === 'boolean') path.invalid(value, 'is not a string; put it in quotes');
  if (typeof value !== 'string') return expected('a string', value, path);
  if (PLACEHOLDER.test(value)) {
    path.invalid(value, 'has a placeholder; render the file first, as with `envsubst` or `helm template`');
  }
  return value;
};

/** Go programs cannot tell an empty string from a missing one. */
export const optionalString: Parser<string | undefined> = (value, path) => string(value ?? '', path) || undefined;

export const numberOrString: Parser<number | string> = (value, path) =>
  typeof value === 'number' ? value : string(value, path);

export const anything: Parser<unknown> = (value) => value;

/** Exactly one of some words. */
export function word<const T extends string>(words: readonly T[]): Parser<T> {
  return (value, path) => {
    const given = string(value, path);
    return words.includes(given as T) ? (given as T) : path.invalid(given, `is unknown; ${suggest(given, words)}`);
  };
}

const NO_ITEMS: readonly never[] = [];

/** A list that may be missing. Tools that do not know a field's type write an empty one as `{}`. */
export function list<T>(parseItem: Parser<T>): Parser<readonly T[]> {
  const parseList = listOf(parseItem);
  return (value, path) => {
    const isEmpty = typeof (value ?? {}) === 'object' && Object.keys(value ?? {}).length === 0;
    return isEmpty ? NO_ITEMS : parseList(value, path);
  };
}

export const strings: Parser<readonly string[]> = list(string);

export const labelMap: Parser<Map<string, string>> = (value, path) =>
  new Map(entriesOf(value ?? {}, path).map(([key, item]) => [key, string(item ?? '', path.at(key))]));

type Parsers = Readonly<Record<string, Parser<unknown>>>;
type Parsed<F> = { readonly [K in keyof F]: F[K] extends Parser<infer T> ? T : never };

/** Some of the fields of an object that may be missing. */
export function someFields<F extends Parsers>(parsers: F): Parser<Parsed<F>> {
  const entries = Object.entries(parsers);
  return withDefault((value, path) => {
    if (typeof value !== 'object' || Array.isArray(value)) expected('a map of fields', value, path);
    const parsed: Record<string, unknown> = {};
    for (const [key, parser] of entries) parsed[key] = parser((value as Record<string, unknown>)[key], path.at(key));
    return parsed as Parsed<F>;
  }, {});
}

/** All the fields of a part of a policy. Any other is refused, since dropping a misspelt one would widen the policy. */
export function allFields<F extends Parsers>(parsers: F): Parser<Parsed<F>> {
  const parse = someFields(parsers);
  return (value, path) => {
    const keys = typeof value === 'object' && !Array.isArray(value) ? Object.keys(value ?? {}) : [];
    const unknown = keys.find((key) => !Object.hasOwn(parsers, key));
    if (unknown !== undefined) refuseField(unknown, Object.keys(parsers), path);
    return parse(value, path);
  };
}

export function optionalFields<F extends Parsers>(parsers: F): Parser<Parsed<F> | undefined> {
  return optional(allFields(parsers));
}

function refuseField(key: string, known: readonly string[], path: PropPath): never {
  return path.invalid(key, `is not one of its fields; ${suggest(key, known)}`);
}

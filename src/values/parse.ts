import { PropPath, show, suggest } from './prop-path';

/** Validates a prop and returns its parsed form. The value is `unknown`: JavaScript callers can pass anything. */
export type Parser<T> = ((value: unknown, propPath: PropPath) => T) & {
  /** Set by `absentMeans`. */
  readonly meaningOfAbsence?: string;
};

/** One parser for each prop of the interface `P`; the compiler insists that none is missing. */
export type Fields<P> = { readonly [K in keyof Required<P>]: Parser<unknown> };

/** The type of the object that a set of field parsers returns. */
export type Parsed<F> = { readonly [K in keyof F]: F[K] extends Parser<infer T> ? T : never };

/** Fails for a value that is missing or of the wrong type. */
export function expected(what: string, value: unknown, propPath: PropPath): never {
  if (value === undefined || value === null) return propPath.error(`is required; give ${what}`);
  return propPath.invalid(value, `has the wrong type; give ${what}`);
}

/** A non-empty string without its surrounding spaces. */
export const text: Parser<string> = (value, propPath) => {
  if (typeof value !== 'string') return expected('a string', value, propPath);
  return value.trim() || propPath.invalid(value, 'is empty; give a value or leave it out');
};

/** Any string, exactly as given. */
export const verbatim: Parser<string> = (value, propPath) =>
  typeof value === 'string' ? value : expected('a string', value, propPath);

/** A string that matches `pattern`; `problem` says what is wrong with one that does not, and the fix. */
export function matching(pattern: RegExp, problem: string): Parser<string> {
  return (value, propPath) => {
    const parsed = text(value, propPath);
    return pattern.test(parsed) ? parsed : propPath.invalid(value, problem);
  };
}

export const bool: Parser<boolean> = (value, propPath) =>
  typeof value === 'boolean' ? value : expected('true or false', value, propPath);

export const finiteNumber: Parser<number> = (value, propPath) => {
  if (typeof value !== 'number') return expected('a number', value, propPath);
  return Number.isFinite(value) ? value : propPath.invalid(value, 'is not finite; give an ordinary number');
};

export function integer(min: number, max: number): Parser<number> {
  const wanted = `a whole number from ${min} to ${max}`;
  return (value, propPath) => {
    if (typeof value !== 'number') return expected(wanted, value, propPath);
    const isAllowed = Number.isInteger(value) && value >= min && value <= max;
    return isAllowed ? value : propPath.invalid(value, `is not allowed; give ${wanted}`);
  };
}

/** One of a few words, in any letter case. Returns the spelling that `words` has. */
export function oneOf<const T extends string>(words: readonly T[]): Parser<T> {
  return (value, propPath) => {
    const word = text(value, propPath);
    const found = words.find((choice) => choice.toLowerCase() === word.toLowerCase());
    return found ?? propPath.invalid(value, `is unknown; ${suggest(word, words)}`);
  };
}

/** A member of the string enum called `name`, by its key or its value, in any letter case. */
export function memberOf<E extends Record<string, string>>(members: E, name: string): Parser<E[keyof E]> {
  const keys = Object.keys(members);
  return (value, propPath) => {
    if (typeof value !== 'string') return expected(`a member of ${name}`, value, propPath);
    const word = value.trim().toLowerCase();
    const foundKey = keys.find((key) => key.toLowerCase() === word || members[key].toLowerCase() === word);
    if (foundKey === undefined) return propPath.invalid(value, `is unknown; ${suggest(word, keys, `${name}.`)}`);
    return members[foundKey] as E[keyof E];
  };
}

export function optional<T>(parser: Parser<T>): Parser<T | undefined> {
  return (value, propPath) => (value === undefined || value === null ? undefined : parser(value, propPath));
}

/** Parses `fallback`, written as a user would write it, in place of a missing value. */
export function withDefault<T>(parser: Parser<T>, fallback: unknown): Parser<T> {
  return (value, propPath) => parser(value ?? fallback, propPath);
}

/**
 * Marks an optional prop whose absence grants or selects more than a value would, such as "every node". `struct` then
 * refuses the key with no value, as a lookup that missed gives it. This must be the field's outermost parser.
 */
export function absentMeans<T>(meaningOfAbsence: string, parser: Parser<T>): Parser<T> {
  return Object.assign((value: unknown, propPath: PropPath) => parser(value, propPath), { meaningOfAbsence });
}

export function refuseKeyWithoutValue(meaningOfAbsence: string, given: unknown, propPath: PropPath): never {
  return propPath.invalid(given, `would mean ${meaningOfAbsence}; give a value, or leave the key out if you mean that`);
}

/** Runs `next` on the result of `parser`, to check the result further or to convert it. */
export function refine<T, U>(parser: Parser<T>, next: (parsed: T, propPath: PropPath) => U): Parser<U> {
  return (value, propPath) => next(parser(value, propPath), propPath);
}

export function listOf<T>(parseItem: Parser<T>): Parser<T[]> {
  return (value, propPath) => {
    if (!Array.isArray(value)) return expected('a list', value, propPath);
    // Unlike `map`, `Array.from` also visits the holes of a sparse array.
    return Array.from(value, (item, index) => parseItem(item, propPath.at(index)));
  };
}

/** A list with at least one item; `fix` says what to do about an empty one. */
export function nonEmptyListOf<T>(parseItem: Parser<T>, fix: string = 'give at least one item'): Parser<T[]> {
  return refine(listOf(parseItem), (list, propPath) =>
    list.length > 0 ? list : propPath.invalid(list, `is empty; ${fix}`),
  );
}

/** Refuses a list in which two items have the same key. */
export function distinct<T>(parseList: Parser<T[]>, keyOf: (item: T) => string = String): Parser<T[]> {
  return refine(parseList, (items, propPath) => {
    const seen = new Set<string>();
    items.forEach((item, index) => {
      const key = keyOf(item);
      if (seen.has(key)) propPath.at(index).invalid(key, 'is listed twice; remove one');
      seen.add(key);
    });
    return items;
  });
}

/** The keys and values of a plain object. */
export function entriesOf(value: unknown, propPath: PropPath): [string, unknown][] {
  const isPlainObject = Object.prototype.toString.call(value) === '[object Object]';
  return isPlainObject ? Object.entries(value as object) : expected('an object of keys and values', value, propPath);
}

export function mapOf<T>(parseKey: Parser<string>, parseItem: Parser<T>): Parser<Record<string, T>> {
  return (value, propPath) => {
    const keyPath = new PropPath(propPath.owner, `${propPath.prop} key`);
    const spellings = new Map<string, string>();
    const entries = entriesOf(value, propPath).map(([givenKey, item]) => {
      const key = parseKey(givenKey, keyPath);
      if (key === 'constructor' || key === '__proto__') {
        propPath.invalid(givenKey, 'is a key that cdk8s cannot write; choose another');
      }
      if (spellings.has(key)) keyPath.invalid(givenKey, `is the same key as ${show(spellings.get(key))}; remove one`);
      spellings.set(key, givenKey);
      return [key, parseItem(item, propPath.at(givenKey))];
    });
    return Object.fromEntries(entries);
  };
}

/**
 * The parser of the props interface `P`, which refuses unknown keys: `struct<MyProps>()({ name: text })`.
 * It takes two calls so that `P` can be named while the result's type is inferred.
 */
export function struct<P>(): <F extends Fields<P>>(fields: F) => Parser<Parsed<F>> {
  return <F extends Fields<P>>(fields: F): Parser<Parsed<F>> => {
    const parsers = Object.entries<Parser<unknown>>(fields);
    return (value, propPath) => {
      refuseUnknownProps(value, fields, propPath);
      const parsed: Record<string, unknown> = {};
      for (const [key, parser] of parsers) {
        const given = (value as Record<string, unknown>)[key];
        if (parser.meaningOfAbsence && (given ?? undefined) === undefined && key in (value as object)) {
          refuseKeyWithoutValue(parser.meaningOfAbsence, given, propPath.at(key));
        }
        parsed[key] = parser(given, propPath.at(key));
      }
      return parsed as Parsed<F>;
    };
  };
}

function refuseUnknownProps(props: unknown, fields: object, propPath: PropPath): void {
  for (const [key, value] of entriesOf(props, propPath)) {
    if (Object.hasOwn(fields, key)) continue;
    // The error never quotes a string, which may be a secret that the user thought this prop would take.
    const isSafeToQuote = typeof value === 'boolean' || typeof value === 'number';
    const given = isSafeToQuote ? ` (given ${value})` : '';
    propPath.at(key).error(`is not a known prop${given}; ${suggest(key, Object.keys(fields))}`);
  }
}

const MAX_JSON_DEPTH = 32;
const MAX_JSON_VALUES = 100_000;

/** Plain JSON data, copied so that a later change by the caller does not reach the output. */
export const json: Parser<unknown> = (root, rootPath) => {
  const enclosing: unknown[] = [];
  let count = 0;
  const copy: Parser<unknown> = (value, propPath) => {
    if (++count > MAX_JSON_VALUES) rootPath.error(`has more than ${MAX_JSON_VALUES} values; shorten it`);
    if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
    if (typeof value === 'number') return finiteNumber(value, propPath);
    if (enclosing.includes(value)) propPath.error('contains itself, which JSON cannot; remove the cycle');
    if (enclosing.length === MAX_JSON_DEPTH) rootPath.error(`nests deeper than ${MAX_JSON_DEPTH} levels; flatten it`);
    enclosing.push(value);
    const copied = Array.isArray(value) ? listOf(copy)(value, propPath) : mapOf(text, copy)(value, propPath);
    enclosing.pop();
    return copied;
  };
  return copy(root, rootPath);
};

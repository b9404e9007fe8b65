import { suggest, PropPath } from './prop-path';

/** Checks a value from a caller who may have no compiler, and returns its settled form. */
export type Parser<T> = (value: unknown, propPath: PropPath) => T;

/** One parser for each prop of the interface `P`; the compiler insists that none is missing. */
export type Fields<P> = { readonly [K in keyof Required<P>]: Parser<unknown> };

/** What a set of field parsers gives. */
export type Parsed<F> = { readonly [K in keyof F]: F[K] extends Parser<infer T> ? T : never };

/** Fails for a value that is missing or of the wrong type. */
export function expected(what: string, value: unknown, propPath: PropPath): never {
  if (value === undefined || value === null) return propPath.error(`is required; give ${what}`);
  return propPath.invalid(value, `has the wrong type; give ${what}`);
}

/** A non-empty string without its surrounding spaces, for a value that is converted before it is written. */
export const rawText: Parser<string> = (value, propPath) => {
  if (typeof value !== 'string') return expected('a string', value, propPath);
  return value.trim() || propPath.invalid(value, 'is empty; give a value or leave it out');
};

/** Any string, exactly as given. */
export const verbatim: Parser<string> = (value, propPath) => {
  if (typeof value !== 'string') return expected('a string', value, propPath);
  return misreadAsNumber(value)
    ? propPath.invalid(value, 'would be written without quotes and read by kubectl as a number; spell it another way')
    : value;
};

/** A non-empty string without its surrounding spaces. */
export const text: Parser<string> = (value, propPath) => verbatim(rawText(value, propPath), propPath);

// cdk8s quotes what YAML 1.1 takes for a number. Go's YAML reader knows more forms, and skips underscores first.
function misreadAsNumber(value: string): boolean {
  if (!/^[-+]?[.\d]/.test(value)) return false;
  const quoted = /^[-+]?(0b[01_]+|0x[\da-fA-F_]+|(\d[\d_]*)?(\.[\d_]*)?([eE][-+]?\d+)?)$/;
  const numberToGo = /^[-+]?(0o[0-7]+|0b[01]+|0x[\da-f]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i;
  return numberToGo.test(value.replace(/_/g, '')) && !quoted.test(value);
}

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
    return Number.isInteger(value) && value >= min && value <= max
      ? value
      : propPath.invalid(value, `is not allowed; give ${wanted}`);
  };
}

/** One of a few words, in any letter case; gives the listed spelling. */
export function oneOf<const T extends string>(words: readonly T[]): Parser<T> {
  return (value, propPath) => {
    const word = rawText(value, propPath);
    return (
      words.find((choice) => choice.toLowerCase() === word.toLowerCase()) ??
      propPath.invalid(value, `is unknown; ${suggest(word, words)}`)
    );
  };
}

/** A member of the string enum called `name`. */
export function memberOf<E extends Record<string, string>>(members: E, name: string): Parser<E[keyof E]> {
  const entries = Object.entries(members);
  return (value, propPath) => {
    if (typeof value !== 'string') return expected(`a member of ${name}`, value, propPath);
    const word = value.trim().toLowerCase();
    const found = entries.find(([key, member]) => key.toLowerCase() === word || member.toLowerCase() === word);
    return (
      (found?.[1] as E[keyof E]) ??
      propPath.invalid(value, `is unknown; ${suggest(word, Object.keys(members), `${name}.`)}`)
    );
  };
}

export function optional<T>(parser: Parser<T>): Parser<T | undefined> {
  return (value, propPath) => (value === undefined || value === null ? undefined : parser(value, propPath));
}

/** Parses `fallback`, written as a user would write it, in place of a missing value. */
export function withDefault<T>(parser: Parser<T>, fallback: unknown): Parser<T> {
  return (value, propPath) => parser(value ?? fallback, propPath);
}

/** Runs `next` on what `parser` gives, to check it further or convert it. */
export function refine<T, U>(parser: Parser<T>, next: (parsed: T, propPath: PropPath) => U): Parser<U> {
  return (value, propPath) => next(parser(value, propPath), propPath);
}

export function listOf<T>(item: Parser<T>): Parser<T[]> {
  return (value, propPath) =>
    Array.isArray(value)
      ? Array.from(value, (each, index) => item(each, propPath.at(index)))
      : expected('a list', value, propPath);
}

/** A list with at least one item; `fix` says what to do about an empty one. */
export function nonEmptyListOf<T>(item: Parser<T>, fix: string = 'give at least one item'): Parser<T[]> {
  return refine(listOf(item), (list, propPath) =>
    list.length > 0 ? list : propPath.invalid(list, `is empty; ${fix}`),
  );
}

/** Refuses a list in which two items have the same key. */
export function distinct<T>(list: Parser<T[]>, keyOf: (item: T) => string = String): Parser<T[]> {
  return refine(list, (items, propPath) => {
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
  const plain = Object.prototype.toString.call(value) === '[object Object]';
  return plain ? Object.entries(value as object) : expected('an object of keys and values', value, propPath);
}

export function mapOf<T>(key: Parser<string>, item: Parser<T>): Parser<Record<string, T>> {
  return (value, propPath) =>
    Object.fromEntries(
      entriesOf(value, propPath).map(([name, each]) => {
        if (name === 'constructor' || name === '__proto__') {
          propPath.invalid(name, 'is a key that cdk8s cannot write; choose another');
        }
        return [key(name, new PropPath(propPath.owner, `${propPath.prop} key`)), item(each, propPath.at(name))];
      }),
    );
}

/**
 * The parser of the props interface `P`, which refuses unknown keys: `struct<MyProps>()({ name: text })`.
 * It takes two calls so that `P` can be named while the result's type is inferred.
 */
export function struct<P>(): <F extends Fields<P>>(fields: F) => Parser<Parsed<F>> {
  return <F extends Fields<P>>(fields: F): Parser<Parsed<F>> => {
    const parsers = Object.entries<Parser<unknown>>(fields);
    return (value, propPath) => {
      for (const [key, given] of entriesOf(value, propPath)) {
        if (!Object.hasOwn(fields, key)) {
          propPath.at(key).error(`is not a known prop${quoteIfSimple(given)}; ${suggest(key, Object.keys(fields))}`);
        }
      }
      const parsed: Record<string, unknown> = {};
      for (const [key, parser] of parsers) {
        parsed[key] = parser((value as Record<string, unknown>)[key], propPath.at(key));
      }
      return parsed as Parsed<F>;
    };
  };
}

// An unknown prop's text is not repeated: it may be a secret that the user took for one.
function quoteIfSimple(value: unknown): string {
  return typeof value === 'boolean' || typeof value === 'number' ? ` (given ${value})` : '';
}

/** Plain JSON data, copied so that a later change by the caller does not reach the output. */
export const json: Parser<unknown> = (value, propPath) => {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number') return finiteNumber(value, propPath);
  return Array.isArray(value) ? listOf(json)(value, propPath) : mapOf(rawText, json)(value, propPath);
};

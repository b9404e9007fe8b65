import { expected, Parser } from './parse';

/** Any class. Unlike a `new () => T`, this type also fits a class whose constructor is private. */
interface Class<T> {
  readonly name: string;
  readonly prototype: T;
}

/** jsii stamps each class of a package with the package's name. */
interface JsiiType {
  readonly fqn: string;
}

/**
 * Parses an instance of a class.
 *
 * @param type returns the class; it is a function because a parser is often declared above its class
 * @param howToGetOne the end of the error message, after "give"
 */
export function instanceOf<T>(type: () => Class<T>, howToGetOne: string): Parser<T> {
  return instanceOfAny(() => [type()], howToGetOne);
}

/** Parses an instance of one of several classes. */
export function instanceOfAny<T>(types: () => readonly Class<T>[], howToGetOne: string): Parser<T> {
  return (value, propPath) => {
    const classes = classesOf(value);
    if (types().some((type) => classes.includes(type))) return value as T;

    const copiedClass = classes.find((actual) => types().some((type) => isCopyOf(actual, type)));
    if (!copiedClass) return expected(howToGetOne, value, propPath);
    const library = jsiiTypeOf(copiedClass)?.fqn.split('.')[0] ?? 'cdk8s-netfabric';
    return propPath.error(`is a ${classes[0].name} of another copy of ${library}; ${keepOneCopy(library)}`);
  };
}

/** The fix for an app that has loaded a package twice. */
export function keepOneCopy(library: string): string {
  return `find the copies with "npm ls ${library}", and keep one with "npm dedupe" or by making it a peer dependency`;
}

/** A value's class, and those that it extends. */
function classesOf(value: unknown): Class<unknown>[] {
  if (typeof value !== 'object' || value === null) return [];
  const prototype = Object.getPrototypeOf(value);
  return prototype?.constructor ? [prototype.constructor, ...classesOf(prototype)] : [];
}

function isCopyOf(a: Class<unknown>, b: Class<unknown>): boolean {
  return a.name === b.name && jsiiTypeOf(a)?.fqn === jsiiTypeOf(b)?.fqn;
}

function jsiiTypeOf(type: Class<unknown>): JsiiType | undefined {
  return Object.getOwnPropertyDescriptor(type, Symbol.for('jsii.rtti'))?.value;
}

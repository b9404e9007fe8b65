import { expected, Parser } from './parse';

/** Also a class with a private constructor. */
interface Class<T> {
  readonly name: string;
  readonly prototype: T;
}

/** jsii stamps each class of a package with the package's name. */
interface JsiiType {
  readonly fqn: string;
}

/** Parses an instance of a class. `howToGetOne` ends the error. The class is a thunk, as parsers are often declared above it. */
export function instanceOf<T>(type: () => Class<T>, howToGetOne: string): Parser<T> {
  return instanceOfAny(() => [type()], howToGetOne);
}

/** Parses an instance of one of several classes. */
export function instanceOfAny<T>(types: () => readonly Class<T>[], howToGetOne: string): Parser<T> {
  return (value, propPath) => {
    const classes = classesOf(value);
    if (types().some((type) => classes.includes(type))) return value as T;

    const twin = classes.find((actual) => types().some((type) => isCopyOf(actual, type)));
    if (!twin) return expected(howToGetOne, value, propPath);
    const library = jsiiTypeOf(twin)?.fqn.split('.')[0] ?? 'cdk8s-netfabric';
    return propPath.error(`is a ${classes[0].name} of another copy of ${library}; ${keepOneCopy(library)}`);
  };
}

/** The fix for an app that has loaded a package twice. */
export function keepOneCopy(library: string): string {
  return `find the copies with "npm ls ${library}", and keep one with "npm dedupe" or by making it a peer dependency`;
}

/** A value's class, and those that it extends. */
function classesOf(value: unknown): Class<unknown>[] {
  const prototype = typeof value === 'object' && value !== null ? Object.getPrototypeOf(value) : null;
  return prototype?.constructor ? [prototype.constructor, ...classesOf(prototype)] : [];
}

function isCopyOf(a: Class<unknown>, b: Class<unknown>): boolean {
  return a.name === b.name && jsiiTypeOf(a)?.fqn === jsiiTypeOf(b)?.fqn;
}

function jsiiTypeOf(type: Class<unknown>): JsiiType | undefined {
  return Object.getOwnPropertyDescriptor(type, Symbol.for('jsii.rtti'))?.value;
}

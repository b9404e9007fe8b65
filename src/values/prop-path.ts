import { distance } from 'fastest-levenshtein';

const LONGEST_QUOTE = 120;

/** The place of a value in a user's program, so that an error can say where, what and how to mend it. */
export class PropPath {
  /** @param owner a construct's path, or the name of a factory such as `Port.tcp` */
  constructor(
    public readonly owner: string,
    public readonly prop: string = '',
  ) {}

  /** The place of a key or list item below this one. */
  public at(key: string | number): PropPath {
    if (typeof key === 'number') return new PropPath(this.owner, `${this.prop}[${key}]`);
    return new PropPath(this.owner, this.prop ? `${this.prop}.${key}` : key);
  }

  /** Throws `<owner>: <prop> <value> <problem>`. The problem ends with the fix, after a semicolon. */
  public invalid(value: unknown, problem: string): never {
    return this.error(`${show(value)} ${problem}`);
  }

  /** Throws `<owner>: <prop> <problem>`, for a fault that has no value to quote. */
  public error(problem: string): never {
    throw new Error(`${this.owner}: ${this.prop || 'props'} ${problem}`);
  }
}

/** A value as an error quotes it: on one line, and not too long. */
export function show(value: unknown): string {
  const shown = describe(value);
  return shown.length > LONGEST_QUOTE ? `${shown.slice(0, LONGEST_QUOTE)}...` : shown;
}

function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'function') return `${value.name || 'a function'} (not called)`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) {
    return `[${value
      .slice(0, 20)
      .map((item) => (Array.isArray(item) ? '[...]' : describe(item)))
      .join(', ')}]`;
  }
  if (value.toString !== undefined && value.toString !== Object.prototype.toString) return String(value);
  try {
    return JSON.stringify(value);
  } catch {
    return '{...}';
  }
}

/** The fix for a word that is not among the choices: the nearest one, or else all of them. */
export function suggest(word: string, choices: readonly string[], prefix: string = ''): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const [nearest] = choices
    .map((choice) => ({ choice, gap: distance(plain(word), plain(choice)) }))
    .sort((a, b) => a.gap - b.gap);
  if (nearest && nearest.gap <= Math.max(1, Math.floor(word.length / 3))) {
    return `did you mean ${prefix}${nearest.choice}?`;
  }
  if (choices.length > 30) return 'see API.md for the choices';
  return choices.length > 0 ? `use one of ${choices.map((choice) => prefix + choice).join(', ')}` : 'leave it out';
}

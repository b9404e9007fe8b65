import { distance } from 'fastest-levenshtein';

const MAX_QUOTE_LENGTH = 120;
const MAX_QUOTED_ITEMS = 20;
const MAX_LISTED_CHOICES = 30;

/** The path to a prop, such as `podCidrs[0]` of `prod/calico`. Errors about the prop start with this path. */
export class PropPath {
  /** @param owner a construct's path, or the name of a factory such as `Port.tcp` */
  constructor(
    public readonly owner: string,
    public readonly prop: string = '',
  ) {}

  /** The path to a key or list item of this prop. */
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
  return shown.length > MAX_QUOTE_LENGTH ? `${shown.slice(0, MAX_QUOTE_LENGTH)}...` : shown;
}

function describe(value: unknown): string {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'function') return `${value.name || 'a function'} (not called)`;
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return describeList(value);
  const hasCustomToString = value.toString !== undefined && value.toString !== Object.prototype.toString;
  if (hasCustomToString) return String(value);
  try {
    return JSON.stringify(value);
  } catch {
    return '{...}';
  }
}

function describeList(list: readonly unknown[]): string {
  const items = list.slice(0, MAX_QUOTED_ITEMS).map((item) => (Array.isArray(item) ? '[...]' : describe(item)));
  return `[${items.join(', ')}]`;
}

/** The fix for a word that is not among the choices: names the nearest choice, or else lists all of them. */
export function suggest(word: string, choices: readonly string[], prefix: string = ''): string {
  const nearest = nearestChoice(word, choices);
  if (nearest !== undefined) return `did you mean ${prefix}${nearest}?`;
  if (choices.length === 0) return 'leave it out';
  if (choices.length > MAX_LISTED_CHOICES) return 'see API.md for the choices';
  return `use one of ${choices.map((choice) => prefix + choice).join(', ')}`;
}

/** The choice of which `word` is most likely a typo, if any is close enough. */
export function nearestChoice(word: string, choices: readonly string[]): string | undefined {
  const normalize = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const candidates = choices.map((choice) => ({ choice, edits: distance(normalize(word), normalize(choice)) }));
  const [nearest] = candidates.sort((a, b) => a.edits - b.edits);
  const maxEdits = Math.max(1, Math.floor(word.length / 3));
  return nearest && nearest.edits <= maxEdits ? nearest.choice : undefined;
}

import { Parser, text } from '../values/parse';

const MACROS = ['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'];

interface CronField {
  readonly title: string;
  readonly min: number;
  readonly max: number;
  /** The words that may stand for the numbers from `min` up. */
  readonly names: readonly string[];
}

const FIELDS: readonly CronField[] = [
  { title: 'minute', min: 0, max: 59, names: [] },
  { title: 'hour', min: 0, max: 23, names: [] },
  { title: 'day of the month', min: 1, max: 31, names: [] },
  {
    title: 'month',
    min: 1,
    max: 12,
    names: ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'],
  },
  { title: 'day of the week', min: 0, max: 6, names: ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'] },
];

/** `*`, `?`, `first` or `first-last`, each with an optional `/step`. */
const TERM = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/;

function isValidTerm(term: string, field: CronField): boolean {
  const parts = TERM.exec(term);
  if (!parts) return false;
  const [, firstWord, lastWord] = parts;
  const first = firstWord === undefined ? field.min : toNumber(firstWord, field);
  const last = lastWord === undefined ? field.max : toNumber(lastWord, field);
  return field.min <= first && first <= last && last <= field.max;
}

/** An unknown name gives a number below the field's minimum. */
function toNumber(word: string, { min, names }: CronField): number {
  return /^\d+$/.test(word) ? Number(word) : names.indexOf(word) + min;
}

/** A CronJob's schedule. */
export const cronSchedule: Parser<string> = (value, propPath) => {
  const fields = text(value, propPath).toLowerCase().split(/\s+/);
  if (fields.length === 1 && MACROS.includes(fields[0])) return fields[0];
  if (fields.length !== FIELDS.length) {
    propPath.invalid(value, 'is not a cron schedule; write five fields like "0 * * * *", or "@hourly"');
  }
  FIELDS.forEach((field, index) => {
    const terms = fields[index].split(',');
    if (!terms.every((term) => isValidTerm(term, field))) {
      const fix = `use numbers from ${field.min} to ${field.max}`;
      propPath.invalid(value, `has a bad ${field.title}, "${fields[index]}"; ${fix}`);
    }
  });
  return fields.join(' ');
};

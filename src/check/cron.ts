import { Parser, rawText } from '../values/parse';

const MACROS = ['@yearly', '@annually', '@monthly', '@weekly', '@daily', '@midnight', '@hourly'];

const FIELDS = [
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

function fits(term: string, { min, max, names }: (typeof FIELDS)[number]): boolean {
  const parts = /^(?:[*?]|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(term);
  if (!parts) return false;
  const [first, last] = [parts[1] ?? String(min), parts[2] ?? String(max)].map((word) =>
    /^\d+$/.test(word) ? Number(word) : names.indexOf(word) + min,
  );
  return min <= first && first <= last && last <= max;
}

/** A CronJob's schedule. */
export const cronSchedule: Parser<string> = (value, propPath) => {
  const fields = rawText(value, propPath).toLowerCase().split(/\s+/);
  if (fields.length === 1 && MACROS.includes(fields[0])) return fields[0];
  if (fields.length !== FIELDS.length) {
    propPath.invalid(value, 'is not a cron schedule; write five fields like "0 * * * *", or "@hourly"');
  }
  FIELDS.forEach((field, index) => {
    if (!fields[index].split(',').every((term) => fits(term, field))) {
      propPath.invalid(
        value,
        `has a bad ${field.title}, "${fields[index]}"; use numbers from ${field.min} to ${field.max}`,
      );
    }
  });
  return fields.join(' ');
};

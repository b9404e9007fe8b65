import { Schema } from './schemas';

/** A value that a schema does not allow. */
export interface Violation {
  /** The keys and indexes that lead to the value. */
  readonly steps: readonly (string | number)[];
  readonly value: unknown;
  /** What is wrong, and after a semicolon the fix. */
  readonly problem: string;
}

/** Finds an unknown field, or a value beyond the schema's limits. The props' parsers have checked the types. */
export function firstViolation(schema: Schema, value: unknown): Violation | undefined {
  const problem = problemOf(schema, value);
  if (problem) return { steps: [], value, problem };
  if (typeof value !== 'object' || value === null) return undefined;

  const children = Array.isArray(value) ? value.entries() : Object.entries(value);
  for (const [step, child] of children) {
    if (child === undefined) continue;
    const childSchema = schema.items ?? schema.additionalProperties ?? schema.properties?.[step];
    if (!childSchema) return { steps: [step], value: child, problem: 'is unknown to this Calico line; leave it out' };
    const violation = firstViolation(childSchema, child);
    if (violation) return { ...violation, steps: [step, ...violation.steps] };
  }
  return undefined;
}

function problemOf(schema: Schema, value: unknown): string | undefined {
  const { enum: choices, minimum = -Infinity, maximum = Infinity, maxLength = Infinity, maxItems = Infinity } = schema;
  if (choices && !choices.includes(value)) return `is unknown to Calico; use one of ${choices.join(', ')}`;
  if (Array.isArray(value) && value.length > maxItems) return `is too long for Calico; give at most ${maxItems} items`;
  if (typeof value === 'number') {
    if (value < minimum) return `is too small for Calico; give at least ${minimum}`;
    if (value > maximum) return `is too large for Calico; give at most ${maximum}`;
  }
  if (typeof value === 'string') {
    if (value.length > maxLength) return `is too long for Calico; use at most ${maxLength} characters`;
    if (schema.pattern && !matches(schema.pattern, value)) return `is refused by Calico; match ${schema.pattern}`;
  }
  return undefined;
}

/** Of Go's syntax, upstream's patterns use only the flag that ignores case. */
function matches(pattern: string, text: string): boolean {
  const ignoresCase = pattern.includes('(?i)');
  return new RegExp(pattern.replace('(?i)', ''), ignoresCase ? 'i' : '').test(text);
}

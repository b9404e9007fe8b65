import { Parser, rawText } from './parse';

const SUFFIX_FACTORS: Readonly<Record<string, number>> = {
  '': 1,
  'm': 1e-3,
  'k': 1e3,
  'M': 1e6,
  'G': 1e9,
  'T': 1e12,
  'Ki': 2 ** 10,
  'Mi': 2 ** 20,
  'Gi': 2 ** 30,
  'Ti': 2 ** 40,
};

/** An amount of a Kubernetes resource. */
export interface Quantity {
  readonly text: string;
  /** In cores or bytes. */
  readonly amount: number;
}

export const quantity: Parser<Quantity> = (value, propPath) => {
  const text = typeof value === 'number' ? String(value) : rawText(value, propPath);
  const parts = /^(\d+\.?\d*|\.\d+)([mkMGT]|[KMGT]i|)$/.exec(text);
  if (!parts) return propPath.invalid(value, 'is not a quantity; write it like "250m", "2" or "128Mi"');
  const [, digits, suffix] = parts;
  return { text, amount: Number(digits) * SUFFIX_FACTORS[suffix] };
};

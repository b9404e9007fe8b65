import { Parser, text as parseText } from './parse';

const POWERS_OF_TEN: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const POWERS_OF_TWO: Readonly<Record<string, number>> = { Ki: 10, Mi: 20, Gi: 30, Ti: 40, Pi: 50, Ei: 60 };

/** Kubernetes' grammar, without the minus sign that no resource may have. */
const QUANTITY = /^\+?(\d+(?:\.\d*)?|\.\d+)(?:[eE]([-+]?\d{1,2})|([numkMGTPE]|[KMGTPE]i))?$/;

/** An amount of a Kubernetes resource. */
export interface Quantity {
  readonly text: string;
  /** In cores or bytes. */
  readonly amount: number;
}

export const quantity: Parser<Quantity> = (value, propPath) => {
  const text = typeof value === 'number' ? String(value) : parseText(value, propPath);
  const parts = QUANTITY.exec(text);
  if (!parts) return propPath.invalid(value, 'is not a quantity; write it like "250m", "2" or "128Mi"');
  const [, digits, exponent, suffix] = parts;
  // Parsing the power of ten keeps "3000m" exactly 3, which multiplying would not.
  const decimal = Number(`${digits}e${exponent ?? POWERS_OF_TEN[suffix] ?? 0}`);
  return { text, amount: decimal * 2 ** (POWERS_OF_TWO[suffix] ?? 0) };
};

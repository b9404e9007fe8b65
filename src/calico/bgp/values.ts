import { integer, Parser, text } from '../../values/parse';

const MAX_32_BITS = 2 ** 32 - 1;

export const DEFAULT_AS_NUMBER = 64512;

/** The number that stands in for a four-byte AS number towards routers that know only two bytes. */
const AS_TRANS = 23456;

const anyAsNumber = integer(1, MAX_32_BITS);

export const asNumber: Parser<number> = (value, propPath) =>
  value === AS_TRANS
    ? propPath.invalid(value, "stands in for four-byte numbers and is nobody's AS; give the real one")
    : anyAsNumber(value, propPath);

/** A standard community, `aa:nn`, or a large one, `aa:nn:mm`. */
export const community: Parser<string> = (value, propPath) => {
  const parts = text(value, propPath).split(':');
  const largest = parts.length === 2 ? 65535 : MAX_32_BITS;
  const isInRange = (part: string): boolean => /^\d+$/.test(part) && Number(part) <= largest;
  if ([2, 3].includes(parts.length) && parts.every(isInRange)) return parts.map(Number).join(':');
  return propPath.invalid(
    value,
    'is not a community; write two 16-bit numbers, like "65000:100", or three 32-bit ones, like "70000:1:2"',
  );
};

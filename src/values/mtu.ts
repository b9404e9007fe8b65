import { IpFamily } from './address';
import { integer, Parser } from './parse';

/** The minimum MTU of each IP family. */
export const MIN_MTU: Readonly<Record<IpFamily, number>> = { 4: 576, 6: 1280 };

export const mtu: Parser<number> = integer(MIN_MTU[4], 65535);

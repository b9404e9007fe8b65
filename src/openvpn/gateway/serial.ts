import { Parser, text as parseText } from '../../values/parse';

/** A serial number has at most 20 bytes. */
const SERIAL_LIMIT = 2n ** 160n;

/** The notations that can only be hexadecimal. The first group of each holds the digits. */
const HEX_NOTATIONS: readonly RegExp[] = [
  /^(?:0x|serial=)([\da-f]+)$/i, // 0x4a1f, serial=4A1F
  /^([\da-f]{2}(?::[\da-f]{2})+)$/i, // 4a:1f
  /^(\d*[a-f][\da-f]*)$/i, // 4a1f
];

function parseHex(text: string): bigint | undefined {
  for (const notation of HEX_NOTATIONS) {
    const match = notation.exec(text);
    if (match) return BigInt(`0x${match[1].replace(/:/g, '')}`);
  }
  return undefined;
}

/** openssl prints whole bytes in hexadecimal, and a short serial number often happens to have no letter. */
function couldBeHex(digits: string): boolean {
  return digits.startsWith('0') || (digits.length % 2 === 0 && digits.length < 20);
}

/** Parses a certificate's serial number into decimal. OpenVPN silently ignores a revocation in any other notation. */
export const serial: Parser<string> = (value, propPath) => {
  const text = parseText(value, propPath);
  let number = parseHex(text);
  if (number === undefined) {
    if (!/^\d+$/.test(text)) {
      const problem =
        'is not a serial number; ' +
        'write it as "openssl x509 -noout -serial" prints it, like "serial=4A1F", or like "0x4a1f"';
      propPath.invalid(value, problem);
    }
    number = BigInt(text);
    if (couldBeHex(text)) {
      const problem =
        'could be hexadecimal or decimal; ' +
        `write "0x${text}" if openssl printed it, or "0x${number.toString(16)}" if it is decimal`;
      propPath.invalid(value, problem);
    }
  }
  if (number >= SERIAL_LIMIT) {
    propPath.invalid(value, 'is longer than the 20 bytes of a serial number; give the serial, not the fingerprint');
  }
  return String(number);
};

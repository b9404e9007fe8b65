import { REFUSED_DIRECTIVES } from './refused-directives';
import { ConstructContext } from '../../network/construct-context';
import { Parser, text } from '../../values/parse';
import { nearestChoice, PropPath } from '../../values/prop-path';
import { LONGEST_LINE } from '../directives';

/** The arguments with which a directive is valid and weakens nothing. */
interface SafeArguments {
  readonly pattern: RegExp;
  /** What an error asks for. */
  readonly wanted: string;
}

function listOfSafe(item: string, wanted: string): SafeArguments {
  return { pattern: new RegExp(`^(${item})(:(${item}))*$`, 'i'), wanted };
}

/** Any more, and real directives would count as typos of known ones. */
const MAX_TYPO_EDITS = 1;

const NONE = { pattern: /^$/, wanted: 'no argument' };
const ONE_NUMBER = { pattern: /^\d+$/, wanted: 'a whole number' };
const TWO_NUMBERS = { pattern: /^\d+ \d+$/, wanted: 'two whole numbers' };
const ONE_OR_TWO_NUMBERS = { pattern: /^\d+( \d+)?$/, wanted: 'one or two whole numbers' };
const STRONG_GROUPS = listOfSafe(
  'X25519|X448|prime256v1|secp(256|384|521)r1|P-(256|384|521)|brainpoolP(256|384|512)r1|\\w*MLKEM\\d+',
  'groups at least as strong as X25519 or secp256r1',
);

const KNOWN_DIRECTIVES: Readonly<Record<string, SafeArguments>> = {
  'auth-nocache': NONE,
  'bcast-buffers': ONE_NUMBER,
  'connect-freq': TWO_NUMBERS,
  'connect-freq-initial': TWO_NUMBERS,
  'ecdh-curve': STRONG_GROUPS,
  'fast-io': NONE,
  'float': NONE,
  'hand-window': ONE_NUMBER,
  'hash-size': TWO_NUMBERS,
  'inactive': ONE_OR_TWO_NUMBERS,
  'machine-readable-output': NONE,
  'max-packet-size': ONE_NUMBER,
  'multihome': NONE,
  'mute': ONE_NUMBER,
  'mute-replay-warnings': NONE,
  'persist-key': NONE,
  'rcvbuf': ONE_NUMBER,
  'reneg-bytes': ONE_NUMBER,
  'reneg-pkts': ONE_NUMBER,
  // A certificate is checked only at a handshake, so with 0 an expired one would stay connected.
  'reneg-sec': { pattern: /^[1-9]\d*( \d+)?$/, wanted: 'a number of seconds above 0' },
  'replay-window': ONE_OR_TWO_NUMBERS,
  'session-timeout': ONE_NUMBER,
  'sndbuf': ONE_NUMBER,
  'socket-flags': { pattern: /^TCP_NODELAY$/, wanted: 'TCP_NODELAY' },
  'stale-routes-check': ONE_OR_TWO_NUMBERS,
  'suppress-timestamps': NONE,
  'tcp-nodelay': NONE,
  'tcp-queue-limit': ONE_NUMBER,
  'tls-cert-profile': { pattern: /^(legacy|preferred|suiteb)$/, wanted: 'preferred or suiteb' },
  'tls-cipher': listOfSafe(
    '(TLS-)?ECDHE-(ECDSA|RSA)-(WITH-)?(AES-?(128|256)-GCM|CHACHA20-POLY1305)(-SHA(256|384))?',
    'ECDHE suites with AES-GCM or CHACHA20-POLY1305',
  ),
  'tls-ciphersuites': listOfSafe(
    'TLS[-_](AES[-_](128|256)[-_]GCM|CHACHA20[-_]POLY1305)[-_]SHA(256|384)',
    'suites with AES-GCM or CHACHA20-POLY1305',
  ),
  'tls-groups': STRONG_GROUPS,
  'tls-timeout': ONE_NUMBER,
  'tran-window': ONE_NUMBER,
};

/** Parses an item of `extraDirectives`: one line of the server's configuration. */
export const extraDirective: Parser<string> = (value, propPath) => {
  const line = plainLine(value, propPath);
  const problem = problemOf(line);
  return problem ? propPath.invalid(value, problem) : line;
};

/** A later OpenVPN may have a directive that is not known here, so such a line is a hazard and not an error. */
export function warnOfUnknownDirectives(context: ConstructContext, lines: readonly string[]): void {
  for (const line of lines) {
    if (Object.hasOwn(KNOWN_DIRECTIVES, line.split(' ')[0])) continue;
    context.warn(
      'openvpn-unknown-directive',
      `extraDirectives has "${line}", which the library does not know, so it may weaken the gateway or stop ` +
        "OpenVPN from starting; remove it, or check it against your OpenVPN's manual",
    );
  }
}

function plainLine(value: unknown, propPath: PropPath): string {
  const line = text(value, propPath)
    .replace(/^--/, '')
    .replace(/[ \t]+/g, ' ');
  if (line.length > LONGEST_LINE) {
    propPath.invalid(value, `is too long for OpenVPN; use at most ${LONGEST_LINE} characters`);
  }
  if (!/^[a-z][-a-z\d]*( [-\w.,:/=+@]+)*$/.test(line)) {
    propPath.invalid(
      value,
      'is not one plain directive; ' +
        'write it like "reneg-sec 1800", with no line break, quote, backslash or shell character',
    );
  }
  return line;
}

function problemOf(line: string): string | undefined {
  const [name, ...args] = line.split(' ');
  if (Object.hasOwn(KNOWN_DIRECTIVES, name)) {
    const { pattern, wanted } = KNOWN_DIRECTIVES[name];
    return pattern.test(args.join(' ')) ? undefined : `is not valid, or would weaken the gateway; give ${wanted}`;
  }
  const refusal = REFUSED_DIRECTIVES.find(({ names }) => new RegExp(`^(${names.join('|')})$`).test(name));
  if (refusal) return refusal.problem;
  const nearest = nearestChoice(name, Object.keys(KNOWN_DIRECTIVES), MAX_TYPO_EDITS);
  return nearest && `is no directive, so OpenVPN would not start; did you mean ${nearest}?`;
}

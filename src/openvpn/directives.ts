import { Parser, rawText } from '../values/parse';

/** OpenVPN stops at a line of 256 characters, its end included. */
export const LONGEST_LINE = 250;

/** Each pattern matches whole directive names. */
const REFUSED: readonly (readonly [string, string])[] = [
  ['client-to-client', 'would let packets bypass the firewall; grant OpenVpnAccess.site() instead'],
  ['duplicate-cn|ifconfig-pool.*', 'is written for shared clients; use addSharedClient'],
  ['keysize|ncp-.*|no-replay|no-iv|key-method', 'is gone from OpenVPN, which would not start; remove it'],
  ['compress|comp-.*|allow-compression', 'concerns compression, which can leak what the tunnel carries; remove it'],
  ['cipher|data-ciphers.*', 'chooses ciphers; use dataCiphers'],
  ['keepalive|ping|ping-.*', 'times the tunnel; use keepaliveIntervalSeconds and keepaliveTimeoutSeconds'],
  ['mssfix|fragment|.*-mtu.*', 'sizes packets, on which both ends must agree; use pathMtu'],
  ['verb', 'is written by the construct; use verbosity'],
  ['crl-verify', 'is written by the construct; use revokedSerials'],
  ['push.*|i?route.*|redirect-.*', 'sets routes or what clients are told; use access, addSite or dnsServers'],
  [
    'secret|tls-auth|tls-crypt.*|auth|ca|capath|cert|key|pkcs12|dh|peer-fingerprint',
    'concerns keys; use pki and tlsCrypt',
  ],
  [
    'verify-client-cert|client-cert-not-required|username-as-common-name|x509-username-field|auth-user-pass.*|remote-cert-.*|ccd-exclusive' +
      '|client-config-dir|tls-version-min|compat-mode|disable',
    'would change who is admitted; remove it',
  ],
  [
    'user|group|daemon|chroot|cd|log|log-append|syslog|management.*',
    'does not suit a container without privileges; remove it',
  ],
  [
    'config|setenv|plugin|script-security|up|down|client-connect|client-disconnect|learn-address|tls-verify',
    'would load or run something that is not checked here; remove it',
  ],
  [
    'dev|dev-.*|mode|server|server-.*|client|pull|remote|local|[lr]?port|proto|nobind|topology|ifconfig.*|persist-tun|disable-dco|tls-client|tls-server' +
      '|status.*|tmp-dir|explicit-exit-notify|max-clients|max-routes-per-client',
    'is settled by the construct; remove it',
  ],
];

/** One more line of the server's configuration. */
export const extraDirective: Parser<string> = (value, propPath) => {
  const line = rawText(value, propPath)
    .replace(/^--/, '')
    .replace(/[ \t]+/g, ' ');
  if (!/^[a-z][-a-z\d]*( [-\w.,:/=+@]+)*$/.test(line)) {
    propPath.invalid(
      value,
      'is not one plain directive; write it like "reneg-sec 1800", with no line break, quote, backslash or shell character',
    );
  }
  if (line.length > LONGEST_LINE) {
    propPath.invalid(value, `is too long for OpenVPN; use at most ${LONGEST_LINE} characters`);
  }
  const refusal = REFUSED.find(([names]) => new RegExp(`^(${names})$`).test(line.split(' ')[0]));
  return refusal ? propPath.invalid(value, refusal[1]) : line;
};

/** The text of a file with these lines. */
export function fileOf(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}

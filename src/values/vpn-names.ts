import { createHash } from 'crypto';
import { matching, Parser, refine } from './parse';

// The names that an OpenVPN gateway and the command's `vpn-` subcommands must agree on.

/** What X.509 allows in a common name. */
export const LONGEST_COMMON_NAME = 64;

export const GATEWAY_APP_NAME = 'openvpn-gateway';

const wellFormedPeerName = matching(
  /^(?=.{1,64}$)(?:[\w-][-\w.]*|\w[-\w.+']*@[A-Za-z\d][-A-Za-z\d.]*)$/,
  'is not a client name; use an e-mail address, or letters, digits, ".", "_" and "-" with no dot at the start, ' +
    'in at most 64 characters',
);

/** A client's or site's name, which is also the name of a file in the gateway's pod. */
export const peerName: Parser<string> = refine(wellFormedPeerName, (name, propPath) =>
  name === 'DEFAULT'
    ? propPath.invalid(name, "is OpenVPN's name for every client that has no file of its own; choose another")
    : name,
);

/** No name contains "#", so a later generation's common name is nobody else's. */
export function commonNameOf(name: string, generation: number): string {
  return generation === 1 ? name : `${name}#${generation}`;
}

export function nameInCommonName(commonName: string): string {
  return commonName.split('#')[0];
}

/**
 * The name of a client's or site's Secret. A name that is not a valid Secret name is simplified, and gets a hash so
 * that similar names stay distinct.
 */
export function peerSecretName(gatewayName: string, name: string): string {
  const simplified = name
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '-')
    .replace(/^-|-$/g, '');
  if (simplified === name) return `${gatewayName}-client-${name}`;
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 8);
  return `${gatewayName}-client-${simplified}-${hash}`;
}

/** The names of a gateway's ConfigMaps, other than the one that has the gateway's own name. */
export function gatewayConfigMaps(gatewayName: string): Record<'clients' | 'revoked' | 'profile', string> {
  return { clients: `${gatewayName}-clients`, revoked: `${gatewayName}-revoked`, profile: `${gatewayName}-profile` };
}

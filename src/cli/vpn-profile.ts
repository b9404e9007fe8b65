import { randomUUID, X509Certificate } from 'crypto';
import { lstatSync, renameSync, rmSync, writeFileSync } from 'fs';
import { optionOf } from './arguments';
import { Arguments, Command, Result, UsageError } from './command';
import { findGateway, GATEWAY_OPTIONS, LiveGateway } from './vpn-gateway';
import { text } from '../values/parse';
import { nearestChoice, show } from '../values/prop-path';
import { gatewayConfigMaps, nameInCommonName, peerSecretName } from '../values/vpn-names';

export const VPN_PROFILE: Command = {
  name: 'vpn-profile',
  usage: 'NAME [OPTIONS]',
  readsNoManifests: true,
  summary: "Writes a VPN client's profile, with its keys, from the cluster.",
  options: {
    file: { value: 'FILE', help: 'Where to write it, with mode 0600. The default is NAME.ovpn' },
    ...GATEWAY_OPTIONS,
  },
  statuses: '0 written',
  examples: ['cdk8s-netfabric vpn-profile ann@example.com', 'cdk8s-netfabric vpn-profile ci --gateway edge/vpn'],
  run,
};

async function run(args: Arguments): Promise<Result> {
  if (args.paths.length !== 1) throw new UsageError('Give the name of one client or site, as in addClient');
  const [name] = args.paths;
  const file = optionOf(args, 'file', text) ?? `${name}.ovpn`;
  const gateway = await findGateway(args);
  const commonName = await admittedCommonName(gateway, name);
  const secretName = peerSecretName(gateway.name, name);
  const profile = await renderProfile(gateway, secretName);
  const expiry = checkCertificate(profile, commonName, `${gateway.namespace}/${secretName}`);
  writePrivately(file, profile);
  return { status: 0, output: `Wrote ${file}. Its certificate is valid until ${expiry.toISOString()}.` };
}

async function configMapData(
  gateway: LiveGateway,
  role: 'clients' | 'profile',
  key: string,
): Promise<Record<string, string>> {
  const name = gatewayConfigMaps(gateway.name)[role];
  const { data = {} } = await gateway.kubectl.json(['get', 'configmap', name, '--output=json']);
  if (key in data) return data;
  throw new Error(`The ConfigMap ${name} is from an earlier release; synthesize and apply your app again`);
}

async function admittedCommonName(gateway: LiveGateway, name: string): Promise<string> {
  const { peers } = await configMapData(gateway, 'clients', 'peers');
  const lines = peers.split('\n').filter(Boolean);
  const commonNames = lines.map((line) => line.split(' ')[0]);
  const found = commonNames.find((commonName) => nameInCommonName(commonName) === name);
  if (found) return found;
  const nearest = nearestChoice(name, commonNames.map(nameInCommonName));
  const fix = nearest ? `did you mean ${nearest}?` : 'add it with addClient, and apply your app';
  throw new Error(`The gateway ${gateway.namespace}/${gateway.name} has no client ${show(name)}; ${fix}`);
}

async function renderProfile(gateway: LiveGateway, secretName: string): Promise<string> {
  const { template, secrets } = await configMapData(gateway, 'profile', 'secrets');
  const sharedSecrets = secrets.split(' ').filter(Boolean);
  return gateway.kubectl.run(['get', 'secret', `--output=go-template=${template}`, '--', secretName, ...sharedSecrets]);
}

/** Refuses a certificate that the gateway would, and returns when it expires. */
function checkCertificate(profile: string, commonName: string, secret: string): Date {
  const fix = 'wait until cert-manager has issued the new one, or issue it yourself';
  const certificate = parseCertificate(/<cert>(.*)<\/cert>/s.exec(profile)?.[1] ?? '', secret);
  const found = certificate.toLegacyObject().subject?.CN;
  if (found !== commonName) {
    throw new Error(`The Secret ${secret} has a certificate for ${show(found)}, not for ${show(commonName)}; ${fix}`);
  }
  const expiry = new Date(certificate.validTo);
  if (expiry < new Date()) throw new Error(`The certificate in ${secret} expired on ${expiry.toISOString()}; ${fix}`);
  return expiry;
}

function parseCertificate(pem: string, secret: string): X509Certificate {
  try {
    return new X509Certificate(pem);
  } catch {
    throw new Error(`tls.crt of the Secret ${secret} is no certificate in PEM form; issue it again`);
  }
}

/** Replaces the file, since writing into an existing one would keep its mode. */
function writePrivately(file: string, content: string): void {
  if (lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) {
    throw new Error(`${file} exists and is not a plain file; give another --file`);
  }
  const temporary = `${file}.${randomUUID()}`;
  try {
    writeFileSync(temporary, content, { mode: 0o600, flag: 'wx' });
    renameSync(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}

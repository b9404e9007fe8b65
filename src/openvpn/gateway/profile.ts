import { clientDirectives } from '../client-directives';
import { fileOf } from '../directives';
import { GatewayConfig } from './gateway-config';
import { unique } from '../../values/lists';
import { gatewayConfigMaps } from '../../values/vpn-names';
import { KEY_FILES, keyDirectives } from '../pod-files';

function profileDirectives({ remote, dataCiphers }: GatewayConfig): string[] {
  return [...clientDirectives(remote, dataCiphers), 'dev tun', 'persist-tun', 'verb 3'];
}

/** A profile that reads its keys from files beside it. */
export function profileWithoutKeys(config: GatewayConfig): string {
  return fileOf([...profileDirectives(config), ...keyDirectives(config.tlsCrypt !== undefined, '')]);
}

/** The names of the Secrets that a profile needs in addition to the client's own. */
export function sharedSecretNames({ credentials, tlsCrypt }: GatewayConfig): string[] {
  const refs = [credentials.ca, tlsCrypt].filter((ref) => ref !== undefined);
  return unique(refs.map(({ name }) => name));
}

/** A key of a shared Secret or, without a name, of the client's own Secret. */
interface KeySource {
  readonly name?: string;
  readonly key: string;
}

/** An inline block such as `<ca>...</ca>`, whose content the Go template takes from a Secret. */
function inlineBlock(tag: string, { name, key }: KeySource, sharedSecrets: readonly string[]): string[] {
  const secretIndex = name === undefined ? 0 : sharedSecrets.indexOf(name) + 1;
  // kubectl passes a list to the template only when it was asked for several objects.
  const data = sharedSecrets.length === 0 ? '.data' : `(index .items ${secretIndex}).data`;
  return [`<${tag}>`, `{{index ${data} "${key}" | base64decode}}`, `</${tag}>`];
}

/**
 * A Go template with which kubectl turns a client's Secret, followed by the shared Secrets, into a complete profile.
 */
export function profileTemplate(config: GatewayConfig): string {
  const sharedSecrets = sharedSecretNames(config);
  return fileOf([
    ...profileDirectives(config),
    ...inlineBlock('ca', config.credentials.ca ?? { key: KEY_FILES.ca }, sharedSecrets),
    ...inlineBlock('cert', { key: KEY_FILES.cert }, sharedSecrets),
    ...inlineBlock('key', { key: KEY_FILES.key }, sharedSecrets),
    ...(config.tlsCrypt ? inlineBlock('tls-crypt', config.tlsCrypt, sharedSecrets) : []),
  ]);
}

export function profileCommand(config: GatewayConfig, peerName: string, secretName: string): string {
  const kubectlGet = `kubectl -n ${config.namespace} get`;
  const configMap = gatewayConfigMaps(config.name).profile;
  const getTemplate = `${kubectlGet} configmap ${configMap} -o 'jsonpath={.data.template}'`;
  const secretNames = [secretName, ...sharedSecretNames(config)].join(' ');
  const renderProfile = `${kubectlGet} secret ${secretNames} -o go-template="$(${getTemplate})"`;
  // An apostrophe is the only character of a name that a shell would interpret.
  const file = `${peerName.replace(/'/g, "\\'")}.ovpn`;
  return `(umask 077; ${renderProfile} > ${file})`;
}

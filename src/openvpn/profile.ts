import { fileOf } from './directives';
import { GatewayConfig } from './gateway-config';
import { KEY_FILES, keyDirectives } from './pod';
import { Remote } from './values';

/** The directives that every client has, in a pod or not. */
export function clientDirectives(
  { host, port, protocol, serverCommonName }: Remote,
  dataCiphers: readonly string[],
): string[] {
  return [
    'client',
    `remote ${host} ${port}`,
    ...(protocol === 'UDP' ? ['proto udp', 'explicit-exit-notify 1'] : ['proto tcp-client']),
    'nobind',
    'resolv-retry infinite',
    // By default a client waits two minutes for a first answer and up to five between tries, long after a new pod is ready.
    'server-poll-timeout 5',
    'connect-retry 1 5',
    'remote-cert-tls server',
    `verify-x509-name "${serverCommonName}" name`,
    'tls-version-min 1.2',
    `data-ciphers ${dataCiphers.join(':')}`,
    'allow-compression no',
  ];
}

function profileDirectives({ remote, dataCiphers }: GatewayConfig): string[] {
  return [...clientDirectives(remote, dataCiphers), 'dev tun', 'persist-tun', 'verb 3'];
}

/** A profile that reads its keys from files beside it. */
export function profileWithoutKeys(config: GatewayConfig): string {
  return fileOf([...profileDirectives(config), ...keyDirectives(config.tlsCrypt !== undefined, '')]);
}

/** The Secrets that a profile needs beside the client's own. */
function sharedSecrets({ credentials: { ca }, tlsCrypt }: GatewayConfig): string[] {
  return [...new Set([ca, tlsCrypt].flatMap((ref) => (ref ? [ref.name] : [])))];
}

/** A Go template with which kubectl turns a client's Secret, followed by the shared ones, into a whole profile. */
export function profileTemplate(config: GatewayConfig): string {
  const shared = sharedSecrets(config);
  const block = (tag: string, { name, key }: { readonly name?: string; readonly key: string }): string[] => {
    // kubectl hands over a list only when it was asked for several objects.
    const data =
      shared.length === 0 ? '.data' : `(index .items ${name === undefined ? 0 : shared.indexOf(name) + 1}).data`;
    return [`<${tag}>`, `{{index ${data} "${key}" | base64decode}}`, `</${tag}>`];
  };
  return fileOf([
    ...profileDirectives(config),
    ...block('ca', config.credentials.ca ?? { key: KEY_FILES.ca }),
    ...block('cert', { key: KEY_FILES.cert }),
    ...block('key', { key: KEY_FILES.key }),
    ...(config.tlsCrypt ? block('tls-crypt', config.tlsCrypt) : []),
  ]);
}

export function profileConfigMapName({ name }: GatewayConfig): string {
  return `${name}-profile`;
}

export function profileCommand(config: GatewayConfig, peer: string, secretName: string): string {
  const get = `kubectl -n ${config.namespace} get`;
  const template = `${get} configmap ${profileConfigMapName(config)} -o 'jsonpath={.data.template}'`;
  return `(umask 077; ${get} secret ${[secretName, ...sharedSecrets(config)].join(' ')} -o go-template="$(${template})" > ${peer}.ovpn)`;
}

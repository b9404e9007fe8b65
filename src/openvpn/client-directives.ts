import { Remote } from './values';

/** The directives that a client's profile and a site client's pod share. */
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
    // By default a client waits two minutes for a first answer and up to five minutes between tries, which is long
    // after a new gateway pod is ready.
    'server-poll-timeout 5',
    'connect-retry 1 5',
    'remote-cert-tls server',
    `verify-x509-name "${serverCommonName}" name`,
    'tls-version-min 1.2',
    `data-ciphers ${dataCiphers.join(':')}`,
    'allow-compression no',
  ];
}

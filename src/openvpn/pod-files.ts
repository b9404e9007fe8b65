import { fileOf } from './directives';
import { PodConfig } from './pod-config';
import { asset } from '../kube/assets';
import { Cidr, IpAddress } from '../values/address';

/** The mount path of each volume. The scripts in assets/openvpn use the same paths. */
export const PATHS = {
  config: '/etc/openvpn/config',
  clients: '/etc/openvpn/clients',
  revoked: '/etc/openvpn/revoked',
  keys: '/etc/openvpn/keys',
  state: '/var/lib/openvpn',
  run: '/run/openvpn',
  updater: '/run/updater',
} as const;

/** The file name of each key, by the directive that reads it. */
export const KEY_FILES = { 'ca': 'ca.crt', 'cert': 'tls.crt', 'key': 'tls.key', 'tls-crypt': 'tls-crypt.key' } as const;

const SCRIPTS = ['init.sh', 'start.sh', 'probe.sh'];

/** The directives that let OpenVPN run without privileges, on the tun device that the init container set up. */
export function podDirectives({ tlsCrypt, verbosity }: PodConfig): string[] {
  return [
    'dev tun0',
    `dev-node ${PATHS.state}/tun`,
    'ifconfig-noexec',
    'route-noexec',
    'disable-dco',
    ...keyDirectives(tlsCrypt !== undefined, `${PATHS.keys}/`),
    `status ${PATHS.run}/status 10`,
    'status-version 3',
    `tmp-dir ${PATHS.run}`,
    `verb ${verbosity}`,
  ];
}

/** The directives that read the keys. `folder` is empty, or ends with a slash. */
export function keyDirectives(usesTlsCrypt: boolean, folder: string): string[] {
  return Object.entries(KEY_FILES)
    .filter(([directive]) => usesTlsCrypt || directive !== 'tls-crypt')
    .map(([directive, file]) => `${directive} ${folder}${file}`);
}

/** What the init container sets up in the pod's network namespace. */
export interface PodNetwork {
  /** The pod's own address in the tunnel. */
  readonly address: IpAddress;
  readonly tunnel: Cidr;
  /** The CIDRs at the tunnel's other end. */
  readonly routes: readonly Cidr[];
  /** The input of iptables-restore. */
  readonly firewall: string;
}

/** The data of the ConfigMap that the pod starts from. */
export function podFiles(
  directives: readonly string[],
  { address, tunnel, routes, firewall }: PodNetwork,
): Record<string, string> {
  const scripts = Object.fromEntries(SCRIPTS.map((file) => [file, asset(`openvpn/${file}`)]));
  const ipCommands = [
    `address replace ${address}/${tunnel.prefix} dev tun0`,
    'link set tun0 up',
    ...routes.map((cidr) => `route replace ${cidr} dev tun0`),
  ];
  return { ...scripts, 'openvpn.conf': fileOf(directives), 'iptables.rules': firewall, 'ip.batch': fileOf(ipCommands) };
}

import { Dns } from './dns';
import { GatewayConfig } from './gateway-config';
import { poolOf } from './peer-config';
import { PeerRegistry } from './peer-registry';
import { closedFirewall } from './server-firewall';
import { assetFolder } from '../../kube/assets';
import { Cidr } from '../../values/address';
import { push, routeOption, withNetmask } from '../directives';
import { PATHS, podDirectives, podFiles } from '../pod-files';
import { gatewayAddress, MANAGEMENT_PORT, poolBounds, SERVER_PORT } from '../values';

const DEFAULT_MAX_CLIENTS = 1024;

/** OpenVPN's `client-config-dir`, which the updater writes. */
export const CLIENT_CONFIG_DIR = `${PATHS.state}/current/clients`;

/**
 * The data of the ConfigMap that the gateway's pod starts from. A change to it replaces the pod, so it depends on no
 * client or site, but for the shared clients' pool.
 */
export function configFiles({ config, peers }: PeerRegistry): Record<string, string> {
  const files = podFiles(serverDirectives(config, poolOf(peers)), {
    address: gatewayAddress(config.clientCidr),
    tunnel: config.clientCidr,
    routes: [],
    firewall: closedFirewall(config),
  });
  return { ...files, ...assetFolder('openvpn/gateway', '.sh'), ...assetFolder('openvpn/gateway', '.awk') };
}

function poolDirectives(clientCidr: Cidr, pool: Cidr | undefined): string[] {
  if (!pool) return [];
  const { first, last } = poolBounds(pool, clientCidr);
  return [`ifconfig-pool ${first} ${last} ${clientCidr.netmask}`, 'duplicate-cn'];
}

function limitDirectives(clientCidr: Cidr): string[] {
  // A client that reconnects counts twice until its first connection times out.
  const maxClients = 2 * Number(clientCidr.size);
  return [
    ...(maxClients > DEFAULT_MAX_CLIENTS ? [`max-clients ${maxClients}`] : []),
    // Each host that is reached behind a site counts as a route, and the default allows 256.
    'max-routes-per-client 65536',
  ];
}

function serverDirectives(config: GatewayConfig, pool: Cidr | undefined): string[] {
  return [
    ...(config.remote.protocol === 'UDP' ? ['proto udp', 'explicit-exit-notify 1'] : ['proto tcp-server']),
    `port ${SERVER_PORT}`,
    'topology subnet',
    `server ${withNetmask(config.clientCidr)} nopool`,
    ...poolDirectives(config.clientCidr, pool),
    ...limitDirectives(config.clientCidr),
    ...podDirectives(config),
    'persist-tun',
    'dh none',
    'remote-cert-tls client',
    'tls-version-min 1.2',
    `data-ciphers ${config.dataCiphers.join(':')}`,
    'allow-compression no',
    `keepalive ${config.keepaliveIntervalSeconds} ${config.keepaliveTimeoutSeconds}`,
    `client-config-dir ${CLIENT_CONFIG_DIR}`,
    'ccd-exclusive',
    `crl-verify ${PATHS.revoked} dir`,
    'script-security 2',
    `client-connect "/bin/sh ${PATHS.config}/connect.sh"`,
    `management 127.0.0.1 ${MANAGEMENT_PORT} ${PATHS.state}/password`,
    ...(config.dns ? dnsOptions(config.dns).map(push) : []),
    ...config.extraDirectives,
  ];
}

/**
 * The settings as both `dhcp-option` and `dns`. A client that knows `dns` prefers that, and can then keep its own
 * resolver for other domains.
 */
function dnsOptions({ servers, searchDomains, resolveDomains }: Dns): string[] {
  return [
    ...servers.map((server) => routeOption(server.toCidr())),
    ...servers.map((server) => `dhcp-option DNS ${server}`),
    ...searchDomains.map((domain) => `dhcp-option DOMAIN-SEARCH ${domain}`),
    `dns server 0 address ${servers.join(' ')}`,
    ...resolveDomains.map((domain) => `dns server 0 resolve-domains ${domain}`),
    ...searchDomains.map((domain) => `dns search-domains ${domain}`),
  ];
}

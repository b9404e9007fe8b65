import { extraDirective, LONGEST_LINE } from './directives';
import { Exposure, OpenVpnExposure, openVpnExposure } from './exposure';
import { OpenVpnGatewayProps } from './gateway-props';
import { openVpnPki, Pki } from './pki';
import { KEY_FILES, PodConfig, resolvePod } from './pod';
import { POD_FIELDS } from './pod-options';
import { DATA_CIPHERS, ipv4Address, Remote, serial, transport, tunnelCidr } from './values';
import { secretKeyRef } from '../kube/secret-key-ref';
import { ConstructContext } from '../network/construct-context';
import { Cidr, IpAddress } from '../values/address';
import { domainName } from '../values/names';
import {
  bool,
  distinct,
  integer,
  listOf,
  nonEmptyListOf,
  oneOf,
  optional,
  Parser,
  refine,
  struct,
  withDefault,
} from '../values/parse';
import { PropPath } from '../values/prop-path';

/** What clients are told about DNS. */
export interface Dns {
  readonly servers: readonly IpAddress[];
  readonly searchDomains: readonly string[];
  /** The domains that clients ask these servers about. */
  readonly resolveDomains: readonly string[];
}

/** `OpenVpnGatewayProps`, checked and settled. */
export interface GatewayConfig extends PodConfig {
  readonly pki: Pki;
  readonly exposure: Exposure;
  readonly remote: Remote;
  readonly clientCidr: Cidr;
  readonly replicas: number;
  readonly revokedSerials: readonly string[];
  readonly dns?: Dns;
  readonly outerMss?: number;
  readonly keepalive: readonly [number, number];
  readonly dataCiphers: readonly string[];
  readonly extraDirectives: readonly string[];
  readonly serverSideApply: boolean;
}

/** The caps of `dhcp-option`, which older clients read. */
function atMost<T>(most: number, item: Parser<T>): Parser<T[]> {
  return refine(distinct(listOf(item)), (list, propPath) =>
    list.length <= most ? list : propPath.invalid(list, `has more than clients take; give at most ${most}`),
  );
}

export const parseGatewayProps = struct<OpenVpnGatewayProps>()({
  ...POD_FIELDS,
  pki: openVpnPki,
  exposure: withDefault(openVpnExposure, OpenVpnExposure.clusterIp()),
  protocol: withDefault(transport, 'UDP'),
  clientCidr: withDefault(tunnelCidr, '10.20.0.0/24'),
  replicas: withDefault(integer(1, 100), 1),
  tlsCrypt: optional(secretKeyRef),
  revokedSerials: withDefault(distinct(listOf(serial)), []),
  dnsServers: optional(atMost(4, ipv4Address)),
  searchDomains: optional(atMost(10, domainName)),
  outerMss: optional(integer(536, 65495)),
  keepaliveIntervalSeconds: withDefault(integer(1, 3600), 5),
  keepaliveTimeoutSeconds: optional(integer(2, 43200)),
  dataCiphers: withDefault(distinct(nonEmptyListOf(oneOf(DATA_CIPHERS))), DATA_CIPHERS),
  extraDirectives: withDefault(listOf(extraDirective), []),
  serverSideApply: withDefault(bool, false),
});

type Props = ReturnType<typeof parseGatewayProps>;

export function resolveGateway(context: ConstructContext, props: Props): GatewayConfig {
  const { propPath } = context;
  const {
    protocol,
    outerMss,
    keepaliveIntervalSeconds: interval,
    keepaliveTimeoutSeconds: timeout = 3 * interval,
  } = props;
  if (outerMss !== undefined && protocol !== 'TCP') {
    propPath
      .at('outerMss')
      .invalid(outerMss, 'applies to a tunnel over TCP; set protocol to Protocol.TCP, or use pathMtu');
  }
  if (timeout < 2 * interval) {
    propPath
      .at('keepaliveTimeoutSeconds')
      .invalid(timeout, `is less than twice the interval, which OpenVPN refuses; give ${2 * interval} or more`);
  }
  const dns = resolveDns(props, propPath);
  const pod = resolvePod(context, props, 'openvpn-gateway');
  const pki = props.pki._pki;
  const exposure = props.exposure._exposure;
  return {
    ...props,
    ...pod,
    pki,
    exposure,
    dns,
    keepalive: [interval, timeout],
    credentials:
      pki.kind === 'secrets'
        ? pki
        : {
            secretName: `${pod.name}-server`,
            certificateKey: KEY_FILES.cert,
            privateKeyKey: KEY_FILES.key,
            ca: pki.ca,
          },
    remote: {
      host: exposure.host ?? `${pod.name}.${pod.namespace}.svc.${props.network._facts.clusterDomain}`,
      port: exposure.type === 'NodePort' ? exposure.nodePort! : exposure.port,
      protocol,
      serverCommonName: (pki.kind === 'secrets' ? pki.serverCommonName : undefined) ?? pod.name,
    },
  };
}

function resolveDns(
  { network, dnsServers, searchDomains: given, clientCidr }: Props,
  propPath: PropPath,
): Dns | undefined {
  const { dnsIp, clusterDomain } = network._facts;
  if (dnsServers === undefined && dnsIp?.family === 6) {
    propPath
      .at("dnsServers (by default the network's dnsIp)")
      .invalid(String(dnsIp), 'is IPv6, which the tunnel does not carry; give an IPv4 resolver, or [] for none');
  }
  const servers = dnsServers ?? (dnsIp ? [dnsIp] : []);
  if (servers.length === 0) {
    return given?.length
      ? propPath.at('searchDomains').invalid(given, "needs a resolver; set the network's dnsIp, or dnsServers")
      : undefined;
  }
  servers.forEach((server, index) => {
    if (clientCidr.contains(server)) {
      propPath
        .at('dnsServers')
        .at(index)
        .invalid(String(server), `lies in clientCidr ${clientCidr}, where clients reach nothing; give another`);
    }
  });
  const searchDomains = given ?? [`svc.${clusterDomain}`, clusterDomain];
  const resolveDomains = [
    clusterDomain,
    ...searchDomains.filter((domain) => !`.${domain}`.endsWith(`.${clusterDomain}`)),
  ];
  const longest = LONGEST_LINE - 'push "dns server 0 resolve-domains "'.length;
  const tooLong = [...searchDomains, ...resolveDomains].find((domain) => domain.length > longest);
  if (tooLong) {
    propPath
      .at('searchDomains')
      .invalid(tooLong, `is too long for a line of OpenVPN's; use at most ${longest} characters`);
  }
  return { servers, searchDomains, resolveDomains };
}

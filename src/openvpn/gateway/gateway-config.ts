import { Dns, resolveDns } from './dns';
import { Exposure, OpenVpnExposure, openVpnExposure } from './exposure';
import { extraDirective, warnOfUnknownDirectives } from './extra-directives';
import { OpenVpnGatewayProps } from './gateway-props';
import { secretKeyRef } from '../../kube/secret-key-ref';
import { Workload, WORKLOAD_FIELDS } from '../../kube/workload-options';
import { ConstructContext } from '../../network/construct-context';
import { Cidr } from '../../values/address';
import { domainName } from '../../values/names';
import {
  absentMeans,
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
} from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { GATEWAY_APP_NAME } from '../../values/vpn-names';
import { Credentials, openVpnPki, Pki } from '../pki';
import { PodConfig, resolvePod } from '../pod-config';
import { KEY_FILES } from '../pod-files';
import { POD_FIELDS } from '../pod-options';
import { serial } from './serial';
import { DATA_CIPHERS, ipv4Address, Remote, tunnelProtocol, tunnelCidr } from '../values';

/** `OpenVpnGatewayProps`, checked and with defaults filled in. */
export interface GatewayConfig extends PodConfig {
  readonly pki: Pki;
  readonly exposure: Exposure;
  readonly remote: Remote;
  readonly clientCidr: Cidr;
  readonly replicas: number;
  readonly revokedSerials: readonly string[];
  readonly dns?: Dns;
  readonly outerMss?: number;
  readonly keepaliveIntervalSeconds: number;
  readonly keepaliveTimeoutSeconds: number;
  readonly dataCiphers: readonly string[];
  readonly extraDirectives: readonly string[];
  readonly serverSideApply: boolean;
  readonly updaterResources: Workload['resources'];
  /** Undefined without an exporter. */
  readonly updateMetricsPort?: number;
}

/** A list with a maximum length. Older clients read `dhcp-option`, which takes only so many DNS servers and domains. */
function atMost<T>(maxLength: number, item: Parser<T>): Parser<T[]> {
  return refine(distinct(listOf(item)), (list, propPath) =>
    list.length <= maxLength ? list : propPath.invalid(list, `has more than clients take; give at most ${maxLength}`),
  );
}

export const parseGatewayProps = struct<OpenVpnGatewayProps>()({
  ...POD_FIELDS,
  pki: openVpnPki,
  exposure: withDefault(openVpnExposure, OpenVpnExposure.clusterIp()),
  protocol: withDefault(tunnelProtocol, 'UDP'),
  clientCidr: withDefault(tunnelCidr, '10.20.0.0/24'),
  replicas: withDefault(integer(1, 100), 1),
  tlsCrypt: absentMeans('that anyone can start a TLS handshake', optional(secretKeyRef)),
  revokedSerials: absentMeans('that no certificate is revoked', withDefault(distinct(listOf(serial)), [])),
  dnsServers: optional(atMost(4, ipv4Address)),
  searchDomains: optional(atMost(10, domainName)),
  outerMss: optional(integer(536, 65495)),
  keepaliveIntervalSeconds: withDefault(integer(1, 3600), 5),
  keepaliveTimeoutSeconds: optional(integer(2, 43200)),
  dataCiphers: absentMeans('every cipher', withDefault(distinct(nonEmptyListOf(oneOf(DATA_CIPHERS))), DATA_CIPHERS)),
  extraDirectives: withDefault(listOf(extraDirective), []),
  serverSideApply: withDefault(bool, false),
  updaterResources: optional(WORKLOAD_FIELDS.resources),
  updateMetricsPort: optional(integer(1024, 65535)),
});

type ParsedGatewayProps = ReturnType<typeof parseGatewayProps>;

export function resolveGateway(context: ConstructContext, props: ParsedGatewayProps): GatewayConfig {
  const { propPath } = context;
  if (props.outerMss !== undefined && props.protocol !== 'TCP') {
    const problem = 'applies to a tunnel over TCP; set protocol to Protocol.TCP, or use pathMtu';
    propPath.at('outerMss').invalid(props.outerMss, problem);
  }
  warnOfUnknownDirectives(context, props.extraDirectives);
  const keepaliveTimeoutSeconds = resolveKeepaliveTimeout(props, propPath);
  const dns = resolveDns(props, propPath);
  const pod = resolvePod(context, props, GATEWAY_APP_NAME);
  const pki = props.pki._pki;
  return {
    ...props,
    ...pod,
    pki,
    exposure: props.exposure._exposure,
    dns,
    keepaliveTimeoutSeconds,
    updaterResources: props.updaterResources ?? defaultUpdaterResources(props),
    updateMetricsPort: resolveUpdateMetricsPort(props, propPath),
    credentials: serverCredentials(pki, pod.name),
    remote: resolveRemote(props, pod.name, pod.namespace),
  };
}

function resolveKeepaliveTimeout(props: ParsedGatewayProps, propPath: PropPath): number {
  const interval = props.keepaliveIntervalSeconds;
  const timeout = props.keepaliveTimeoutSeconds ?? 3 * interval;
  if (timeout < 2 * interval) {
    const problem = `is less than twice the interval, which OpenVPN refuses; give ${2 * interval} or more`;
    propPath.at('keepaliveTimeoutSeconds').invalid(timeout, problem);
  }
  return timeout;
}

/** A ResourceQuota on limits refuses a pod unless each of its containers has them. */
function defaultUpdaterResources({ resources }: ParsedGatewayProps): Workload['resources'] {
  const limits = Object.entries(resources.limits).filter(([name]) => name === 'cpu' || name === 'memory');
  return { requests: {}, limits: Object.fromEntries(limits) };
}

function resolveUpdateMetricsPort(
  { exporter, updateMetricsPort }: ParsedGatewayProps,
  propPath: PropPath,
): number | undefined {
  if (exporter) return updateMetricsPort ?? (exporter.port === 65535 ? 65534 : exporter.port + 1);
  if (updateMetricsPort === undefined) return undefined;
  return propPath.at('updateMetricsPort').invalid(updateMetricsPort, 'has no use without metrics; set exporter too');
}

function serverCredentials(pki: Pki, gatewayName: string): Credentials {
  if (pki.kind === 'secrets') return pki;
  return {
    secretName: `${gatewayName}-server`,
    certificateKey: KEY_FILES.cert,
    privateKeyKey: KEY_FILES.key,
    ca: pki.ca,
  };
}

function resolveRemote(props: ParsedGatewayProps, name: string, namespace: string): Remote {
  const exposure = props.exposure._exposure;
  const pki = props.pki._pki;
  const serviceHost = `${name}.${namespace}.svc.${props.network._facts.clusterDomain}`;
  const givenCommonName = pki.kind === 'secrets' ? pki.serverCommonName : undefined;
  return {
    host: exposure.host ?? serviceHost,
    port: exposure.type === 'NodePort' ? exposure.nodePort! : exposure.port,
    protocol: props.protocol,
    serverCommonName: givenCommonName ?? name,
  };
}

import { ClusterNetworkProps } from './cluster-network-props';
import { imageOverrides, Images } from './images';
import { Cidr, cidrPerFamily, cidrs, IpAddress, ipAddress, IpFamily } from '../values/address';
import { HostAndPort, hostAndPort } from '../values/host-and-port';
import { imageRegistry } from '../values/image';
import { MIN_MTU, mtu } from '../values/mtu';
import { dnsSubdomain, domainName } from '../values/names';
import { bool, distinct, integer, listOf, optional, Parser, rawText, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** `ClusterNetworkProps`, checked and settled. */
export interface ClusterFacts {
  readonly podCidrs: readonly Cidr[];
  readonly serviceCidrs: readonly Cidr[];
  readonly nodeCidrs?: readonly Cidr[];
  /** The pods' address families, IPv4 first. */
  readonly families: readonly IpFamily[];
  readonly nodeCidrMaskSize: Readonly<Record<IpFamily, number>>;
  readonly mtu?: number;
  /** 34 for Kubernetes 1.34. */
  readonly kubernetesMinor?: number;
  readonly apiServer?: Required<HostAndPort>;
  readonly clusterDomain: string;
  readonly dnsIp?: IpAddress;
  readonly images: Images;
  readonly pullSecrets: readonly string[];
  readonly strict: boolean;
}

const kubernetesMinor: Parser<number> = (value, propPath) => {
  // The number 1.30 would be read as 1.3.
  if (typeof value === 'number') return propPath.invalid(value, 'is a number; write the version as a string, like "1.34"');
  const parts = /^v?1\.(\d{1,3})(\.(\d+|x))?([-+].*)?$/i.exec(rawText(value, propPath));
  return parts ? Number(parts[1]) : propPath.invalid(value, 'is not a Kubernetes version; write it like "1.34" or "v1.34.3"');
};

const apiServer: Parser<Required<HostAndPort>> = (value, propPath) => {
  const [, scheme, rest] = /^(?:(\w+):\/\/)?(.*?)\/*$/s.exec(rawText(value, propPath))!;
  if (scheme && scheme.toLowerCase() !== 'https') propPath.invalid(value, 'does not use TLS; write it with "https://"');
  const { host, port } = hostAndPort(rest, propPath);
  if (port === undefined && !scheme) propPath.invalid(value, 'has no port; write it like "https://192.168.0.10:6443"');
  return { host, port: port ?? 443 };
};

const parseProps = struct<ClusterNetworkProps>()({
  podCidrs: cidrPerFamily,
  serviceCidrs: cidrPerFamily,
  nodeCidrs: optional(cidrs),
  nodeCidrMaskSize: optional(integer(1, 30)),
  nodeCidrMaskSizeV6: optional(integer(1, 126)),
  mtu: optional(mtu),
  kubernetesVersion: optional(kubernetesMinor),
  apiServer: optional(apiServer),
  clusterDomain: withDefault(domainName, 'cluster.local'),
  dnsIp: optional(ipAddress),
  imageRegistry: optional(imageRegistry),
  imageOverrides: withDefault(imageOverrides, {}),
  imagePullSecrets: withDefault(distinct(listOf(dnsSubdomain)), []),
  strict: withDefault(bool, false),
});

type Props = ReturnType<typeof parseProps>;

const UNUSABLE = Object.entries({
  '0.0.0.0/8': 'reserved',
  '127.0.0.0/8': 'loopback',
  '169.254.0.0/16': 'link-local',
  '224.0.0.0/4': 'multicast',
  '::/127': 'loopback',
  'fe80::/10': 'link-local',
  'ff00::/8': 'multicast',
}).map(([range, use]) => ({ range: Cidr.of(range), use }));

/** Refuses a range whose addresses cannot be handed to pods, Services or tunnels. */
export function refuseUnusableRange(range: Cidr, propPath: PropPath): void {
  const hit = UNUSABLE.find((each) => each.range.overlaps(range));
  if (hit) propPath.invalid(String(range), `overlaps the ${hit.use} range ${hit.range}; pick a range outside it`);
}

export function resolveFacts(given: ClusterNetworkProps, propPath: PropPath): ClusterFacts {
  const props = parseProps(given, propPath);
  const families = props.podCidrs.map(({ family }) => family).sort();
  checkRanges(props, propPath);
  checkAddresses(props, propPath);
  if (props.mtu !== undefined && families.includes(6) && props.mtu < MIN_MTU[6]) {
    propPath.at('mtu').invalid(props.mtu, `is too small for IPv6; use links of at least ${MIN_MTU[6]}`);
  }
  return {
    ...props,
    families,
    nodeCidrMaskSize: { 4: props.nodeCidrMaskSize ?? 24, 6: props.nodeCidrMaskSizeV6 ?? 64 },
    kubernetesMinor: props.kubernetesVersion,
    images: new Images(props.imageRegistry, props.imageOverrides),
    pullSecrets: props.imagePullSecrets,
  };
}

function checkRanges(props: Props, propPath: PropPath): void {
  const podsOf = (family: IpFamily): Cidr | undefined => props.podCidrs.find((range) => range.family === family);
  props.podCidrs.forEach((range, index) => refuseUnusableRange(range, propPath.at('podCidrs').at(index)));
  props.serviceCidrs.forEach((range, index) => {
    const at: PropPath = propPath.at('serviceCidrs').at(index);
    const pods = podsOf(range.family);
    refuseUnusableRange(range, at);
    if (!pods) at.invalid(String(range), `is IPv${range.family}, but no pod would have such an address; add a range to podCidrs, or remove this one`);
    if (pods.overlaps(range)) at.invalid(String(range), `overlaps the pod range ${pods}; pick a range outside it`);
  });
  for (const [family, prop] of [[4, 'nodeCidrMaskSize'], [6, 'nodeCidrMaskSizeV6']] as const) {
    const size = props[prop];
    const pods = podsOf(family);
    const at: PropPath = propPath.at(prop);
    if (size === undefined) continue;
    if (!pods) at.invalid(size, `is for IPv${family}, which podCidrs lacks; remove it`);
    if (size < pods.prefix) at.invalid(size, `would give each node more than all of ${pods}; use ${pods.prefix} or more`);
  }
}

function checkAddresses({ apiServer: api, dnsIp, serviceCidrs, podCidrs, clusterDomain }: Props, propPath: PropPath): void {
  const host = api?.host;
  const services = host instanceof IpAddress && serviceCidrs.find((range) => range.contains(host));
  if (services) propPath.at('apiServer').invalid(String(host), `lies in the Service range ${services}; give the address of a control plane or its load balancer`);
  if (typeof host === 'string' && (/^kubernetes(\.default)?$|\.svc$/.test(host) || host.endsWith(`.svc.${clusterDomain}`))) {
    propPath.at('apiServer').invalid(host, "is a Service's name, which the nodes cannot look up; give the address of a control plane or its load balancer");
  }
  const pods = dnsIp && podCidrs.find((range) => range.contains(dnsIp));
  if (pods) propPath.at('dnsIp').invalid(String(dnsIp), `lies in the pod range ${pods}; give the DNS Service's address, which does not change`);
}

/** The variables that send a pod straight to the API server, where its address is known. */
export function apiServerEnv({ apiServer: api }: ClusterFacts): Record<string, string> {
  return api ? { KUBERNETES_SERVICE_HOST: String(api.host), KUBERNETES_SERVICE_PORT: String(api.port) } : {};
}

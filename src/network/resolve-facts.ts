import { ClusterDnsOptions, ClusterNetworkProps } from './cluster-network-props';
import { ClusterFacts, KUBE_DNS } from '../model/facts';
import { imageOverrides, Images } from '../model/images';
import { Cidr, cidrs, IpAddress, ipAddress, IpFamily } from '../values/address';
import { HostAndPort, hostAndPort } from '../values/host-and-port';
import { imageRegistry } from '../values/image';
import { unique } from '../values/lists';
import { MIN_MTU, mtu } from '../values/mtu';
import { dnsLabel, dnsSubdomain, domainName, labels } from '../values/names';
import { bool, distinct, integer, listOf, optional, Parser, refine, struct, text, withDefault } from '../values/parse';
import { portNumber } from '../values/port';
import { PropPath } from '../values/prop-path';
import { refuseUnusableRange } from '../values/unusable-ranges';

const kubernetesMinor: Parser<number> = (value, propPath) => {
  // The number 1.30 would be read as 1.3.
  if (typeof value === 'number') {
    return propPath.invalid(value, 'is a number; write the version as a string, like "1.34"');
  }
  const parts = /^v?1\.(\d{1,3})(\.(\d+|x))?([-+].*)?$/i.exec(text(value, propPath));
  if (!parts) return propPath.invalid(value, 'is not a Kubernetes version; write it like "1.34" or "v1.34.3"');
  return Number(parts[1]);
};

const apiServer: Parser<Required<HostAndPort>> = (value, propPath) => {
  const [, scheme, rest] = /^(?:(\w+):\/\/)?(.*?)\/*$/s.exec(text(value, propPath))!;
  if (scheme && scheme.toLowerCase() !== 'https') propPath.invalid(value, 'does not use TLS; write it with "https://"');
  const { host, port } = hostAndPort(rest, propPath);
  if (port === undefined && !scheme) propPath.invalid(value, 'has no port; write it like "https://192.168.0.10:6443"');
  return { host, port: port ?? 443 };
};

const dnsPods = struct<ClusterDnsOptions>()({
  namespace: dnsLabel,
  labels: refine(labels, (given, propPath) =>
    Object.keys(given).length > 0 ? given : propPath.invalid(given, 'would select every pod; give a label'),
  ),
  serviceName: dnsLabel,
  podPort: withDefault(portNumber, 53),
});

const namespacePattern: Parser<string> = refine(text, (pattern, propPath) =>
  /^[a-z0-9][-a-z0-9]{0,61}\*$/.test(pattern) ? pattern : dnsLabel(pattern, propPath),
);

const parseProps = struct<ClusterNetworkProps>()({
  podCidrs: cidrs,
  serviceCidrs: cidrs,
  nodeCidrs: optional(cidrs),
  podsInNodeCidrs: withDefault(bool, false),
  nodeCidrMaskSize: optional(integer(1, 30)),
  nodeCidrMaskSizeV6: optional(integer(1, 126)),
  mtu: optional(mtu),
  kubernetesVersion: optional(kubernetesMinor),
  apiServer: optional(apiServer),
  clusterDomain: withDefault(domainName, 'cluster.local'),
  dnsIp: optional(ipAddress),
  dnsPods: withDefault(dnsPods, KUBE_DNS),
  systemNamespaces: withDefault(distinct(listOf(namespacePattern)), []),
  imageRegistry: optional(imageRegistry),
  imageOverrides: withDefault(imageOverrides, {}),
  imagePullSecrets: withDefault(distinct(listOf(dnsSubdomain)), []),
  strict: withDefault(bool, false),
});

type Props = ReturnType<typeof parseProps>;

export function resolveFacts(given: ClusterNetworkProps, propPath: PropPath): ClusterFacts {
  const props = parseProps(given, propPath);
  const families = unique(props.podCidrs.map(({ family }) => family)).sort();
  props.podCidrs.forEach((range, index) => refuseUnusableRange(range, propPath.at('podCidrs').at(index)));
  props.serviceCidrs.forEach((range, index) => checkServiceCidr(range, props, propPath.at('serviceCidrs').at(index)));
  checkMaskSize(props.nodeCidrMaskSize, 4, props, propPath.at('nodeCidrMaskSize'));
  checkMaskSize(props.nodeCidrMaskSizeV6, 6, props, propPath.at('nodeCidrMaskSizeV6'));
  checkApiServer(props, propPath.at('apiServer'));
  checkDnsIp(props, propPath.at('dnsIp'));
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

function podCidrOf({ podCidrs }: Props, family: IpFamily): Cidr | undefined {
  return podCidrs.find((range) => range.family === family);
}

function checkServiceCidr(range: Cidr, props: Props, propPath: PropPath): void {
  refuseUnusableRange(range, propPath);
  if (!podCidrOf(props, range.family)) {
    const fix = 'add a range to podCidrs, or remove this one';
    propPath.invalid(String(range), `is IPv${range.family}, but no pod would have such an address; ${fix}`);
  }
  const podCidr = props.podCidrs.find((pods) => pods.overlaps(range));
  if (podCidr) {
    propPath.invalid(String(range), `overlaps the pod range ${podCidr}; pick a range outside it`);
  }
}

function checkMaskSize(maskSize: number | undefined, family: IpFamily, props: Props, propPath: PropPath): void {
  if (maskSize === undefined) return;
  const podCidr = podCidrOf(props, family);
  if (!podCidr) propPath.invalid(maskSize, `is for IPv${family}, which podCidrs lacks; remove it`);
  if (maskSize < podCidr.prefix) {
    propPath.invalid(maskSize, `would give each node more than all of ${podCidr}; use ${podCidr.prefix} or more`);
  }
}

function checkApiServer(props: Props, propPath: PropPath): void {
  const host = props.apiServer?.host;
  const fix = 'give the address of a control plane or its load balancer';
  if (host instanceof IpAddress) {
    const serviceCidr = props.serviceCidrs.find((range) => range.contains(host));
    if (serviceCidr) propPath.invalid(String(host), `lies in the Service range ${serviceCidr}; ${fix}`);
  } else if (host !== undefined && isServiceName(host, props.clusterDomain)) {
    propPath.invalid(host, `is a Service's name, which the nodes cannot look up; ${fix}`);
  }
}

function isServiceName(host: string, clusterDomain: string): boolean {
  return /^kubernetes(\.default)?$|\.svc$/.test(host) || host.endsWith(`.svc.${clusterDomain}`);
}

function checkDnsIp({ dnsIp, podCidrs }: Props, propPath: PropPath): void {
  const podCidr = dnsIp && podCidrs.find((range) => range.contains(dnsIp));
  if (podCidr) {
    const fix = "give the DNS Service's address, which does not change";
    propPath.invalid(String(dnsIp), `lies in the pod range ${podCidr}; ${fix}`);
  }
}

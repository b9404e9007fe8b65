import { labelMap, list, numberOrString, optionalString, someFields, strings } from './fields';
import { portProtocol } from './kubernetes-rules';
import { net } from './nets';
import { KnownObject, KnownObjects, pathOf, specOf } from './objects';
import { DnsPods } from '../../model/facts';
import { integer, optional } from '../../values/parse';
import { portNumber } from '../../values/port';
import { API_SERVICE, Service, ServiceEndpoints, ServicePort } from '../cluster';
import { addressesOf, tryParseNet } from '../sets/addresses';
import { PROTOCOL_NUMBERS } from '../sets/traffic';

const { TCP, UDP } = PROTOCOL_NUMBERS;

const PLAIN = {
  type: 'service',
  endpoints: [],
  serviceType: 'ClusterIP',
  hasClusterIp: true,
  keepsSource: false,
} as const;

export function dnsServiceName({ namespace, serviceName }: DnsPods): string {
  return `${namespace}/${serviceName}`;
}

/** The Services that every cluster has, with the ports that kubeadm gives them. The input's own replace them. */
function builtInServices(dnsPods: DnsPods): Service[] {
  const dnsPorts = [
    { name: 'dns', protocol: UDP, port: 53, targetPort: dnsPods.podPort },
    { name: 'dns-tcp', protocol: TCP, port: 53, targetPort: dnsPods.podPort },
    { name: 'metrics', protocol: TCP, port: 9153, targetPort: 9153 },
  ];
  const selector = new Map(Object.entries(dnsPods.labels));
  const apiPorts = [{ name: 'https', protocol: TCP, port: 443, targetPort: 6443 }];
  return [
    { ...PLAIN, name: dnsServiceName(dnsPods), namespace: dnsPods.namespace, selector, ports: dnsPorts },
    { ...PLAIN, name: API_SERVICE, namespace: 'default', ports: apiPorts },
  ];
}

const serviceSpec = someFields({
  type: optionalString,
  selector: labelMap,
  clusterIP: optionalString,
  clusterIPs: strings,
  externalTrafficPolicy: optionalString,
  ports: list(
    someFields({
      name: optionalString,
      protocol: portProtocol,
      port: portNumber,
      targetPort: optional(numberOrString),
      nodePort: optional(integer(0, 65535)),
    }),
  ),
});

export function readServices(objects: KnownObjects, dnsPods: DnsPods): Map<string, Service> {
  const endpoints = new Map<string, ServiceEndpoints[]>();
  for (const object of objects.of('endpoints')) {
    const { namespace, name } = object.origin;
    const service = `${namespace}/${object.labels.get('kubernetes.io/service-name') ?? name}`;
    endpoints.set(service, [...(endpoints.get(service) ?? []), ...readEndpoints(object)]);
  }
  const services = [...builtInServices(dnsPods), ...objects.of('service').map(readService)];
  return new Map(services.map((each) => [each.name, { ...each, endpoints: endpoints.get(each.name) ?? [] }]));
}

function readService(object: KnownObject): Service {
  const spec = specOf(object, serviceSpec);
  const { namespace, name } = object.origin;
  const clusterIps = [spec.clusterIP ?? '', ...spec.clusterIPs].flatMap((text) => tryParseNet(text) ?? []);
  return {
    ...PLAIN,
    name: `${namespace}/${name}`,
    namespace: namespace!,
    selector: spec.selector.size > 0 ? spec.selector : undefined,
    ports: spec.ports.map((port): ServicePort => ({ ...port, targetPort: port.targetPort || port.port })),
    serviceType: spec.type ?? PLAIN.serviceType,
    hasClusterIp: spec.clusterIP !== 'None' && spec.type !== 'ExternalName',
    clusterIps: clusterIps.length > 0 ? addressesOf(clusterIps) : undefined,
    keepsSource: spec.externalTrafficPolicy === 'Local',
  };
}

const ports = list(someFields({ name: optionalString, protocol: portProtocol, port: portNumber }));
const addresses = list(someFields({ ip: net }));
const endpointsFields = someFields({ subsets: list(someFields({ addresses, notReadyAddresses: addresses, ports })) });
const sliceFields = someFields({ ports, endpoints: list(someFields({ addresses: strings })) });

/** Felix ignores readiness. */
function readEndpoints(object: KnownObject): ServiceEndpoints[] {
  if (object.origin.kind === 'EndpointSlice') {
    const slice = sliceFields(object.manifest, pathOf(object));
    const ips = slice.endpoints.flatMap((each) => each.addresses).flatMap((text) => tryParseNet(text) ?? []);
    return ips.length > 0 ? [{ addresses: addressesOf(ips), ports: slice.ports }] : [];
  }
  return endpointsFields(object.manifest, pathOf(object)).subsets.map((subset) => ({
    addresses: addressesOf([...subset.addresses, ...subset.notReadyAddresses].map(({ ip }) => ip)),
    ports: subset.ports,
  }));
}

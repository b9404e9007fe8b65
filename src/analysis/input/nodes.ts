import { calicoProtocol } from './calico-rule';
import { list, optionalString, someFields, string, strings } from './fields';
import { net } from './nets';
import { KnownObject, KnownObjects, pathOf, specOf } from './objects';
import { grouped } from '../../values/lists';
import { portNumber } from '../../values/port';
import { HostEndpoint, Node } from '../cluster';
import { AUTOMATIC_LABEL, LabelSource } from '../labels';
import { Addresses, addressesOf, familiesOf, FAMILY_ADDRESSES, tryParseNet } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';

const KUBELET_LABELS = ['kubernetes.io/hostname', 'kubernetes.io/os', 'kubernetes.io/arch'];
const TUNNEL_ANNOTATION = /^projectcalico\.org\/IPv[46](IPIPTunnel|VXLANTunnel|WireguardInterface)Addr$/;
const ALLOW_ALL_PROFILE = /^(projectcalico-default-allow$|kns\.)/;

const hostEndpointSpec = someFields({
  node: string,
  interfaceName: optionalString,
  expectedIPs: list(net),
  profiles: strings,
  ports: list(someFields({ name: string, protocol: calicoProtocol, port: portNumber })),
});
const nodeStatus = someFields({ addresses: list(someFields({ type: optionalString, address: string })) });

export interface NodeContext {
  /** Those that a node can have. */
  readonly addresses: Addresses;
  /** Those from which a node can call a pod through a tunnel. */
  readonly tunnelAddresses: Addresses;
  /** The label keys of the pods, which a node that is not in the input is taken not to have. */
  readonly podLabelKeys: ReadonlySet<string>;
}

export interface Nodes {
  readonly nodes: readonly Node[];
  readonly describeNode: (labels: ReadonlyMap<string, string>) => Node;
}

/** The Node objects, the nodes that host endpoints name, and without Node objects one that stands for the others. */
export function readNodes(objects: KnownObjects, { addresses, tunnelAddresses, podLabelKeys }: NodeContext): Nodes {
  const isAutomatic = objects.of('settings', 'KubeControllersConfiguration').some(createsHostEndpoints);
  const automatic = (labels: LabelSource): HostEndpoint[] => (isAutomatic ? [automaticEndpoint(labels)] : []);
  const unknownLabels = (owner: string): LabelSource => ({
    owner,
    values: new Map(),
    generated: KUBELET_LABELS,
    mayHave: (key) => !podLabelKeys.has(key) && !key.startsWith('projectcalico.org/'),
  });

  const declared = new Map(objects.of('node').map((object) => [object.origin.name, object]));
  const written = grouped(objects.of('hostEndpoint').map(readHostEndpoint), ({ node }) => node);
  const endpointsByNode = new Map(written.map((group) => [group[0].node, group.map(({ endpoint }) => endpoint)]));

  const nodes = [...new Set([...declared.keys(), ...endpointsByNode.keys()])].sort().map((name): Node => {
    const object = declared.get(name);
    const labels = object ? { owner: `Node ${name}`, values: object.labels } : unknownLabels(`Node ${name}`);
    const own = endpointsByNode.get(name) ?? [];
    const expected = RangeSet.union(own.flatMap(({ expectedAddresses }) => expectedAddresses ?? []));
    const known = [object && internalAddresses(object), expected].find((each) => each && !each.isEmpty);
    // A dump has the automatic host endpoints too.
    const hasAutomatic = own.some((endpoint) => endpoint.labels.values.has(AUTOMATIC_LABEL[0]));
    const hostEndpoints = hasAutomatic ? own : [...own, ...automatic(labels)];
    return {
      name,
      labels,
      addresses: known ?? addresses,
      hasKnownAddresses: known !== undefined,
      tunnelAddresses: object ? tunnelAddressesOf(object, tunnelAddresses) : tunnelAddresses,
      hostEndpoints,
    };
  });

  const standIn = (labels: LabelSource): Node => ({
    labels,
    addresses,
    hasKnownAddresses: false,
    tunnelAddresses,
    hostEndpoints: automatic(labels),
  });
  return {
    nodes: declared.size > 0 ? nodes : [...nodes, standIn(unknownLabels('the node'))],
    describeNode: (values) => standIn({ owner: 'the node', values, generated: KUBELET_LABELS }),
  };
}

function createsHostEndpoints({ manifest }: KnownObject): boolean {
  const settings = manifest.spec?.controllers?.node?.hostEndpoint;
  return settings?.autoCreate === 'Enabled' && settings.createDefaultHostEndpoint !== 'Disabled';
}

export function automaticEndpoint(nodeLabels: LabelSource): HostEndpoint {
  const labels = { ...nodeLabels, values: new Map([...nodeLabels.values, AUTOMATIC_LABEL]) };
  return { labels, ports: [], isWildcard: true, allowsByProfile: true };
}

function readHostEndpoint(object: KnownObject): { node: string; endpoint: HostEndpoint } {
  const { node, interfaceName, expectedIPs, profiles, ports } = specOf(object, hostEndpointSpec);
  const allowsAll = profiles.some((profile) => ALLOW_ALL_PROFILE.test(profile));
  const endpoint: HostEndpoint = {
    labels: { owner: `HostEndpoint ${object.origin.name}`, values: object.labels },
    ports,
    isWildcard: interfaceName === '*',
    expectedAddresses:
      object.labels.has(AUTOMATIC_LABEL[0]) && interfaceName === '*' ? undefined : addressesOf(expectedIPs),
    allowsByProfile: allowsAll || (profiles.length > 0 ? undefined : false),
  };
  return { node, endpoint };
}

/** Those that calico-node has noted on the Node, and any possible one of an IP family for which it has noted none. */
function tunnelAddressesOf({ manifest }: KnownObject, possible: Addresses): Addresses {
  const annotations = Object.entries(manifest.metadata.annotations ?? {}).filter(([key]) =>
    TUNNEL_ANNOTATION.test(key),
  );
  const noted = addressesOf(annotations.flatMap(([, text]) => tryParseNet(String(text)) ?? []));
  const notedFamilies = RangeSet.union(familiesOf(noted).map((family) => FAMILY_ADDRESSES[family]));
  return noted.or(possible.minus(notedFamilies));
}

function internalAddresses(object: KnownObject): Addresses {
  const { addresses } = nodeStatus(object.manifest.status, pathOf(object).at('status'));
  const internal = addresses.filter(({ type }) => type === 'InternalIP');
  return addressesOf(internal.flatMap(({ address }) => tryParseNet(address) ?? []));
}

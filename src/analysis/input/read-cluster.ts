import { readDatapath } from './datapath';
import { someFields, strings } from './fields';
import { DEFAULT_NAME, InheritedLabels } from './inherited-labels';
import { detectInstall, Install, StatedInstall } from './install';
import { readNodes } from './nodes';
import { InputObject, KnownObject, KnownObjects, specOf } from './objects';
import { readPolicies, readTiers } from './policies';
import { Pools, readPools } from './pools';
import { dnsServiceName, readServices } from './services';
import { readVpnAccessLists, readVpnClients, VpnClaims } from './vpn';
import { PodFactory, readWorkloads } from './workloads';
import { DnsPods, KUBE_DNS } from '../../model/facts';
import { Cidr, IpAddress } from '../../values/address';
import { AddressPlan, Cluster, LabelledAddresses, Service, UnreadObject, Workload } from '../cluster';
import { finding, Finding } from '../finding';
import { NAMESPACE_LABEL } from '../labels';
import { addressesOf, NO_ADDRESSES, tryParseNet, UNICAST_ADDRESSES } from '../sets/addresses';

/** What is known about the cluster apart from its manifests. */
export interface ReadOptions extends StatedInstall {
  readonly podCidrs?: readonly Cidr[];
  readonly serviceCidrs?: readonly Cidr[];
  readonly nodeCidrs?: readonly Cidr[];
  readonly dnsIp?: IpAddress;
  readonly dnsPods?: DnsPods;
  /** The CIDRs of a mesh into which the pods' routes lead directly, so that nodes call pods from those. */
  readonly routedMeshCidrs?: readonly Cidr[];
  readonly apiServerPort?: number;
  readonly calicoNamespace?: string;
  /** The namespace of an object that names none. */
  readonly defaultNamespace?: string;
  /** Kinds that cannot be read, such as HelmRelease, and that the user knows to hold no policy. */
  readonly ignoreKinds?: readonly string[];
  readonly vpn?: VpnClaims;
}

export function readCluster(input: readonly InputObject[], options: ReadOptions = {}): Cluster {
  const { defaultNamespace = DEFAULT_NAME, dnsPods = KUBE_DNS, routedMeshCidrs } = options;
  const objects = new KnownObjects(input, defaultNamespace);
  const install = detectInstall(objects, options);
  const pools = readPools(objects, install);
  const plan = addressPlan(options, pools);
  const unclaimed = UNICAST_ADDRESSES.minus(plan.services ?? NO_ADDRESSES);

  const inherited = new InheritedLabels(objects);
  const podAddresses = plan.pods ?? unclaimed;
  const pods = new PodFactory(inherited, podAddresses);
  const { workloads, replicas } = readWorkloads(objects.of('workload'), pods);
  const services = readServices(objects, dnsPods);
  const dnsService = services.get(dnsServiceName(dnsPods))!;
  const { nodes, describeNode } = readNodes(objects, {
    addresses: plan.nodes ?? unclaimed.minus(plan.pods ?? NO_ADDRESSES),
    tunnelAddresses: routedMeshCidrs ? addressesOf(routedMeshCidrs) : podAddresses,
    podLabelKeys: new Set(workloads.flatMap(({ labels }) => [...labels.values.keys()])),
  });
  const { policies, findings } = readPolicies(objects, install);
  const unread = objects
    .of('unread')
    .filter(({ origin }) => !options.ignoreKinds?.includes(origin.kind))
    .map(toUnread);

  const datapath = readDatapath(objects, install, pools);
  const hostAddresses = nodes
    .flatMap(({ hostEndpoints }) => hostEndpoints)
    .flatMap(({ labels, expectedAddresses: addresses }) => (addresses ? [{ labels, addresses }] : []));
  return {
    defaultNamespace,
    plan,
    podAddresses,
    datapath: routedMeshCidrs ? { ...datapath, hasTunnel: true } : datapath,
    system: {
      apiServerPorts: options.apiServerPort === undefined ? [] : [options.apiServerPort],
      calicoNamespace: options.calicoNamespace ?? install.calicoNamespace ?? 'kube-system',
      dnsService,
    },
    tiers: readTiers(objects, policies, install.ordering),
    policies,
    workloads,
    replicas,
    services,
    assumedDns: assumedDnsPods(dnsService, workloads, pods),
    addressSets: [...objects.of('networkSet').map((object) => readNetworkSet(object, inherited)), ...hostAddresses],
    nodes,
    vpnClients: options.vpn ? readVpnClients(options.vpn, workloads) : [],
    knowsVpnClients: options.vpn !== undefined,
    vpnAccessLists: options.ignoreKinds?.includes('ConfigMap') ? undefined : readVpnAccessLists(input),
    unread,
    findings: [...findings, ...unread.map(unreadFinding)],
    assumptions: assumptionsOf(install),
    describePod: (pod) => pods.describe(pod),
    describeNode,
  };
}

function addressPlan({ podCidrs, serviceCidrs, nodeCidrs, dnsIp }: ReadOptions, pools: Pools): AddressPlan {
  const knowsPods = podCidrs !== undefined || pools.isComplete;
  return {
    pods: knowsPods ? addressesOf([...(podCidrs ?? []), ...pools.list.map(({ cidr }) => cidr)]) : undefined,
    services: serviceCidrs && addressesOf(serviceCidrs),
    nodes: nodeCidrs && addressesOf(nodeCidrs),
    dnsIp,
  };
}

const networkSetSpec = someFields({ nets: strings });

function readNetworkSet(object: KnownObject, inherited: InheritedLabels): LabelledAddresses {
  const { kind, namespace, name } = object.origin;
  // Felix skips a net that it cannot parse.
  const addresses = addressesOf(specOf(object, networkSetSpec).nets.flatMap((text) => tryParseNet(text) ?? []));
  if (namespace === undefined) return { labels: { owner: `${kind} ${name}`, values: object.labels }, addresses };
  const values = new Map(object.labels).set(NAMESPACE_LABEL, namespace);
  const labels = { owner: `${kind} ${namespace}/${name}`, values };
  return { labels, namespaceLabels: inherited.namespace(namespace), addresses };
}

function assumedDnsPods(
  { name, namespace, selector: labels, ports }: Service,
  workloads: readonly Workload[],
  pods: PodFactory,
): Workload | undefined {
  if (!labels) return undefined;
  const podPorts = ports.map((each) =>
    typeof each.targetPort === 'number' ? { ...each, port: each.targetPort } : each,
  );
  const isDns = (workload: Workload): boolean =>
    workload.namespace === namespace && [...labels].every(([key, value]) => workload.labels.values.get(key) === value);
  return workloads.some(isDns) ? undefined : { ...pods.describe({ namespace, labels }, name), ports: podPorts };
}

/** A namespaced policy governs its own namespace. A chart or an application can install anything anywhere. */
function toUnread({ origin, manifest }: KnownObject): UnreadObject {
  const namespace = origin.kind.endsWith('NetworkPolicy') ? origin.namespace : undefined;
  return { origin, namespace, content: JSON.stringify([manifest.spec, manifest.specs]) };
}

function unreadFinding({ origin, namespace }: UnreadObject): Finding {
  const scope = namespace === undefined ? 'every answer' : `every answer about namespace ${namespace}`;
  const fix = origin.kind.endsWith('NetworkPolicy')
    ? 'if nothing enforces it, ignore its kind'
    : 'give the manifests that it installs, and ignore its kind';
  return finding(
    'input-not-read',
    origin,
    `may hold policy that cannot be read here, so ${scope} is "depends"; ${fix}`,
  );
}

function assumptionsOf({ enforcer, ordering, isVersionKnown }: Install): string[] {
  if (enforcer === 'none') return ['The pod network is Flannel with no policy controller, so no policy is enforced.'];
  const calico = `Calico ${ordering.line} enforces the policies${isVersionKnown ? '' : ', as no version was given'}.`;
  return [
    enforcer === 'calico' ? calico : "A controller enforces Kubernetes' NetworkPolicy, and no other kind.",
    'The cluster has no policies, network sets, host endpoints or Felix settings but those in the input.',
    'Unless the input has them, the namespace "default" and each ServiceAccount "default" have no labels.',
  ];
}

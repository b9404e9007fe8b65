import { AddressPlan, Cluster, NodeGroup, Outside, Service, VpnClient, Workload } from './cluster';
import { Analyzer } from './engine/analyzer';
import { Addresses, addressesOf, NO_ADDRESSES } from './sets/addresses';
import { Cidr } from '../values/address';
import { someOf, unique } from '../values/lists';
import { nearestChoice, show } from '../values/prop-path';

// Finds the peers that a question names. A name that matches nothing is an error, and never a "denied".

const MAX_LISTED_NAMES = 10;

function notFound(what: string, name: string, known: readonly string[]): never {
  const nearest = nearestChoice(name, known);
  const fix =
    nearest === undefined ? `it has ${someOf(known, MAX_LISTED_NAMES) || 'none'}` : `did you mean ${nearest}?`;
  throw new Error(`The input has no ${what} ${show(name)}; ${fix}`);
}

export function findWorkload(cluster: Cluster, namespace: string, name: string, kind?: string): Workload {
  const all = [...cluster.workloads, ...cluster.replicas.keys()];
  const namesakes = all.filter(({ origin }) => origin!.name === name);
  const inNamespace = namesakes.filter((workload) => workload.namespace === namespace);
  const found = inNamespace.filter(({ origin }) => !kind || origin!.kind.toLowerCase() === kind.toLowerCase());
  if (found.length === 1) return found[0];

  const wanted = `${namespace}/${name}`;
  const kindsOf = (workloads: readonly Workload[]): string =>
    workloads.map(({ origin }) => origin!.kind).join(' and a ');
  if (found.length > 1) throw new Error(`${wanted} is a ${kindsOf(found)}; give the kind too, as in ${found[0].name}`);
  if (inNamespace.length > 0) throw new Error(`${wanted} is no ${kind}, but a ${kindsOf(inNamespace)}`);
  if (namesakes.length === 1) {
    throw new Error(`The input has no workload ${show(wanted)}; did you mean ${namesakes[0].name}?`);
  }
  const names = cluster.workloads.map((workload) => workload.name);
  return notFound('workload', wanted, names);
}

export function findService(analyzer: Analyzer, namespace: string, name: string): Service {
  const { services } = analyzer.cluster;
  const service =
    services.get(`${namespace}/${name}`) ?? notFound('Service', `${namespace}/${name}`, [...services.keys()]);
  if (service.selector && analyzer.backendsOf(service).length === 0) {
    const labels = [...service.selector].map(([key, value]) => `${key}=${value}`).join(',');
    throw new Error(`Service ${service.name} selects no workload of the input; add the one that has ${labels}`);
  }
  return service;
}

/** The outside addresses of a CIDR, or the Service whose cluster IP it is. */
export function findAddress(analyzer: Analyzer, cidr: Cidr): Outside | Service {
  const { services, plan } = analyzer.cluster;
  const name = String(cidr.size === 1n ? cidr.first : cidr);
  const given = addressesOf([cidr]);
  const service = [...services.values()].find(({ clusterIps }) => clusterIps?.contains(given));
  if (service) return findService(analyzer, service.namespace, service.name.slice(service.namespace.length + 1));
  if (plan.services?.contains(given)) throw new Error(`${name} is in the Service range; name the Service`);
  const addresses = given.minus(reservedAddresses(plan));
  if (addresses.isEmpty) throw new Error(`${name} is in the pod range; name the workload`);
  return { type: 'outside', name, addresses };
}

/** The addresses that only pods and Services have. Under a cloud's CNI, other machines share the pod range. */
export function reservedAddresses({ pods, services, nodes }: AddressPlan): Addresses {
  return (pods ?? NO_ADDRESSES).minus(nodes ?? NO_ADDRESSES).or(services ?? NO_ADDRESSES);
}

export function anyNode({ nodes }: Cluster): NodeGroup {
  return { type: 'nodes', name: 'a node', nodes };
}

export function findNode({ nodes }: Cluster, name: string): NodeGroup {
  const names = nodes.flatMap((node) => node.name ?? []);
  const node = nodes.find((each) => each.name === name) ?? notFound('node', name, names);
  return { type: 'nodes', name: `node ${name}`, nodes: [node] };
}

/** The input's nodes with these labels. If the input does not list its nodes, one that has exactly these. */
export function findNodesByLabels(cluster: Cluster, labels: ReadonlyMap<string, string>): NodeGroup {
  const pairs = [...labels].map(([key, value]) => `${key}=${value}`);
  const name = pairs.length > 0 ? `a node with ${pairs.join(',')}` : 'a node without labels';
  const nodes = cluster.nodes.filter(
    (node) =>
      node.name !== undefined &&
      [node, ...node.hostEndpoints].some((each) =>
        [...labels].every(([key, value]) => each.labels.values.get(key) === value),
      ),
  );
  if (nodes.length > 0) return { type: 'nodes', name, nodes };
  const listsAllNodes = cluster.nodes.every((node) => node.name !== undefined);
  if (listsAllNodes) throw new Error(`The input has no node with ${pairs.join(',')}; check the labels`);
  return { type: 'nodes', name, nodes: [cluster.describeNode(labels)] };
}

export function findVpnClient({ vpnClients }: Cluster, gatewayPath: string, name: string): VpnClient {
  const ofGateway = vpnClients.filter((client) => client.gatewayPath === gatewayPath);
  const names = ofGateway.map(({ clientName }) => clientName);
  return (
    ofGateway.find(({ clientName }) => clientName === name) ?? notFound(`client of ${gatewayPath} called`, name, names)
  );
}

export function requireNamespace(clusters: readonly Cluster[], namespace: string): void {
  const known = unique(clusters.flatMap(({ workloads }) => workloads.map((workload) => workload.namespace)));
  if (!known.includes(namespace)) notFound('workload in namespace', namespace, known);
}

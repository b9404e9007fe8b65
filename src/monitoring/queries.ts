import { equals, isNoneOf, isOneOf, series } from './promql';
import { hasTarget, Subject } from './subject';
import { RangeClaim } from '../model/claims';
import { ObjectRef, podNetworkOf } from '../model/cluster-model';
import { grouped, sortedBy } from '../values/lists';

// The queries that the alerts and the dashboard share. Each function gives none if the app has nothing to measure.

/** A small pool has all of its blocks in use as a matter of course, and its nodes borrow from each other. */
const MIN_BLOCKS_TO_WATCH = 16;

/** Beyond this many, a query takes every object of the namespace, so that it does not grow with a VPN's clients. */
const MAX_NAMES = 20;

/** The share that is in use, by `ippool` and by `of`: addresses, blocks or node subnets. */
export function poolUsage(subject: Subject): string[] {
  const pools = subject.model.ranges.filter(({ role }) => role === 'pool');
  const podNetwork = podNetworkOf(subject.model);
  if (podNetwork?.blocksPerNode === 'one') {
    const podCidrs = pools.filter(({ owner }) => owner === podNetwork.owner);
    return podCidrs.map(nodeSubnetUsage);
  }
  if (!hasTarget(subject, 'kube-controllers')) return [];

  // A disabled pool hands out no blocks, and nothing more is taken from it.
  const disabledNames = pools.flatMap(({ poolName, blockSize }) => (poolName && !blockSize ? [poolName] : []));
  const largePools = pools.filter((pool) => pool.poolName && pool.blockSize && blockCount(pool) >= MIN_BLOCKS_TO_WATCH);
  return [addressUsage(disabledNames), ...largePools.map(blockUsage)];
}

function blockCount({ cidr, blockSize }: RangeClaim): number {
  return 2 ** (blockSize! - cidr.prefix);
}

function withLabel(query: string, label: string, value: string): string {
  return `label_replace(${query}, "${label}", "${value}", "", "")`;
}

function addressUsage(disabledNames: readonly string[]): string {
  const matchers = disabledNames.length > 0 ? [isNoneOf('ippool', disabledNames)] : [];
  const used = series('ipam_allocations_in_use', 'kube-controllers');
  const size = series('ipam_ippool_size', 'kube-controllers', ...matchers);
  return withLabel(`sum by (ippool) (${used}) / max by (ippool) (${size})`, 'of', 'addresses');
}

/** Calico does not export the size of a block. */
function blockUsage(pool: RangeClaim): string {
  const used = series('ipam_blocks', 'kube-controllers', equals('ippool', pool.poolName!));
  return withLabel(`sum by (ippool) (${used}) / ${blockCount(pool)}`, 'of', 'blocks');
}

function nodeSubnetUsage(podCidr: RangeClaim): string {
  const share = `count(count by (node) (kube_node_info)) / ${blockCount(podCidr)}`;
  return withLabel(withLabel(share, 'ippool', String(podCidr.cidr)), 'of', 'node subnets');
}

/** The number of nodes on which a pod is not available, by `namespace` and `daemonset`. */
export function missingAgents(subject: Subject): string[] {
  return objectsByNamespace(subject, 'DaemonSet').map(([namespace, names]) => {
    const matchers = `{${equals('namespace', namespace)}, ${isOneOf('daemonset', names)}}`;
    const count = (metric: string): string => `max by (namespace, daemonset) (${metric}${matchers})`;
    const desired = count('kube_daemonset_status_desired_number_scheduled');
    return `${desired} - ${count('kube_daemonset_status_number_available')}`;
  });
}

/** The Unix time at which each certificate is to be renewed, by `namespace` and `name`. It is 0 until one is issued. */
export function certificateRenewals(subject: Subject): string[] {
  const byNamespace = objectsByNamespace(subject, 'Certificate');
  const few = byNamespace.filter(([, names]) => names.length <= MAX_NAMES);
  const many = byNamespace.filter(([, names]) => names.length > MAX_NAMES);
  const namespacesOf = (groups: typeof byNamespace): string[] => groups.map(([namespace]) => namespace);
  const fewNames = few.flatMap(([, names]) => names);
  return [
    ...(few.length > 0 ? [renewalsIn(namespacesOf(few), isOneOf('name', fewNames))] : []),
    ...(many.length > 0 ? [renewalsIn(namespacesOf(many))] : []),
  ];
}

function renewalsIn(namespaces: readonly string[], ...matchers: string[]): string {
  const select = (...byNamespace: string[]): string =>
    `certmanager_certificate_renewal_timestamp_seconds{${[...byNamespace, ...matchers].join(', ')}}`;
  // Unless its monitor honours labels, `namespace` is cert-manager's own, and the Certificate's is renamed.
  const renamed = select(isOneOf('exported_namespace', namespaces));
  const restored = `label_replace(${renamed}, "namespace", "$1", "exported_namespace", "(.+)")`;
  const honoured = select(isOneOf('namespace', namespaces), equals('exported_namespace', ''));
  return `max by (namespace, name) (${restored} or ${honoured})`;
}

function objectsByNamespace({ model }: Subject, kind: string): [namespace: string, names: string[]][] {
  const namespaceOf = ({ namespace }: ObjectRef): string => namespace!;
  const objects = model.objects.filter((object) => object.kind === kind);
  const groups = grouped(sortedBy(objects, namespaceOf), namespaceOf);
  return groups.map((group) => [namespaceOf(group[0]), group.map(({ name }) => name)]);
}

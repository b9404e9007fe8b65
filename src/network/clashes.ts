import { RangeClaim, RangeRole } from '../model/claims';
import { ClusterModel, describeObject, ObjectRef, Owned } from '../model/cluster-model';
import { compareCidrs } from '../values/address';
import { repeats } from '../values/lists';

type Range = Owned<RangeClaim>;

/** These are facts of the cluster, so a CIDR that overlaps one of them is the one that has to move. */
const CLUSTER_ROLES: readonly RangeRole[] = ['pods', 'services', 'nodes'];

/** An error line for each thing that two constructs both claim. */
export function findClashes(model: ClusterModel): string[] {
  return [
    ...podNetworkClashes(model),
    ...rangeClashes(model),
    ...hostPortClashes(model),
    ...nodePortClashes(model),
    ...meshClashes(model),
    ...repeats(model.objects, storageKey).map(([second, first]) =>
      objectClash(second, first, 'give one of them another name, or remove it'),
    ),
  ];
}

/**
 * A key that is equal for all objects that the API server stores as one.
 * Calico serves its objects both with and without `crd.` in the API group.
 */
export function storageKey(object: ObjectRef): string {
  return `${object.apiGroup.replace(/^crd\./, '')} ${describeObject(object)}`;
}

export function objectClash(second: Owned<ObjectRef>, first: Owned<ObjectRef>, fix: string): string {
  return `${second.owner}: ${describeObject(second)} is also emitted by ${first.owner}; ${fix}`;
}

function podNetworkClashes({ podNetworks }: ClusterModel): string[] {
  const [first, ...others] = podNetworks;
  const fix = "keep one, or use Canal for Calico's policy on Flannel";
  return others.map(
    ({ owner, name }) => `${owner}: ${name} is a second pod network beside ${first.name} of ${first.owner}; ${fix}`,
  );
}

/** Two CIDRs either nest or stand apart. So in sorted order, each is compared only with those that enclose it. */
function rangeClashes({ ranges, overlapPermits }: ClusterModel): string[] {
  const permits = (a: Range, b: Range): boolean =>
    a.mayOverlap?.includes(b.role) || overlapPermits.some(({ roles }) => roles[0] === a.role && roles[1] === b.role);
  const problems: string[] = [];
  let enclosing: Range[] = [];
  for (const inner of [...ranges].sort((a, b) => compareCidrs(a.cidr, b.cidr))) {
    enclosing = enclosing.filter((outer) => outer.cidr.contains(inner.cidr));
    let repeatsAClash = false;
    for (const outer of enclosing) {
      const inDifferentPods = inner.podLocal && outer.podLocal && inner.owner !== outer.owner;
      if (inDifferentPods || permits(inner, outer) || permits(outer, inner)) continue;
      const onlyInnerIsFact = CLUSTER_ROLES.includes(inner.role) && !CLUSTER_ROLES.includes(outer.role);
      problems.push(onlyInnerIsFact ? rangeClash(outer, inner) : rangeClash(inner, outer));
      repeatsAClash ||= outer.role === inner.role && outer.cidr.prefix === inner.cidr.prefix;
    }
    // Copies of one CIDR are each reported against the first, and not against one another.
    if (!repeatsAClash) enclosing.push(inner);
  }
  return problems;
}

function rangeClash(movable: Range, fixed: Range): string {
  const problem = `${movable.prop} ${movable.cidr} overlaps ${fixed.prop} ${fixed.cidr} of ${fixed.owner}`;
  return `${movable.owner}: ${problem}; pick a range outside it`;
}

function hostPortClashes({ hostPorts }: ClusterModel): string[] {
  return repeats(hostPorts, ({ protocol, port }) => `${protocol} ${port}`).map(([second, first]) => {
    const [movable, fixed] = second.prop ? [second, first] : [first, second];
    const port = `${movable.protocol} ${movable.port} (${movable.purpose})`;
    const fix = movable.prop ? `set ${movable.prop} to another port` : 'keep one of the two';
    return `${movable.owner}: host port ${port} is also taken by ${fixed.owner} (${fixed.purpose}); ${fix}`;
  });
}

/** The API server gives a node port's number to one Service, whatever the protocols. */
function nodePortClashes({ hostPorts }: ClusterModel): string[] {
  const nodePorts = hostPorts.filter(({ nodePort }) => nodePort);
  return repeats(nodePorts, ({ port }) => String(port))
    .filter(([second, first]) => second.protocol !== first.protocol)
    .map(
      ([second, first]) =>
        `${second.owner}: node port ${second.port} is also taken by ${first.owner}, and two Services cannot share ` +
        `one even for TCP and UDP; set ${second.prop} to another port`,
    );
}

function meshClashes({ meshes }: ClusterModel): string[] {
  return repeats(meshes, ({ interfaceName }) => interfaceName).map(
    ([second, first]) =>
      `${second.owner}: interfaceName "${second.interfaceName}" is also that of ${first.owner}; give each mesh its own`,
  );
}

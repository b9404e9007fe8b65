import { calicoNodeOf, defaultObject } from './installs';
import { Situation } from './situation';
import { tryParseNet } from '../../analysis/sets/addresses';
import { someOf } from '../../values/lists';
import { counted } from '../../views/report/markdown';
import { advice, Notice, refusal } from '../notices';
import { KubeObject, ObjectSet, titleOf } from '../objects';
import { addressesOfPod, networkedPods } from '../pods';

/** The addresses of a pool that are in use, by Calico's blocks or else by the pods themselves. */
export function allocationsIn(pool: KubeObject, cluster: ObjectSet): number {
  const cidr = tryParseNet(pool.spec?.cidr);
  if (!cidr) return 0;
  const blocks = cluster.ofCalicoKind('IPAMBlock').filter(({ spec }) => tryParseNet(spec.cidr)?.overlaps(cidr));
  const allocated = blocks.flatMap(({ spec }) => spec.allocations ?? []).filter((slot) => slot !== null);
  const pods = networkedPods(cluster).filter((pod) => addressesOfPod(pod).some((address) => cidr.contains(address)));
  return Math.max(allocated.length, pods.length);
}

/** The pool's mode as a member of the library's `Encapsulation`. */
function encapsulationOf({ spec = {} }: KubeObject): string {
  for (const [tunnel, mode] of [
    ['IPIP', spec.ipipMode],
    ['VXLAN', spec.vxlanMode],
  ]) {
    if (mode === 'Always') return tunnel;
    if (mode === 'CrossSubnet') return `${tunnel}_CROSS_SUBNET`;
  }
  return 'NONE';
}

function blockSizeOf({ spec = {} }: KubeObject): number {
  return spec.blockSize ?? (String(spec.cidr).includes(':') ? 122 : 26);
}

export function checkPools(situation: Situation): Notice[] {
  const { app, live, after, removed } = situation;
  const appPools = app.objects.ofCalicoKind('IPPool');
  const foreignPools = after.ofCalicoKind('IPPool').filter((pool) => !app.objects.versionOf(pool));
  const departed = live.ofCalicoKind('IPPool').filter((pool) => removed.includes(pool));
  const survivors = calicoNodeOf(app.objects) ? foreignPools.filter(({ spec }) => !spec?.disabled) : [];
  return [
    ...departed.flatMap((pool) => checkRemoval(pool, live)),
    ...appPools.flatMap((pool) => {
      const current = live.versionOf(pool);
      return current ? checkChange(current, pool, live) : checkOverlap(pool, [...foreignPools, ...departed]);
    }),
    ...survivors.map((pool) => {
      const message = `${titleOf(pool)} ${pool.spec?.cidr} is not in the app, and goes on giving out addresses`;
      return advice('setting-survives', `${message}; add a CalicoIpPool with its name`);
    }),
  ];
}

function checkRemoval(pool: KubeObject, live: ObjectSet): Notice[] {
  const count = allocationsIn(pool, live);
  if (count === 0) return [];
  const steps =
    'put it back with disabled: true and apply, restart the pods that have its addresses, and then remove it';
  return [
    refusal('pool-in-use', `${titleOf(pool)} has left the app, and has ${counted(count, 'allocation')}; ${steps}`),
  ];
}

function checkChange(current: KubeObject, wanted: KubeObject, live: ObjectSet): Notice[] {
  const title = titleOf(current);
  const notices: Notice[] = [];
  const rangeOf = (pool: KubeObject): string => `${tryParseNet(pool.spec?.cidr)} with blockSize ${blockSizeOf(pool)}`;
  if (rangeOf(current) !== rangeOf(wanted)) {
    const fix = 'set podCidrs and blockSize to match, or add a pool of another name and drain this one';
    notices.push(
      refusal('pool-range', `${title} is ${rangeOf(current)}, and cannot become ${rangeOf(wanted)}; ${fix}`),
    );
  }

  const [was, is] = [current, wanted].map(encapsulationOf);
  if (was !== is && allocationsIn(current, live) > 0) {
    const problem = `${title} would go from ${was} to ${is}, which can cut its pods off`;
    notices.push(refusal('pool-encapsulation', `${problem}; set encapsulation: Encapsulation.${was}`));
  }

  const [hadNat, hasNat] = [current, wanted].map(({ spec }) => spec?.natOutgoing === true);
  if (hadNat !== hasNat) {
    const message = `what the pods of ${title} send to the outside will ${hasNat ? 'now' : 'no longer'} be masqueraded`;
    notices.push(advice('behaviour-changes', `${message}; to keep it as it is, set natOutgoing: ${hadNat}`));
  }
  return notices;
}

function checkOverlap(pool: KubeObject, existing: readonly KubeObject[]): Notice[] {
  const cidr = tryParseNet(pool.spec?.cidr);
  // A disabled pool may cover others, to exempt a range from NAT.
  const enabled = pool.spec?.disabled ? [] : existing.filter(({ spec }) => !spec?.disabled);
  return enabled
    .filter(({ spec }) => cidr && tryParseNet(spec?.cidr)?.overlaps(cidr))
    .map((other) => {
      const { name } = other.metadata;
      const props = `name: '${name}', cidr: '${other.spec.cidr}', blockSize: ${blockSizeOf(other)}`;
      const mode = `Encapsulation.${encapsulationOf(other)}`;
      const fix = `set defaultPools: false, and add a CalicoIpPool with ${props} and ${mode}`;
      return refusal('pool-range', `the new ${titleOf(pool)} overlaps the live ${titleOf(other)}; ${fix}`);
    });
}

export function checkBgp(situation: Situation): Notice[] {
  const { app, live, after } = situation;
  const isForeign = (object: KubeObject): boolean => !app.objects.versionOf(object);
  const peers = after.ofCalicoKind('BGPPeer').filter(isForeign);
  const hasBgpObjects = ['BGPPeer', 'BGPConfiguration'].some((kind) => app.objects.ofCalicoKind(kind).length > 0);
  if (!calicoNodeOf(app.objects) && !hasBgpObjects) return [];

  const [ranBird, runsBird] = [live, after].map(
    (state) => calicoNodeOf(state)?.env.get('CALICO_NETWORKING_BACKEND') === 'bird',
  );
  if (ranBird && !runsBird) {
    const pools = after.ofCalicoKind('IPPool').filter((pool) => !encapsulationOf(pool).startsWith('VXLAN'));
    const needy = [...pools.filter((pool) => allocationsIn(pool, live) > 0), ...peers].map(titleOf);
    return needy.length > 0 ? [refusal('bgp-stops', `BGP would stop, which ${someOf(needy)} needs; set bgp: {}`)] : [];
  }

  const perNode = after
    .ofCalicoKind('BGPConfiguration')
    .filter((each) => isForeign(each) && each.metadata.name !== 'default');
  const stated = defaultObject('BGPConfiguration', app.objects)?.spec ?? {};
  const unstated = Object.entries(defaultObject('BGPConfiguration', after)?.spec ?? {})
    .filter(([field]) => !(field in stated) && field !== 'logSeverityScreen')
    .map(([field, value]) => `${field}: ${JSON.stringify(value)}`);
  const messages = [
    ...[...peers, ...perNode].map(
      (object) => `${titleOf(object)} is not in the app, and stays in force; add it, or delete it`,
    ),
    ...(unstated.length > 0 ? [`BGPConfiguration default keeps ${unstated.join(', ')}; state them in bgp`] : []),
  ];
  return messages.map((message) => advice('setting-survives', message));
}

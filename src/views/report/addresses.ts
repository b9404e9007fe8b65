import { code, counted, table } from './markdown';
import { cidrsWithRole, Subject } from './subject';
import { RangeClaim, RangeRole } from '../../model/claims';
import { podNetworkOf } from '../../model/cluster-model';
import { Cidr, compareCidrs, IpFamily } from '../../values/address';

const USES: Readonly<Record<RangeRole, string>> = {
  nodes: 'Nodes',
  mesh: 'WireGuard mesh',
  pods: 'Pods',
  pool: 'Pod pool',
  services: 'Services',
  loadBalancers: 'Load balancers',
  tunnel: 'VPN tunnel',
  remote: 'Behind a VPN',
};

const sum = (counts: readonly bigint[]): bigint => counts.reduce((total, count) => total + count, 0n);
const least = (a: bigint, b: bigint): bigint => (a < b ? a : b);

/** Its addresses without the network's own, and without IPv4's broadcast. */
function hostsIn({ family, size }: Cidr): bigint {
  return size <= 2n ? size : size - (family === 4 ? 2n : 1n);
}

interface Pool {
  readonly blocks: bigint;
  readonly podsPerBlock: bigint;
}

function takesManyBlocks({ model }: Subject): boolean {
  return podNetworkOf(model)?.blocksPerNode === 'many';
}

function poolOf(subject: Subject, cidr: Cidr, blockSize: number): Pool {
  const block = new Cidr(cidr.first, blockSize);
  return { blocks: cidr.size / block.size, podsPerBlock: takesManyBlocks(subject) ? block.size : hostsIn(block) - 1n };
}

function capacityOf(subject: Subject, { role, cidr, blockSize }: RangeClaim): string {
  if (role === 'nodes' || role === 'mesh') return counted(hostsIn(cidr), 'node');
  if (role === 'services') return counted(hostsIn(cidr), 'Service');
  if (role !== 'pool') return counted(cidr.size, 'address', 'addresses');
  if (blockSize === undefined) return 'none: it is disabled';
  const { blocks, podsPerBlock } = poolOf(subject, cidr, blockSize);
  return `${counted(blocks, 'block')} of /${blockSize}, each for ${counted(podsPerBlock, 'pod')}`;
}

function roomFor(subject: Subject, family: IpFamily): string[] {
  const pools = subject.model.ranges.flatMap(({ role, cidr, blockSize }) =>
    role === 'pool' && cidr.family === family && blockSize !== undefined ? [poolOf(subject, cidr, blockSize)] : [],
  );
  if (pools.length === 0) return [];
  const limits = [{ by: "the pods' blocks", nodes: sum(pools.map(({ blocks }) => blocks)) }];
  for (const [role, by] of [
    ['nodes', "the nodes' ranges"],
    ['mesh', "the mesh's range"],
  ] as const) {
    const ranges = cidrsWithRole(subject, role).filter((range) => range.family === family);
    const outermost = ranges.filter(
      (range) => !ranges.some((other) => other.prefix < range.prefix && other.contains(range)),
    );
    if (ranges.length > 0) limits.push({ by, nodes: sum(outermost.map(hostsIn)) });
  }
  const { by, nodes } = limits.reduce((tightest, limit) => (limit.nodes < tightest.nodes ? limit : tightest));
  const pods = sum(
    pools.map(({ blocks, podsPerBlock }) => podsPerBlock * (takesManyBlocks(subject) ? blocks : least(blocks, nodes))),
  );
  return [
    `IPv${family} has room for **${counted(nodes, 'node')}** (limited by ${by}) and **${counted(pods, 'pod')}**.`,
  ];
}

export function addressPlan(subject: Subject): string[] {
  const roles = Object.keys(USES);
  const ranges = [...subject.model.ranges].sort(
    (a, b) => roles.indexOf(a.role) - roles.indexOf(b.role) || compareCidrs(a.cidr, b.cidr),
  );
  const room = subject.facts.families.flatMap((family) => roomFor(subject, family));
  if (room.length === 0) room.push('The app has no pod pool, so the room for nodes and pods is not known.');
  else if (takesManyBlocks(subject)) {
    room.push('A node takes more blocks as it needs them, and one address for each of its tunnel devices.');
  }
  return [
    table(
      ['Range', 'Use', 'Capacity', 'Claimed by'],
      ranges.map((range) => [code(range.cidr), USES[range.role], capacityOf(subject, range), code(range.owner)]),
    ),
    room.join(' '),
  ];
}

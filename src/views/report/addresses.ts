import { code, counted, table } from './markdown';
import { cidrsWithRole, Subject } from './subject';
import { RangeClaim, RangeRole } from '../../model/claims';
import { podNetworkOf } from '../../model/cluster-model';
import { Cidr, compareCidrs, IpFamily } from '../../values/address';

/** In the order of the table's rows. */
const ROLE_TITLES: Readonly<Record<RangeRole, string>> = {
  nodes: 'Nodes',
  mesh: 'WireGuard mesh',
  pods: 'Pods',
  pool: 'Pod pool',
  services: 'Services',
  loadBalancers: 'Load balancers',
  tunnel: 'VPN tunnel',
  remote: 'Behind a VPN',
};

interface PoolCapacity {
  readonly blocks: bigint;
  readonly podsPerBlock: bigint;
}

/** One upper bound on the number of nodes. */
interface NodeLimit {
  readonly nodes: bigint;
  readonly limitedBy: string;
}

export function addressPlan(subject: Subject): string[] {
  return [rangeTable(subject), capacitySummary(subject)];
}

function rangeTable(subject: Subject): string {
  const roles = Object.keys(ROLE_TITLES);
  const byRoleThenCidr = (a: RangeClaim, b: RangeClaim): number =>
    roles.indexOf(a.role) - roles.indexOf(b.role) || compareCidrs(a.cidr, b.cidr);
  const ranges = [...subject.model.ranges].sort(byRoleThenCidr);
  const rows = ranges.map((range) => [
    code(range.cidr),
    ROLE_TITLES[range.role],
    describeRangeCapacity(subject, range),
    code(range.owner),
  ]);
  return table(['Range', 'Use', 'Capacity', 'Claimed by'], rows);
}

function describeRangeCapacity(subject: Subject, { role, cidr, blockSize }: RangeClaim): string {
  if (role === 'nodes' || role === 'mesh') return counted(usableAddresses(cidr), 'node');
  if (role === 'services') return counted(usableAddresses(cidr), 'Service');
  if (role !== 'pool') return counted(cidr.size, 'address', 'addresses');
  if (blockSize === undefined) return 'none: it is disabled';
  const { blocks, podsPerBlock } = poolCapacity(subject, cidr, blockSize);
  return `${counted(blocks, 'block')} of /${blockSize}, each for ${counted(podsPerBlock, 'pod')}`;
}

function capacitySummary(subject: Subject): string {
  const sentences = subject.facts.families.flatMap((family) => describeFamilyCapacity(subject, family) ?? []);
  if (sentences.length === 0) return 'The app has no pod pool, so the room for nodes and pods is not known.';
  if (nodesTakeManyBlocks(subject)) {
    sentences.push('A node takes more blocks as it needs them, and one address for each of its tunnel devices.');
  }
  return sentences.join(' ');
}

/** Undefined if the family has no enabled pool. */
function describeFamilyCapacity(subject: Subject, family: IpFamily): string | undefined {
  const pools = enabledPools(subject, family);
  if (pools.length === 0) return undefined;

  const { nodes, limitedBy } = tightestNodeLimit(subject, family, pools);
  const podsPerPool = pools.map(({ blocks, podsPerBlock }) => {
    const usableBlocks = nodesTakeManyBlocks(subject) ? blocks : min(blocks, nodes);
    return usableBlocks * podsPerBlock;
  });
  const nodeCount = counted(nodes, 'node');
  const podCount = counted(sum(podsPerPool), 'pod');
  return `IPv${family} has room for **${nodeCount}** (limited by ${limitedBy}) and **${podCount}**.`;
}

function enabledPools(subject: Subject, family: IpFamily): PoolCapacity[] {
  const pools = subject.model.ranges.filter(({ role, cidr }) => role === 'pool' && cidr.family === family);
  return pools.flatMap(({ cidr, blockSize }) =>
    blockSize === undefined ? [] : [poolCapacity(subject, cidr, blockSize)],
  );
}

function poolCapacity(subject: Subject, cidr: Cidr, blockSize: number): PoolCapacity {
  const block = new Cidr(cidr.first, blockSize);
  // A node's single block is a subnet, whose gateway takes one address.
  const podsPerBlock = nodesTakeManyBlocks(subject) ? block.size : usableAddresses(block) - 1n;
  return { blocks: cidr.size / block.size, podsPerBlock };
}

function tightestNodeLimit(subject: Subject, family: IpFamily, pools: readonly PoolCapacity[]): NodeLimit {
  const limits: NodeLimit[] = [{ nodes: sum(pools.map(({ blocks }) => blocks)), limitedBy: "the pods' blocks" }];
  const addAddressLimit = (role: RangeRole, limitedBy: string): void => {
    const cidrs = cidrsWithRole(subject, role).filter((cidr) => cidr.family === family);
    if (cidrs.length > 0) limits.push({ nodes: totalUsableAddresses(cidrs), limitedBy });
  };
  addAddressLimit('nodes', "the nodes' ranges");
  addAddressLimit('mesh', "the mesh's range");
  return limits.reduce((tightest, limit) => (limit.nodes < tightest.nodes ? limit : tightest));
}

function nodesTakeManyBlocks({ model }: Subject): boolean {
  return podNetworkOf(model)?.blocksPerNode === 'many';
}

/** A CIDR inside a larger one adds no addresses. */
function totalUsableAddresses(cidrs: readonly Cidr[]): bigint {
  const isInsideLarger = (cidr: Cidr): boolean =>
    cidrs.some((other) => other.prefix < cidr.prefix && other.contains(cidr));
  const outermost = cidrs.filter((cidr) => !isInsideLarger(cidr));
  return sum(outermost.map(usableAddresses));
}

/** The number of addresses in a CIDR, without the network address and IPv4's broadcast address. */
function usableAddresses({ family, size }: Cidr): bigint {
  if (size <= 2n) return size;
  return family === 4 ? size - 2n : size - 1n;
}

function sum(counts: readonly bigint[]): bigint {
  return counts.reduce((total, count) => total + count, 0n);
}

function min(a: bigint, b: bigint): bigint {
  return a < b ? a : b;
}

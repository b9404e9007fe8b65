import { ClusterFacts } from './facts';
import { Cidr } from '../values/address';
import { PropPath } from '../values/prop-path';

/** A pod CIDR, and the prefix length of the `podCIDR` that each Node gets from it. */
export interface NodeBlocks {
  readonly range: Cidr;
  readonly maskSize: number;
}

// The controller manager refuses to start with more IPv6 blocks than this many bits can number.
const MAX_IPV6_BLOCK_BITS = 16;

/** The pod CIDRs, IPv4 first, for a construct that depends on each Node's `podCIDR`. */
export function nodeBlocks(facts: ClusterFacts, propPath: PropPath): NodeBlocks[] {
  const podCidrs = [...facts.podCidrs].sort((a, b) => a.family - b.family);
  const second = podCidrs.find(({ family }, index) => podCidrs[index - 1]?.family === family);
  if (second) {
    const problem = `has a second IPv${second.family} pod range, ${second}, and Nodes take their podCIDR from only one`;
    propPath.at('network').error(`${problem}; give one range for each family, or use Calico`);
  }
  const blocks = podCidrs.map((range) => ({ range, maskSize: facts.nodeCidrMaskSize[range.family] }));
  for (const familyBlocks of blocks) checkMaskSize(familyBlocks, propPath.at('network'));
  return blocks;
}

function checkMaskSize({ range, maskSize }: NodeBlocks, networkPath: PropPath): void {
  const prop = range.family === 4 ? 'nodeCidrMaskSize' : 'nodeCidrMaskSizeV6';
  if (maskSize < range.prefix) {
    const fix = `set its ${prop}, or use a larger range`;
    networkPath.error(`has the pod range ${range}, too small to give a node a /${maskSize}; ${fix}`);
  }
  const maxIpv6MaskSize = range.prefix + MAX_IPV6_BLOCK_BITS;
  if (range.family === 6 && maskSize > maxIpv6MaskSize) {
    const fix = `set its ${prop} to ${maxIpv6MaskSize} or less`;
    networkPath.error(`has the pod range ${range}, which Kubernetes cannot cut into blocks of /${maskSize}; ${fix}`);
  }
}

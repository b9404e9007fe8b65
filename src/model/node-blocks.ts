import { ClusterFacts } from './facts';
import { Cidr } from '../values/address';
import { PropPath } from '../values/prop-path';

/** A pod range, and the prefix length of the `podCIDR` that each Node gets from it. */
export interface NodeBlocks {
  readonly range: Cidr;
  readonly maskSize: number;
}

// The controller manager refuses to start with more IPv6 blocks than this many bits can number.
const MOST_IPV6_BITS = 16;

/** The pod ranges, IPv4 first, for a construct that depends on each Node's `podCIDR`. */
export function nodeBlocks(facts: ClusterFacts, propPath: PropPath): NodeBlocks[] {
  return [...facts.podCidrs]
    .sort((a, b) => a.family - b.family)
    .map((range) => {
      const maskSize = facts.nodeCidrMaskSize[range.family];
      const prop = range.family === 4 ? 'nodeCidrMaskSize' : 'nodeCidrMaskSizeV6';
      const at = propPath.at('network');
      if (maskSize < range.prefix) {
        at.error(
          `has the pod range ${range}, too small to give a node a /${maskSize}; set its ${prop}, or use a larger range`,
        );
      }
      if (range.family === 6 && maskSize - range.prefix > MOST_IPV6_BITS) {
        at.error(
          `has the pod range ${range}, which Kubernetes cannot cut into blocks of /${maskSize}; set its ${prop} to ${range.prefix + MOST_IPV6_BITS} or less`,
        );
      }
      return { range, maskSize };
    });
}

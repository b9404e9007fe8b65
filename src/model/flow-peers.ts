import { ClusterFacts } from './facts';
import { Cidr } from '../values/address';

/** Who is at the other end of a flow. */
export type FlowPeer = 'nodes' | 'pods' | 'anywhere' | Cidr;

export const ANYWHERE: readonly Cidr[] = ['0.0.0.0/0', '::/0'].map(Cidr.of);

/** The addresses that a peer stands for. The nodes have none while `nodeCidrs` is unknown. */
export function cidrsOfPeer(peer: FlowPeer, facts: ClusterFacts): readonly Cidr[] {
  if (peer instanceof Cidr) return [peer];
  return { nodes: facts.nodeCidrs ?? [], pods: facts.podCidrs, anywhere: ANYWHERE }[peer];
}

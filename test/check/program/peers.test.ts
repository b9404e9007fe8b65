import fc from 'fast-check';
import { Ring } from '../../../src/check/program/peers';

const names = (count: number) => Array.from({ length: count }, (_, index) => `zone-${index % 3}-node-${index}`);

function timesProbed(nodes: string[], most: number): number[] {
  const ring = new Ring(nodes);
  const probed = new Map(nodes.map((node) => [node, 0]));
  for (const node of nodes) {
    const peers = ring.peersOf(node, most);
    expect(new Set([node, ...peers]).size).toBe(peers.length + 1);
    for (const peer of peers) probed.set(peer, probed.get(peer)! + 1);
  }
  return [...probed.values()];
}

test('at 1,000 nodes, each is probed by exactly 10 others: 10,000 pairs, not 999,000', () => {
  expect(timesProbed(names(1000), 10)).toEqual(Array(1000).fill(10));
});

test('any cluster is covered evenly under any cap', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 60 }), fc.integer({ min: 1, max: 50 }), (count, most) => {
      expect(timesProbed(names(count), most)).toEqual(Array(count).fill(Math.min(most, count - 1)));
    }),
    { seed: 7, numRuns: 50 },
  );
});

test('even with one peer each, the probes link all nodes, so no split goes unseen', () => {
  const ring = new Ring(names(1000));
  const seen = new Set<string>();
  for (let node = 'zone-0-node-0'; !seen.has(node); [node] = ring.peersOf(node, 1)) seen.add(node);
  expect(seen.size).toBe(1000);
});

test('most probes cross between zones, though the names sort by zone', () => {
  const ring = new Ring(names(1000).sort());
  const crossing = names(1000).flatMap((node) => ring.peersOf(node, 10).filter((peer) => peer[5] !== node[5]));
  expect(crossing.length).toBeGreaterThan(6000);
});

test("a new node changes ten nodes' peers, whatever the order of the list", () => {
  const [before, after] = [new Ring(names(1000)), new Ring(names(1001).reverse())];
  expect(
    names(1000).filter((node) => String(before.peersOf(node, 10)) !== String(after.peersOf(node, 10))),
  ).toHaveLength(10);
});

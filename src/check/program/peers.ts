import { createHash } from 'node:crypto';

/**
 * Who probes whom. The nodes stand in a ring and each probes those after it, so that every node sends and receives
 * the same number of probes, and a node that joins or leaves changes only its neighbours' peers.
 */
export class Ring {
  private readonly nodes: string[];
  private readonly places: Map<string, number>;

  constructor(nodes: Iterable<string>) {
    // Names often start with their zone or rack. In that order, almost no probe would cross between two of them.
    const keyed = [...new Set(nodes)].map((node) => ({ node, key: createHash('sha256').update(node).digest('hex') }));
    this.nodes = keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ node }) => node);
    this.places = new Map(this.nodes.map((node, place) => [node, place]));
  }

  public peersOf(node: string, most: number): string[] {
    const place = this.places.get(node);
    if (place === undefined) return [];
    return Array.from(
      { length: Math.min(most, this.nodes.length - 1) },
      (_, step) => this.nodes[(place + step + 1) % this.nodes.length],
    );
  }
}

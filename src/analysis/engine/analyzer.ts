import { Chains } from './chains';
import { addTo, LabelIndex } from './label-index';
import { SelectorTree } from '../../values/selector-tree';
import { Cluster, LabelledAddresses, Node, Service, Workload } from '../cluster';
import { allOf, labelEquals, labelOf, NAMESPACE_LABEL } from '../labels';
import { DIRECTIONS, Rule } from '../policy';
import { Addresses } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';

/** A cluster, with the indexes that its questions share. Each is built when it is first needed. */
export class Analyzer {
  public readonly chains: Chains;
  public readonly addressSets: LabelIndex<LabelledAddresses>;
  public readonly hasHostEndpoints: boolean;
  /** Whether a node's policy can stop traffic that the node only forwards. */
  public readonly filtersForwardedTraffic: boolean;
  /** The addresses of the nodes whose addresses are known. */
  public readonly knownNodeAddresses: Addresses;
  public readonly servicesWithoutSelector: readonly Service[];
  /** For `distinctNodes`, which fills it. */
  public readonly nodeSignatures = new Map<Node, string>();

  private workloadIndex?: LabelIndex<Workload>;
  private allRules?: readonly Rule[];
  private readonly servicesByNamespace = new Map<string, Service[]>();
  private readonly serviceSelectors = new Map<Service, SelectorTree>();
  private readonly nodesByWorkload = new Map<Workload, readonly Node[]>();

  constructor(public readonly cluster: Cluster) {
    const { tiers, policies, nodes } = cluster;
    this.chains = new Chains(tiers, policies);
    this.addressSets = new LabelIndex(cluster.addressSets);
    for (const service of cluster.services.values()) addTo(this.servicesByNamespace, service.namespace, service);
    this.servicesWithoutSelector = [...cluster.services.values()].filter(({ selector }) => !selector);
    this.hasHostEndpoints = nodes.some(({ hostEndpoints }) => hostEndpoints.length > 0);
    this.filtersForwardedTraffic = this.hasHostEndpoints && policies.some(({ stage }) => stage !== 'normal');
    this.knownNodeAddresses = RangeSet.union(nodes.flatMap((node) => (node.hasKnownAddresses ? node.addresses : [])));
  }

  /** Those on the host's network are in it too, although no policy's selector matches them. */
  public get workloads(): LabelIndex<Workload> {
    const { workloads, assumedDns } = this.cluster;
    return (this.workloadIndex ??= new LabelIndex(assumedDns ? [...workloads, assumedDns] : workloads));
  }

  public get rules(): readonly Rule[] {
    return (this.allRules ??= this.cluster.policies.flatMap(({ rules }) =>
      DIRECTIONS.flatMap((way) => rules[way] ?? []),
    ));
  }

  /** The pods that a policy's selector matches, or may match. */
  public podsOf(selector: SelectorTree): readonly Workload[] {
    const selected = this.workloads.select(selector);
    return selected.some(({ hostNetwork }) => hostNetwork)
      ? selected.filter(({ hostNetwork }) => !hostNetwork)
      : selected;
  }

  public servicesIn(namespace: string): readonly Service[] {
    return this.servicesByNamespace.get(namespace) ?? [];
  }

  /** The Service must have a selector. */
  public selectorOf(service: Service): SelectorTree {
    if (!this.serviceSelectors.has(service)) {
      const labels = [[NAMESPACE_LABEL, service.namespace], ...service.selector!];
      this.serviceSelectors.set(service, allOf(labels.map(([key, value]) => labelEquals(key, value))));
    }
    return this.serviceSelectors.get(service)!;
  }

  public backendsOf(service: Service): readonly Workload[] {
    return service.selector ? this.workloads.select(this.selectorOf(service)) : [];
  }

  /** The nodes on which the workload can run. */
  public nodesOf(workload: Workload): readonly Node[] {
    const { nodes } = this.cluster;
    if (nodes.length === 1) return nodes;
    if (!this.nodesByWorkload.has(workload)) {
      const named = nodes.filter(({ name }) => name !== undefined && name === workload.nodeName);
      const fitting = named.length > 0 ? named : nodes.filter((node) => mayRunOn(workload, node));
      this.nodesByWorkload.set(workload, fitting.length > 0 && fitting.length < nodes.length ? fitting : nodes);
    }
    return this.nodesByWorkload.get(workload)!;
  }
}

export function mayRunOn({ nodeName, nodeSelector }: Workload, node: Node): boolean {
  if (nodeName !== undefined && node.name !== undefined) return nodeName === node.name;
  return [...nodeSelector].every(([key, wanted]) => {
    const value = labelOf(node, key);
    return value === wanted || typeof value === 'object';
  });
}

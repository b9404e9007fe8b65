import { labelsIn } from '../../values/selector-tree';
import { Endpoint, Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { addTo } from '../engine/label-index';
import { exampleHost, examplePod, HostSubject } from '../examples';
import { hasUnknownLabels, namespacesOf } from '../labels';
import { Policy } from '../policy';

/** The labels that nodes have, and pods usually do not. */
const NODE_LABEL =
  /^(projectcalico\.org\/created-by$|kubernetes\.io\/(hostname|os|arch)$|node(-role)?\.kubernetes\.io\/)/;

/** What each policy applies to. Findings that use only this hold without any workload in the input. */
export class Subjects {
  /** The input's host endpoints. An example stands for the automatic ones of nodes that are not in the input. */
  public readonly hosts: readonly HostSubject[];

  private readonly podsByPolicy = new Map<Policy, Workload[]>();
  private readonly hostsByPolicy = new Map<Policy, HostSubject[]>();
  private readonly examples = new Set<Endpoint>();
  private readonly hostLabels: ReadonlySet<string>;

  constructor(public readonly analyzer: Analyzer) {
    const { cluster, chains } = analyzer;
    for (const pod of cluster.workloads.filter(({ hostNetwork }) => !hostNetwork)) {
      for (const { policy, isCertain } of chains.policiesOf(pod)) if (isCertain) addTo(this.podsByPolicy, policy, pod);
    }

    const declared = cluster.nodes.flatMap((node) => node.hostEndpoints.map((endpoint) => ({ node, endpoint })));
    const known = declared.filter(({ endpoint }) => !hasUnknownLabels(endpoint.labels));
    const example = exampleHost(cluster, { op: 'all' })!;
    this.examples.add(example.endpoint);
    this.hosts = known.length < declared.length ? [...known, example] : known;
    this.hostLabels = new Set(known.flatMap(({ endpoint }) => [...endpoint.labels.values.keys()]));
    for (const host of this.hosts) {
      for (const { policy } of chains.policiesOf(host.endpoint)) addTo(this.hostsByPolicy, policy, host);
    }
  }

  /** The input's pods. If it has none that the policy selects, a pod made to fit the selector. */
  public podsOf(policy: Policy): readonly Workload[] {
    if (!this.podsByPolicy.has(policy)) {
      const pod = this.isMeantForHosts(policy) ? undefined : examplePod(this.analyzer.cluster, policy.selector);
      const example = pod && { ...pod, name: 'its pods' };
      this.podsByPolicy.set(policy, example ? [example] : []);
      if (example) this.examples.add(example);
    }
    return this.podsByPolicy.get(policy)!;
  }

  /** The input's host endpoints. If it has none for a policy that is meant for some, one made to fit the selector. */
  public hostsOf(policy: Policy): readonly HostSubject[] {
    if (!this.hostsByPolicy.has(policy)) {
      const { cluster } = this.analyzer;
      const needsExample = this.isMeantForHosts(policy) && cluster.nodes.some(({ name }) => name === undefined);
      const example = needsExample ? exampleHost(cluster, policy.selector) : undefined;
      this.hostsByPolicy.set(policy, example ? [example] : []);
      if (example) this.examples.add(example.endpoint);
    }
    return this.hostsByPolicy.get(policy)!;
  }

  /** An example stands for all that fit a selector, and those may have more labels than it does. */
  public isExample(endpoint: Endpoint): boolean {
    return this.examples.has(endpoint);
  }

  public isMeantForHosts({ stage, selector }: Pick<Policy, 'stage' | 'selector'>): boolean {
    if (stage !== 'normal') return true;
    const isHostLabel = (key: string): boolean => NODE_LABEL.test(key) || this.hostLabels.has(key);
    return !namespacesOf(selector) && labelsIn(selector).some(isHostLabel);
  }
}

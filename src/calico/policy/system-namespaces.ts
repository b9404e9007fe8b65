import { unique } from '../../values/lists';
import { NAME_LABELS } from '../../values/selector';
import { SelectorTree } from '../../values/selector-tree';
import { CalicoCapabilities } from '../capabilities';

/** The namespaces of the cluster's own pods: Kubernetes', the DNS's, Calico's and those that the network names. */
export class SystemNamespaces {
  private readonly names: readonly string[];
  private readonly prefixes: readonly string[];

  constructor({ facts, namespaces }: CalicoCapabilities) {
    const ofNetwork = facts ? [facts.dnsPods.namespace, ...facts.systemNamespaces] : [];
    const all = unique(['kube-system', ...namespaces, ...ofNetwork]).sort();
    this.names = all.filter((name) => !name.endsWith('*'));
    this.prefixes = all.filter((name) => name.endsWith('*')).map((pattern) => pattern.slice(0, -1));
  }

  public includes(namespace: string): boolean {
    return this.names.includes(namespace) || this.prefixes.some((prefix) => namespace.startsWith(prefix));
  }

  /** The conditions of a namespace selector that together leave these namespaces out. */
  public exclusions(): SelectorTree[] {
    const [label] = NAME_LABELS;
    const byPrefix = this.prefixes.map((value): SelectorTree => ({
      op: '!',
      operand: { op: 'starts with', label, value },
    }));
    return [{ op: 'not in', label, values: this.names }, ...byPrefix];
  }
}

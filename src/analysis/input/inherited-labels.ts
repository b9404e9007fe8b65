import { KnownObjects } from './objects';
import { LabelSource, NAME_LABEL, NAMESPACE_NAME_LABELS } from '../labels';

/** Kubernetes makes a namespace and, in every namespace, a ServiceAccount of this name, both without labels. */
export const DEFAULT_NAME = 'default';

/** The labels of namespaces and ServiceAccounts. One that is not in the input may have any besides its name. */
export class InheritedLabels {
  private readonly sources = new Map<string, LabelSource>();

  constructor(objects: KnownObjects) {
    for (const { origin, labels } of objects.of('namespace')) this.namespace(origin.name, labels);
    for (const { origin, labels } of objects.of('account')) this.account(origin.namespace!, origin.name, labels);
  }

  public namespace(name: string, declared?: ReadonlyMap<string, string>): LabelSource {
    return this.source(`Namespace ${name}`, name, NAMESPACE_NAME_LABELS, declared);
  }

  public account(namespace: string, name: string, declared?: ReadonlyMap<string, string>): LabelSource {
    return this.source(`ServiceAccount ${namespace}/${name}`, name, [NAME_LABEL], declared);
  }

  private source(
    owner: string,
    name: string,
    nameLabels: readonly string[],
    declared: ReadonlyMap<string, string> | undefined,
  ): LabelSource {
    let source = this.sources.get(owner);
    if (!source) {
      const values = new Map(declared);
      for (const label of nameLabels) values.set(label, name);
      source = { owner, values, mayHave: declared || name === DEFAULT_NAME ? undefined : () => true };
      this.sources.set(owner, source);
    }
    return source;
  }
}

import { ApiObject } from 'cdk8s';
import { Component } from '../kube/component';
import { ConstructContext } from '../network/construct-context';
import { show } from '../values/prop-path';

/** The kinds of which a cluster has one object, named `default`. */
export type DefaultKind = 'FelixConfiguration' | 'BGPConfiguration' | 'KubeControllersConfiguration';

/** Fields of a spec, by their names in the YAML. */
export type Spec = Readonly<Record<string, unknown>>;

interface Contribution {
  readonly owner: string;
  readonly fields: () => Spec;
}

/** Calico's `default` objects. Several constructs set their fields, so each is emitted once and rendered at synth. */
export class DefaultObjects {
  private readonly objects = new Map<DefaultKind, { object: ApiObject; contributions: Contribution[] }>();

  /** @param emit adds the object of one kind, whose spec is rendered by the given function */
  constructor(context: ConstructContext, private readonly emit: (kind: DefaultKind, spec: () => Spec) => ApiObject) {
    context.ledger.addCheck(() => [...this.objects.keys()].flatMap((kind) => this.merge(kind).conflicts));
  }

  /** Sets fields of one object, which is emitted from the first call on. Two constructs that disagree on a field fail validation. */
  public set(context: ConstructContext, kind: DefaultKind, fields: () => Spec): void {
    if (!this.objects.has(kind)) this.objects.set(kind, { object: this.emit(kind, () => this.spec(kind)), contributions: [] });
    const { object, contributions } = this.objects.get(kind)!;
    contributions.push({ owner: context.path, fields });
    if (context.construct instanceof Component && !context.construct.apiObjects.includes(object)) context.construct._adopt(object);
  }

  /** The spec as it stands now. */
  public spec(kind: DefaultKind): Spec {
    return this.merge(kind).spec;
  }

  private merge(kind: DefaultKind): { spec: Spec; conflicts: string[] } {
    const conflicts: string[] = [];
    const setBy = new Map<string, string>();
    const mergeInto = (target: Record<string, unknown>, fields: Spec, owner: string, path: string): void => {
      for (const [key, value] of Object.entries(fields)) {
        const field = path + key;
        if (typeof value === 'object' && value !== null && !Array.isArray(value)) {
          mergeInto((target[key] ??= {}) as Record<string, unknown>, value as Spec, owner, `${field}.`);
        } else if (value !== undefined && target[key] === undefined) {
          target[key] = value;
          setBy.set(field, owner);
        } else if (value !== undefined && JSON.stringify(value) !== JSON.stringify(target[key])) {
          conflicts.push(`${owner}: sets ${field} of ${kind} default to ${show(value)}, but ${setBy.get(field)} sets it to ${show(target[key])}; set it in one place`);
        }
      }
    };
    const spec = {};
    for (const { owner, fields } of this.objects.get(kind)?.contributions ?? []) mergeInto(spec, fields(), owner, '');
    return { spec, conflicts };
  }
}

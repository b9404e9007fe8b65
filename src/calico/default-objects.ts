import { ApiObject, Chart, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { AddOns } from './add-ons';
import { CalicoApiGroup } from './api-group';
import { mergeSpecs, OwnedSpec, Spec } from './spec';
import { Component } from '../kube/component';
import { KEEP_ON_PRUNE, Manifest } from '../kube/manifest';
import { lazyManifest } from '../kube/objects';
import { Declarations, removeFromTree } from '../kube/tree';
import { ClusterModel } from '../model/cluster-model';
import { ConstructContext } from '../network/construct-context';

/** The kinds of which a cluster has one object, named `default`. */
export type DefaultKind = 'FelixConfiguration' | 'BGPConfiguration' | 'KubeControllersConfiguration';

/** Fields that are stated in props, or a function that derives them from the cluster's claims. */
export type DefaultFields = Spec | ((model: ClusterModel) => Spec);

/** The Calico through which a construct sets fields. */
interface CalicoRef {
  readonly context: ConstructContext;
  readonly apiGroup: CalicoApiGroup;
  readonly defaultsOwner: 'app' | 'installer';
}

interface Contribution {
  readonly owner: string;
  readonly calico: CalicoRef;
  readonly fields: DefaultFields;
}

/**
 * One of Calico's `default` objects. Several constructs set its fields, so it is a child of the install and is rendered
 * at synth. It exists for as long as one of those constructs is in the tree.
 */
export class DefaultObject {
  private readonly contributions = new Declarations<Contribution>();
  private readonly annotations = new Declarations<{ readonly key: string; readonly value: string }>();
  private current?: ApiObject;

  constructor(
    private readonly kind: DefaultKind,
    private readonly startupObjects: Declarations<ApiObject>,
  ) {}

  /** Undefined while no construct sets a field. */
  public get object(): ApiObject | undefined {
    return this.current;
  }

  /** Sets fields for the construct of `context`. Two constructs that disagree on a field fail validation. */
  public set(calico: CalicoRef, context: ConstructContext, fields: DefaultFields): void {
    this.arrange();
    this.contributions.add(context.construct, { owner: context.path, calico, fields });
    if (!this.current) {
      const manifest = calico.context.lazyManifest((model) => this.manifest(calico, model));
      this.current = this.emit(calico, manifest);
    }
    if (context.construct instanceof Component) context.construct._listObject(() => this.current);
  }

  /** Annotates the object for as long as `construct` is in the tree. Call `set` first. */
  public annotate(construct: Construct, key: string, value: string): void {
    this.annotations.add(construct, { key, value });
    this.renderAnnotation(this.current!, key);
  }

  /** The fields that are stated in props. Claims may read these. */
  public statedSpec(): Spec {
    const stated: OwnedSpec[] = [];
    for (const { owner, fields } of this.contributions.list()) {
      if (typeof fields !== 'function') stated.push({ owner, fields });
    }
    return mergeSpecs(this.kind, stated).spec;
  }

  /** All fields, and an error line for each field on which two constructs disagree. */
  public merge(model: ClusterModel): { spec: Spec; conflicts: string[] } {
    const parts = this.contributions.list().map(({ owner, fields }) => ({
      owner,
      fields: typeof fields === 'function' ? fields(model) : fields,
    }));
    return mergeSpecs(`${this.kind} default`, parts);
  }

  /**
   * Finds fields that would leave their chart. Charts with no network in common may be meant for different clusters,
   * and the one without the object would lose its settings.
   */
  public strayFields(): string[] {
    const [first, ...others] = this.contributions.list();
    const chartOf = ({ calico }: Contribution): Chart => Chart.of(calico.context.construct);
    return others
      .filter((other) => chartOf(other) !== chartOf(first))
      .map(
        ({ owner }) =>
          `${owner}: sets ${this.kind} default, which ${first.owner} emits in another chart; if both are for one ` +
          'cluster, give them the same Calico.fromExisting or network, and otherwise give each cluster its own App',
      );
  }

  /** After removals from the tree, moves the object under the Calico of the first construct that still sets a field. */
  public arrange(): void {
    const previous = this.current;
    const calico = this.contributions.first()?.calico;
    if (!previous || previous.node.scope === calico?.context.construct) return;
    removeFromTree(previous);
    if (!calico) {
      this.current = undefined;
      return;
    }
    // A construct cannot move, so a new object replaces it. Rendering through the old object keeps its JSON patches.
    const manifest = lazyManifest(() => previous.toJson());
    this.current = this.emit(calico, manifest);
  }

  private manifest({ apiGroup, defaultsOwner }: CalicoRef, model: ClusterModel): Manifest {
    const annotations = defaultsOwner === 'installer' ? KEEP_ON_PRUNE : undefined;
    return {
      apiVersion: apiGroup,
      kind: this.kind,
      metadata: { name: 'default', annotations },
      spec: this.merge(model).spec,
    };
  }

  private emit({ context, apiGroup }: CalicoRef, manifest: Manifest): ApiObject {
    const object = context.addObject({ ...manifest, apiVersion: apiGroup });
    this.startupObjects.add(object, object);
    for (const { key } of this.annotations.list()) this.renderAnnotation(object, key);
    return object;
  }

  private renderAnnotation({ metadata }: ApiObject, key: string): void {
    const produce = (): string | undefined => this.annotations.list().find((each) => each.key === key)?.value;
    metadata.addAnnotation(key, Lazy.any({ produce }));
  }
}

export type DefaultObjects = Readonly<Record<'felix' | 'bgp' | 'kubeControllers', DefaultObject>>;

export function createDefaultObjects({ startupObjects }: AddOns): DefaultObjects {
  return {
    felix: new DefaultObject('FelixConfiguration', startupObjects),
    bgp: new DefaultObject('BGPConfiguration', startupObjects),
    kubeControllers: new DefaultObject('KubeControllersConfiguration', startupObjects),
  };
}

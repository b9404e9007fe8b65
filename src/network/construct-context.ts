import { ApiObject } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { ModelCollector } from './collector';
import { RaisedWarning } from './warning-log';
import { OrderedGroup } from '../kube/apply-order';
import { CheckedObject } from '../kube/checked-object';
import { Component } from '../kube/component';
import { k8s } from '../kube/k8s';
import { Manifest, ObjectSink } from '../kube/manifest';
import { createObject, lazyManifest } from '../kube/objects';
import { PodDraft, podTemplate } from '../kube/pod';
import { isInTree } from '../kube/tree';
import { Workload } from '../kube/workload-options';
import { Claims, ListenerClaim } from '../model/claims';
import { ClusterModel } from '../model/cluster-model';
import { WarningId } from '../model/warnings';
import { PropPath } from '../values/prop-path';

export interface ContextOptions {
  /** Makes the construct's warnings errors. */
  readonly strict: boolean;
  /** While this returns false, the construct's claims, checks and warnings do not count. */
  readonly isActive?: () => boolean;
}

/**
 * How one construct takes part in its cluster: it emits objects, makes claims, and adds checks and warnings, all under
 * its own path. None of them counts once the construct has left the tree.
 */
export class ConstructContext implements ObjectSink {
  /** The construct's path. */
  public readonly path: string;
  /** Where the errors about the construct's props point. */
  public readonly propPath: PropPath;

  constructor(
    public readonly cluster: ModelCollector,
    public readonly construct: Construct,
    private readonly options: ContextOptions,
  ) {
    this.path = construct.node.path;
    this.propPath = new PropPath(this.path);
  }

  /** The context of a construct that joins the cluster by naming this one in its prop `prop`. */
  public forDependent(construct: Construct, prop: string): ConstructContext {
    const context = new ConstructContext(this.cluster, construct, { strict: this.options.strict });
    context.requires(context.propPath.at(prop), this.construct);
    return context;
  }

  /** A context of the same construct whose claims, checks and warnings count only while `isActive` returns true. */
  public onlyWhile(isActive: () => boolean): ConstructContext {
    return new ConstructContext(this.cluster, this.construct, { ...this.options, isActive });
  }

  /** Refuses a prop that names a construct of another App, and fails the synth if that construct is removed later. */
  public requires(prop: PropPath, target: IConstruct): void {
    const targetPath = target.node.path;
    if (target.node.root !== this.construct.node.root) {
      prop.invalid(
        targetPath,
        'belongs to another App, whose synth would never check this construct; pass one of this App',
      );
    }
    const removed = (): string =>
      `${this.path}: ${prop.prop} "${targetPath}" was removed from the tree; keep it, or remove this construct too`;
    this.construct.node.addValidation({ validate: () => (isInTree(target) ? [] : [removed()]) });
  }

  /** Makes a claim. Give a function where later calls or constructs can add to it; the function may read props only. */
  public claim<Kind extends keyof Claims>(kind: Kind, claim: Claims[Kind] | (() => readonly Claims[Kind][])): void {
    const read = typeof claim === 'function' ? claim : (): Claims[Kind][] => [claim];
    this.cluster.claims[kind].add(this.construct, { owner: this.path, read: this.whileActive(read) });
  }

  /** Claims a host port together with the flow that reaches it. */
  public claimListener(claim: ListenerClaim | (() => readonly ListenerClaim[])): void {
    this.claim('hostPorts', claim);
    this.claim('hostFlows', claim);
  }

  /** Adds a check that runs at synth, once all constructs exist. Each problem gets the construct's path in front. */
  public check(findProblems: (model: ClusterModel) => readonly string[]): void {
    this.addChecks((model) => findProblems(model).map((problem) => `${this.path}: ${problem}`));
  }

  /** Adds a check whose problems name their own constructs. */
  public addChecks(findProblems: (model: ClusterModel) => readonly string[]): void {
    this.cluster.checks.add(this.construct, { owner: this.path, read: this.whileActive(findProblems) });
  }

  /**
   * Raises a warning or hazard of `src/model/warnings.ts`. The message says what is risky and, after a semicolon, the
   * fix. Give a function where the message depends on other constructs; it returns undefined while all is well.
   */
  public warn(id: WarningId, message: string | ((model: ClusterModel) => string | undefined)): void {
    this.addWarnings((model) => {
      const text = typeof message === 'string' ? message : message(model);
      return text === undefined ? [] : [this.warning(id, text)];
    });
  }

  /** Raises warnings about many constructs at once, so that they can share an index. */
  public addWarnings(findWarnings: (model: ClusterModel) => readonly RaisedWarning[]): void {
    this.cluster.warningSources.add(this.construct, { owner: this.path, read: this.whileActive(findWarnings) });
  }

  /** A warning about this construct, for another's `addWarnings` to return. */
  public warning(id: WarningId, message: string): RaisedWarning {
    return { id, message, construct: this.construct, strict: this.options.strict };
  }

  /** Emits an object under the construct. `scope` is for CRDs, which need a chart of their own. */
  public addObject(manifest: Manifest, scope: Construct = this.construct): ApiObject {
    const { kind, metadata } = manifest;
    let id = [kind, metadata.namespace, metadata.name].filter(Boolean).join('.');
    // A repeated object is for validation to report, together with every other clash.
    while (scope.node.tryFindChild(id)) id += '+';
    const object = createObject(scope, id, manifest);
    this.registerObject(object, metadata.namespace);
    return object;
  }

  /** Emits the one object that the construct stands for. `ApiObject.of` finds it by its conventional id. */
  public addMainObject(manifest: Manifest): ApiObject {
    const object = createObject(this.construct, 'Resource', manifest);
    this.registerObject(object, manifest.metadata.namespace);
    return object;
  }

  /**
   * Emits an object that depends on other constructs.
   * `render` runs now for the metadata, and at synth for the rest.
   */
  public addLazyObject(render: (model: ClusterModel) => Manifest): ApiObject {
    return this.addObject(this.lazyManifest(render));
  }

  public lazyManifest(render: (model: ClusterModel) => Manifest): Manifest {
    const { cluster, path } = this;
    return lazyManifest(() => cluster.stages.run('derived', path, () => render(cluster.model())));
  }

  /** Adds to the model an object that the construct made without `addObject`. */
  public registerObject(object: CheckedObject, namespace: string | undefined): void {
    const { kind, name } = object;
    const apiGroup = object.apiGroup === 'core' ? '' : object.apiGroup;
    const warning = this.warning.bind(this);
    this.cluster.objects.add(this.construct, { owner: this.path, apiGroup, kind, namespace, name, object, warning });
    if (this.construct instanceof Component) this.construct._listObject(() => object);
    this.watchSize(object);
  }

  /** Adds a step that orders or moves objects. It runs at the start of each validation, when the tree is complete. */
  public arrange(step: () => void): void {
    this.cluster.arrangements.add(this.construct, step);
  }

  /** Writes the objects at this place in the file and in this order, whatever the order in which they were made. */
  public writeInOrder(listObjects: () => readonly ApiObject[]): void {
    const group = new OrderedGroup(this.construct, 'order');
    this.arrange(() => group.order(listObjects()));
  }

  /**
   * A pod with the user's options and the network's pull secrets.
   * `prop` names the options, unless they are the props themselves.
   */
  public podTemplate(draft: PodDraft, options: Workload, prop?: string): k8s.PodTemplateSpec {
    return podTemplate(draft, options, prop ? this.propPath.at(prop) : this.propPath, this.cluster.pullSecrets);
  }

  private watchSize(object: CheckedObject): void {
    const toWarning = (message: string): RaisedWarning => this.warning('object-needs-server-side-apply', message);
    object.onSizeWarning = (message) => this.cluster.warningLog.enforceNow(toWarning(message));
    const read = (): RaisedWarning[] => {
      const message = object.sizeWarning();
      return message === undefined ? [] : [toWarning(message)];
    };
    this.cluster.sizeWarningSources.add(object, { owner: this.path, read });
  }

  private whileActive<Args extends unknown[], T>(
    read: (...args: Args) => readonly T[],
  ): (...args: Args) => readonly T[] {
    const { isActive } = this.options;
    return isActive ? (...args) => (isActive() ? read(...args) : []) : read;
  }
}

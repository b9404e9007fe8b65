import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { findClashes } from './clashes';
import { firstErrors } from './first-errors';
import { StageGuard } from './stages';
import { RaisedWarning, SortedWarnings, WarningLog } from './warning-log';
import { Declarations, isInTree } from '../kube/tree';
import { Claims } from '../model/claims';
import { ClusterModel, ObjectRef, Owned, RenderedObject } from '../model/cluster-model';
import { WarningId } from '../model/warnings';
import { sortedBy } from '../values/lists';

/** A function that a construct has left with the collector, with that construct's path. */
type Source<F> = Owned<{ readonly read: F }>;

type WarningSource = Source<(model: ClusterModel) => readonly RaisedWarning[]>;

export interface EmittedObject extends Owned<ObjectRef> {
  readonly object: ApiObject;
  /** Makes a warning about the construct that emitted the object. */
  readonly warning: (id: WarningId, message: string) => RaisedWarning;
}

export interface CollectorOptions {
  /** The object whose `acknowledge` the user calls, as a hazard's message names it. */
  readonly acknowledger: 'network' | 'calico';
  readonly pullSecrets: readonly string[];
}

/**
 * Collects the model of one cluster from the constructs that are in the tree, and validates it.
 *
 * Constructs leave functions here through their `ConstructContext`. Nothing is kept from one reading to the next,
 * since cdk8s signals neither a change of the tree nor the start of a synth.
 */
export class ModelCollector {
  public readonly stages = new StageGuard();
  public readonly claims: { readonly [Kind in keyof Claims]: Declarations<Source<() => readonly Claims[Kind][]>> } = {
    ranges: new Declarations(),
    overlapPermits: new Declarations(),
    hostPorts: new Declarations(),
    hostFlows: new Declarations(),
    hostFirewalls: new Declarations(),
    podFlows: new Declarations(),
    podIsolations: new Declarations(),
    podNetworks: new Declarations(),
    meshes: new Declarations(),
    encryption: new Declarations(),
    exposures: new Declarations(),
    neighbours: new Declarations(),
    grants: new Declarations(),
    metricsTargets: new Declarations(),
    metricsGaps: new Declarations(),
    observers: new Declarations(),
  };
  public readonly objects = new Declarations<EmittedObject>();
  /** Each gives whole error lines. */
  public readonly checks = new Declarations<Source<(model: ClusterModel) => readonly string[]>>();
  public readonly warningSources = new Declarations<WarningSource>();
  /** Each renders an object. Validation skips them, because an object raises its own warning as it is written. */
  public readonly sizeWarningSources = new Declarations<WarningSource>();
  /** Steps that make or remove the objects which exist only for the sake of other constructs. */
  public readonly objectUpdates = new Declarations<() => void>();
  /** Steps that order or move objects, once the tree is complete. */
  public readonly arrangements = new Declarations<() => void>();
  public readonly warningLog: WarningLog;
  public readonly pullSecrets: readonly string[];
  private readonly singletons = new Map<new () => unknown, unknown>();

  /** @param scope the construct whose validation reports every problem of the cluster */
  constructor(
    public readonly scope: Construct,
    options: CollectorOptions,
  ) {
    this.warningLog = new WarningLog(options.acknowledger);
    this.pullSecrets = options.pullSecrets;
    scope.node.addValidation({ validate: () => this.validate() });
  }

  /** The cluster as it stands now. Each list is collected when it is first read, as most readers need only one. */
  public model(): ClusterModel {
    const model = {};
    const defineList = (name: string, collect: () => unknown): void => {
      let list: unknown;
      Object.defineProperty(model, name, { enumerable: true, get: () => (list ??= collect()) });
    };
    for (const kind of Object.keys(this.claims) as (keyof Claims)[]) defineList(kind, () => this.collect(kind));
    defineList('objects', () => this.emittedObjects());
    return model as ClusterModel;
  }

  public emittedObjects(): EmittedObject[] {
    return sortedByOwner(this.objects.list().filter(({ object }) => isInTree(object)));
  }

  /** Renders the objects of some kinds, with their JSON patches. */
  public render(kinds: readonly string[]): RenderedObject[] {
    return this.emittedObjects()
      .filter(({ kind }) => kinds.includes(kind))
      .map(({ object, owner, apiGroup, kind, namespace, name }) => ({
        apiGroup,
        kind,
        namespace,
        name,
        manifest: this.stages.run('analysis', owner, () => object.toJson()),
      }));
  }

  /** The warnings and hazards that hold now. */
  public warnings(model: ClusterModel = this.model()): SortedWarnings {
    return this.readWarnings([...this.warningSources.list(), ...this.sizeWarningSources.list()], model);
  }

  /** Brings the set of objects up to date with the tree. It may run any number of times. */
  public updateObjects(): void {
    for (const step of this.objectUpdates.list()) step();
  }

  /** Puts the objects in their final places and order. It may run any number of times. */
  public arrange(): void {
    this.updateObjects();
    for (const step of this.arrangements.list()) step();
  }

  /** The cluster's one instance of a class, through which constructs that stand for the same thing find each other. */
  public singleton<T>(type: new () => T): T {
    if (!this.singletons.has(type)) this.singletons.set(type, new type());
    return this.singletons.get(type) as T;
  }

  private collect(kind: keyof Claims): Owned<object>[] {
    const sources: Source<() => readonly object[]>[] = this.claims[kind].list();
    return sortedByOwner(sources).flatMap(({ owner, read }) =>
      this.stages.run('claims', owner, read).map((claim) => ({ ...claim, owner })),
    );
  }

  private readWarnings(sources: readonly WarningSource[], model: ClusterModel): SortedWarnings {
    const raised = sources.flatMap(({ owner, read }) => this.stages.run('analysis', owner, () => read(model)));
    return this.warningLog.sort(raised);
  }

  /** cdk8s calls this once for each chart, and once more. */
  private validate(): string[] {
    this.arrange();
    const model = this.model();
    const problems = this.checks
      .list()
      .flatMap(({ owner, read }) => this.stages.run('analysis', owner, () => read(model)));
    const { open } = this.readWarnings(this.warningSources.list(), model);
    return [findClashes(model), problems.sort(), this.warningLog.enforce(open)].flatMap(firstErrors);
  }
}

function sortedByOwner<T extends Owned<object>>(items: readonly T[]): T[] {
  return sortedBy(items, ({ owner }) => owner);
}

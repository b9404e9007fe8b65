import { App } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { objectClash, storageKey } from './clashes';
import { ModelCollector } from './collector';
import { firstErrors } from './first-errors';
import { mergedOutputs, overwrittenFiles } from './output-files';
import { Declarations } from '../kube/tree';
import { keepOneCopy } from '../values/instance';

/** No chart is likely to have this id. */
const ID = '@cdk8s-netfabric';

/** The clusters of one App, and the checks between them. It stands directly under the App, and emits nothing. */
export class AppClusters extends Construct {
  /** Finds or creates the `AppClusters` of a construct's App. */
  public static of(construct: IConstruct): AppClusters {
    const app = construct.node.root;
    const existing = app.node.tryFindChild(ID) ?? new AppClusters(app);
    if (existing instanceof AppClusters) return existing;
    throw new Error(
      `${construct.node.path}: its App also has constructs of another copy of cdk8s-netfabric, and the two cannot ` +
        `check each other; ${keepOneCopy('cdk8s-netfabric')}`,
    );
  }

  /** One for each `ClusterNetwork`. */
  public readonly networks = new Declarations<ModelCollector>();
  /** The cluster of every `Calico.fromExisting` that was given no network. */
  public readonly withoutNetwork = new ModelCollector(this, { acknowledger: 'calico', pullSecrets: [] });

  private constructor(app: Construct) {
    super(app, ID);
    this.node.addValidation({ validate: () => this.validate() });
  }

  private validate(): string[] {
    const app = this.node.root as App;
    const networks = this.networks.list();
    return firstErrors([
      ...mergedOutputs(app, networks),
      ...overwrittenFiles(app, [...networks, this.withoutNetwork]),
      ...(networks.length === 1 ? this.clashesWith(networks[0]) : []),
    ]);
  }

  /** An App with one network is one cluster, so a Calico that was given no network is in that cluster too. */
  private clashesWith(network: ModelCollector): string[] {
    const outsiders = this.withoutNetwork.emittedObjects();
    if (outsiders.length === 0) return [];
    network.arrange();
    const insiders = new Map(network.emittedObjects().map((object) => [storageKey(object), object]));
    const networkPath = network.scope.node.path;
    const fix = `give one of them another name, or let both use one Calico that has the network ${networkPath}`;
    return outsiders.flatMap((outsider) => {
      const insider = insiders.get(storageKey(outsider));
      return insider ? [objectClash(outsider, insider, fix)] : [];
    });
  }
}

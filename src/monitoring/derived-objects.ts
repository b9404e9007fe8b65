import { ApiObject } from 'cdk8s';
import { Manifest } from '../kube/manifest';
import { isInTree, removeFromTree } from '../kube/tree';
import { ClusterModel } from '../model/cluster-model';
import { ConstructContext } from '../network/construct-context';

/** The objects that should exist, in file order: for each a key, and the function that renders it. */
export type WantedObjects = ReadonlyMap<string, (model: ClusterModel) => Manifest>;

/**
 * Objects whose very existence depends on other constructs, which may be made later or be removed. cdk8s drops an
 * object that is made inside a `Lazy`, so these are made and removed before the cluster's objects are read.
 */
export class DerivedObjects {
  /** An object that the user has removed stays here, and so is not made again. */
  private readonly made = new Map<string, ApiObject>();
  private inOrder: ApiObject[] = [];

  constructor(
    private readonly context: ConstructContext,
    private readonly listWanted: (model: ClusterModel) => WantedObjects,
  ) {
    context.writeInOrder(() => this.inOrder.filter(isInTree));
    context.cluster.objectUpdates.add(context.construct, () => this.update());
    this.update();
  }

  public update(): void {
    const wanted = this.listWanted(this.context.cluster.model());
    for (const [key, object] of this.made) {
      if (wanted.has(key)) continue;
      removeFromTree(object);
      this.made.delete(key);
    }
    for (const [key, render] of wanted) {
      if (!this.made.has(key)) this.made.set(key, this.context.addLazyObject(render));
    }
    this.inOrder = [...wanted.keys()].map((key) => this.made.get(key)!);
  }
}

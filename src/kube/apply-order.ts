import { ApiObject } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { isInTree } from './tree';

// cdk8s writes a chart's objects in tree order, each after those that it depends on, and kubectl applies them in that
// order. Call these functions during validation: by then the user's dependencies are known, and those win.

/**
 * Puts each of `earlier` before `later` in the file, unless the user has ordered it after `later`.
 * Objects of other charts are left alone, since a dependency between charts renames every file of the app.
 */
export function applyBefore(earlier: readonly ApiObject[], later: ApiObject): void {
  const waitsForLater = waitsFor(later);
  const inSameChart = earlier.filter(({ chart }) => chart === later.chart);
  for (const object of inSameChart) {
    // An earlier validation may have added the dependency before the user ordered the two.
    if (waitsForLater(object)) later.node.removeDependency(object);
    else later.node.addDependency(object);
  }
}

/** Puts a few objects in the file in this order. cdk8s takes quadratic time over such a chain. */
export function applyInSequence(objects: readonly ApiObject[]): void {
  const chain = objects.filter((object) => isInTree(object) && object.chart === objects[0].chart);
  for (let index = 1; index < chain.length; index++) applyBefore([chain[index - 1]], chain[index]);
}

/** An empty construct that marks a place in the file, where any number of objects are written in a given order. */
export class OrderedGroup extends Construct {
  public order(objects: readonly ApiObject[]): void {
    // cdk8s visits dependencies in the order in which they were added.
    for (const object of objects) {
      this.node.removeDependency(object);
      this.node.addDependency(object);
    }
  }
}

/** Returns a test of whether an object depends on `goal`: directly, through a scope, or through other objects. */
function waitsFor(goal: ApiObject): (object: ApiObject) => boolean {
  const leadsToGoal = new Map<IConstruct, boolean>();

  const objectWaits = (object: ApiObject): boolean => {
    for (let scope: IConstruct = object; ; scope = scope.node.scope!) {
      if (scope.node.dependencies.some(dependencyLeadsToGoal)) return true;
      if (scope === object.chart) return false;
    }
  };

  const dependencyLeadsToGoal = (dependency: IConstruct): boolean => {
    if (!leadsToGoal.has(dependency)) {
      // Set first, so that the search ends even if the user has made a cycle, which cdk8s reports.
      leadsToGoal.set(dependency, false);
      const objects = dependency.node.findAll().filter(ApiObject.isApiObject).filter(isInTree);
      leadsToGoal.set(dependency, objects.includes(goal) || objects.some(objectWaits));
    }
    return leadsToGoal.get(dependency)!;
  };

  return objectWaits;
}

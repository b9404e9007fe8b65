import { ApiObject } from 'cdk8s';
import { Construct, IConstruct } from 'constructs';
import { expected, Parser } from '../values/parse';

export const anyConstruct: Parser<IConstruct> = (value, propPath) =>
  Construct.isConstruct(value) ? value : expected('a construct', value, propPath);

export function apiObjectsUnder(scope: IConstruct): ApiObject[] {
  return scope.node.findAll().filter(ApiObject.isApiObject);
}

/** Whether a construct can still be reached from its App. `tryRemoveChild` does not notify what it removes. */
export function isInTree(construct: IConstruct): boolean {
  const { scope, id } = construct.node;
  if (scope === undefined) return true;
  return scope.node.tryFindChild(id) === construct && isInTree(scope);
}

export function removeFromTree(construct: IConstruct): void {
  if (isInTree(construct)) construct.node.scope!.node.tryRemoveChild(construct.node.id);
}

/**
 * Values that constructs have declared. A value counts only while its construct is in the tree.
 *
 * Walking the tree would find the same values, but cdk8s renders each lazy object on its own, and a walk for each of
 * them takes quadratic time.
 */
export class Declarations<T> {
  private readonly entries: { readonly construct: IConstruct; readonly value: T }[] = [];

  public add(construct: IConstruct, value: T): void {
    this.entries.push({ construct, value });
  }

  /** In the order in which they were declared. */
  public list(): T[] {
    return this.entries.filter(({ construct }) => isInTree(construct)).map(({ value }) => value);
  }

  public first(): T | undefined {
    return this.entries.find(({ construct }) => isInTree(construct))?.value;
  }
}

import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { isInTree } from './tree';
import { unique } from '../values/lists';
import { dnsSubdomain } from '../values/names';
import { Parser } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** A construct that emits Kubernetes objects, each of which can be reached and JSON-patched. */
export abstract class Component extends Construct {
  private readonly objectGetters: (() => ApiObject | undefined)[] = [];

  /** Every object that this construct emits. */
  public get apiObjects(): ApiObject[] {
    return unique(this.objectGetters.flatMap((get) => get() ?? [])).filter(isInTree);
  }

  /**
   * One of this construct's objects, for `addJsonPatch`. Patches use the field names of the YAML.
   *
   * @param kind such as `DaemonSet`
   * @param name needed where the construct emits several objects of that kind
   */
  public apiObject(kind: string, name?: string): ApiObject {
    const objects = this.apiObjects;
    const found = objects.filter((object) => object.kind === kind && (name ?? object.name) === object.name);
    if (found.length === 1) return found[0];
    const choices = (found.length > 0 ? found : objects).map((object) => `${object.kind} ${object.name}`).join(', ');
    return new PropPath(this.node.path, 'apiObject').invalid(
      name ? `${kind} ${name}` : kind,
      `matches ${found.length} objects; name one of ${choices}`,
    );
  }

  /**
   * Lists an object among this construct's. It takes a getter because an object that several constructs share can be replaced.
   *
   * @internal
   */
  public _listObject(get: () => ApiObject | undefined): void {
    this.objectGetters.push(get);
  }
}

/** Where the errors about a construct's props point. */
export function propPathOf(construct: Construct): PropPath {
  return new PropPath(construct.node.path);
}

/** A construct's `name` prop, which defaults to its id. */
export function nameOf(construct: Construct, name: unknown, parser: Parser<string> = dnsSubdomain): string {
  return parser(
    name ?? construct.node.id,
    propPathOf(construct).at(name === undefined || name === null ? 'name (by default the id)' : 'name'),
  );
}

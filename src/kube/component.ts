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
    const objects = this.objectGetters.flatMap((getObject) => getObject() ?? []);
    return unique(objects).filter(isInTree);
  }

  /**
   * Returns one of this construct's objects, for `addJsonPatch`. Patches use the field names of the YAML.
   *
   * @param kind the object's kind, such as `DaemonSet`
   * @param name the object's name, needed only if the construct emits several objects of that kind
   */
  public apiObject(kind: string, name?: string): ApiObject {
    const objects = this.apiObjects;
    const matches = objects.filter((object) => object.kind === kind && (name ?? object.name) === object.name);
    if (matches.length === 1) return matches[0];

    const candidates = matches.length > 0 ? matches : objects;
    const choices = candidates.map((object) => `${object.kind} ${object.name}`).join(', ');
    const wanted = name ? `${kind} ${name}` : kind;
    return propPathOf(this)
      .at('apiObject')
      .invalid(wanted, `matches ${matches.length} objects; name one of ${choices}`);
  }

  /**
   * Adds an object to `apiObjects`. Takes a getter because an object that several constructs share can be replaced.
   *
   * @internal
   */
  public _listObject(getObject: () => ApiObject | undefined): void {
    this.objectGetters.push(getObject);
  }
}

/** Where the errors about a construct's props point. */
export function propPathOf(construct: Construct): PropPath {
  return new PropPath(construct.node.path);
}

/** A construct's `name` prop, which defaults to its id. */
export function nameOf(construct: Construct, name: unknown, parser: Parser<string> = dnsSubdomain): string {
  const isDefault = name === undefined || name === null;
  const namePath = propPathOf(construct).at(isDefault ? 'name (by default the id)' : 'name');
  return parser(name ?? construct.node.id, namePath);
}

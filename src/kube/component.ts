import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { dnsSubdomain } from '../values/names';
import { Parser } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** A construct that emits Kubernetes objects, each of which can be reached and JSON-patched. */
export abstract class Component extends Construct {
  private readonly emitted: ApiObject[] = [];

  /** Every object that this construct emits. */
  public get apiObjects(): ApiObject[] {
    return [...this.emitted];
  }

  /**
   * One of this construct's objects, for `addJsonPatch`. Patches use the field names of the YAML.
   *
   * @param kind such as `DaemonSet`
   * @param name needed where the construct emits several objects of that kind
   */
  public apiObject(kind: string, name?: string): ApiObject {
    const found = this.emitted.filter((object) => object.kind === kind && (name ?? object.name) === object.name);
    if (found.length === 1) return found[0];
    const choices = (found.length > 0 ? found : this.emitted).map((object) => `${object.kind} ${object.name}`).join(', ');
    return new PropPath(this.node.path, 'apiObject').invalid(name ? `${kind} ${name}` : kind, `matches ${found.length} objects; name one of ${choices}`);
  }

  /** @internal */
  public _adopt(object: ApiObject): void {
    this.emitted.push(object);
  }
}

/** Where the errors about a construct's props point. */
export function propPathOf(construct: Construct): PropPath {
  return new PropPath(construct.node.path);
}

/** A construct's `name` prop, which defaults to its id. */
export function nameOf(construct: Construct, name: unknown, parser: Parser<string> = dnsSubdomain): string {
  return parser(name ?? construct.node.id, propPathOf(construct).at(name === undefined || name === null ? 'name (by default the id)' : 'name'));
}

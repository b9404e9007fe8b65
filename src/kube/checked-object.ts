import { ApiObject } from 'cdk8s';
import { checkMetadata } from './metadata-check';
import { sizeProblemsOf, withServerSideApply } from './object-size';
import { checkText } from './yaml-text';
import { PropPath } from '../values/prop-path';

/**
 * An object whose text, labels and size are checked as it is written. Only then are its lazy fields, its JSON patches
 * and its chart's labels all there, and checking it earlier would render every object again for each validation.
 */
export class CheckedObject extends ApiObject {
  /** Told whenever the object is written while it is too large for a client-side apply. */
  public onSizeWarning?: (message: string) => void;

  /** The message that `onSizeWarning` would get now. */
  public sizeWarning(): string | undefined {
    const { warning } = sizeProblemsOf(super.toJson());
    return warning && `${this.title} ${warning}`;
  }

  /** The object for a reader that does not write it, and so should raise none of its errors or warnings. */
  public toUncheckedJson(): any {
    return super.toJson();
  }

  public toJson(): any {
    const json = super.toJson();
    const ownerPath = this.node.scope!.node.path;
    const { error, warning } = sizeProblemsOf(json);
    if (error) new PropPath(ownerPath, this.title).error(error);
    const propPath = new PropPath(`${ownerPath}: ${this.title}`);
    checkText(json, propPath);
    checkMetadata(json.metadata, propPath.at('metadata'));
    if (!warning) return json;
    this.onSizeWarning?.(`${this.title} ${warning}`);
    return withServerSideApply(json);
  }

  private get title(): string {
    return `${this.kind} ${this.name}`;
  }
}

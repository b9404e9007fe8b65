import { readFileSync } from 'fs';
import { join } from 'path';

/** An OpenAPI schema as a CRD holds it. Only the keywords that the library reads are listed. */
export interface Schema {
  readonly 'type'?: string;
  readonly 'properties'?: Readonly<Record<string, Schema>>;
  readonly 'required'?: readonly string[];
  readonly 'items'?: Schema;
  readonly 'additionalProperties'?: Schema;
  readonly 'enum'?: readonly unknown[];
  readonly 'default'?: unknown;
  readonly 'format'?: string;
  readonly 'pattern'?: string;
  readonly 'minimum'?: number;
  readonly 'maximum'?: number;
  readonly 'maxLength'?: number;
  readonly 'maxItems'?: number;
  readonly 'x-kubernetes-int-or-string'?: boolean;
  readonly 'x-kubernetes-list-type'?: string;
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-validations'?: readonly object[];
}

/** What the import task keeps of one of upstream's CRDs. */
export interface KindDefinition {
  readonly group: string;
  readonly version: string;
  readonly plural: string;
  readonly shortNames?: readonly string[];
  readonly scope: 'Cluster' | 'Namespaced';
  /** Kubernetes demands this annotation of a CRD in one of its own groups. */
  readonly apiApproval?: string;
  readonly hasStatusSubresource?: boolean;
  readonly printerColumns?: readonly object[];
  /** The schema of the whole object. */
  readonly schema: Schema;
}

/** The CRDs of one Calico line, by kind. */
export type KindDefinitions = Readonly<Record<string, KindDefinition>>;

// The bundle lies as deep in `lib/` as this file does in the checkout.
const FOLDER = join(__dirname, '..', '..', 'imports', 'calico');

/** Reads the file that the import task wrote for a line such as `3.32`. */
export function loadKinds(line: string): KindDefinitions {
  return JSON.parse(readFileSync(join(FOLDER, `${line}.json`), 'utf8'));
}

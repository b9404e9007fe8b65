import { readFileSync, statSync } from 'fs';
import { parseYaml } from './yaml-documents';

const MEBIBYTE = 1024 * 1024;
const MAX_MEBIBYTES = 128;

/** An object of a manifest file, and where it stands. */
export interface SourcedObject {
  /** Unchecked: like a Helm values file, it may have no `kind`. Aliases share their values, so do not edit it. */
  readonly object: Readonly<Record<string, any>>;
  readonly file: string;
  /** The object's first line, from 1. */
  readonly line: number;
}

/** The objects of a UTF-8 file of YAML or JSON. Every error starts with the path. */
export function readManifestFile(path: string, maxMebibytes: number = MAX_MEBIBYTES): SourcedObject[] {
  const size = whileReading(path, () => statSync(path).size);
  checkSize(size, maxMebibytes, path);
  const text = whileReading(path, () => readFileSync(path, 'utf8'));
  return parseManifests(text, path);
}

/**
 * The objects of a text of YAML documents or JSON, in order. A `List`, a kind such as `NetworkPolicyList` and a bare
 * array give their items. Empty documents and bare scalars give nothing. Every error starts with `sourceName`.
 */
export function parseManifests(text: string, sourceName: string): SourcedObject[] {
  checkSize(text.length, MAX_MEBIBYTES, sourceName);
  const { documents, lines } = parseYaml(text, sourceName);
  const objects: SourcedObject[] = [];

  const collect = (value: any, outerLine: number, list?: any): void => {
    if (typeof value !== 'object' || value === null) return;
    const line = lines.get(value) ?? outerLine;
    if (Array.isArray(value)) {
      value.forEach((item) => collect(item, line, list));
    } else if (isList(value)) {
      collect(value.items, line, value);
    } else {
      objects.push({ object: withKindOfList(value, list), file: sourceName, line });
    }
  };
  collect(documents, 1);
  return objects;
}

function isList({ kind, items }: any): boolean {
  return typeof kind === 'string' && kind.endsWith('List') && (Array.isArray(items) || items === null);
}

/** The API server leaves `kind` and `apiVersion` off the items of a list such as `PodList`. */
function withKindOfList(item: any, list: any): any {
  if (item.kind !== undefined || list === undefined || list.kind === 'List') return item;
  return { apiVersion: list.apiVersion, kind: list.kind.replace(/List$/, ''), ...item };
}

function checkSize(size: number, maxMebibytes: number, sourceName: string): void {
  if (size <= maxMebibytes * MEBIBYTE) return;
  throw new Error(`${sourceName}: is larger than the limit of ${maxMebibytes} MiB; leave out what is not needed`);
}

function whileReading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw new Error(`${path}: cannot be read (${(error as Error).message})`);
  }
}

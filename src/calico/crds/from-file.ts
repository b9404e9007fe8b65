import { readFileSync } from 'fs';
import { CRD_GROUP } from './built-in';
import { KINDS } from './schemas';
import { Manifest } from '../../kube/manifest';
import { PropPath } from '../../values/prop-path';

const GROUPS = [CRD_GROUP, 'policy.networking.k8s.io'];
const DOWNLOAD = "download Calico's manifests/crds.yaml";

/** The Calico CRDs in a file of YAML or JSON documents: upstream's crds.yaml, a whole install, or the output of `kubectl get`. */
export function readCrds(path: string, propPath: PropPath): Manifest[] {
  if (/^https?:\/\//i.test(path)) {
    propPath.invalid(path, 'is a URL, but synth reads no network; download the file and give its path');
  }
  const documents = load(path, propPath).flatMap((document) =>
    Array.isArray(document?.items) ? document.items : [document],
  );
  const crds = new Map<string, Manifest>();
  const kinds = new Set<string>();
  for (const document of documents) {
    if (document?.kind !== 'CustomResourceDefinition' || !GROUPS.includes(document.spec?.group)) continue;
    const { apiVersion, kind, metadata: { name, labels, annotations } = {}, spec } = document;
    if (!name || !isWhole(spec)) {
      propPath.invalid(path, `has an incomplete definition of ${name ?? 'a kind'}; ${DOWNLOAD} again`);
    }
    const kept = Object.entries<string>(annotations ?? {}).filter(([key]) => !key.startsWith('kubectl.kubernetes.io/'));
    crds.set(name, { apiVersion, kind, metadata: { name, labels, annotations: Object.fromEntries(kept) }, spec });
    kinds.add(spec.names.kind);
  }
  const missing = Object.keys(KINDS).filter((kind) => !kinds.has(kind));
  if (missing.length > 0) {
    const lacks = missing.length > 5 ? `${missing.length} kinds` : missing.join(', ');
    propPath.invalid(
      path,
      `lacks ${lacks} of ${CRD_GROUP}, which Calico needs; ${DOWNLOAD} of the release that you run`,
    );
  }
  return [...crds.values()];
}

function isWhole({ names, scope, versions }: any): boolean {
  const stored =
    Array.isArray(versions) &&
    versions.every((version) => version?.schema) &&
    versions.some((version) => version.storage === true);
  return stored && names?.kind && names.plural && ['Cluster', 'Namespaced'].includes(scope);
}

function load(path: string, propPath: PropPath): any[] {
  // cdk8s's own reader passes over syntax errors. This one is loaded only here, to keep it out of every other app's start.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { parseAllDocuments }: typeof import('yaml') = require('yaml');
  try {
    const bytes = readFileSync(path);
    // Windows PowerShell writes UTF-16 where output is redirected.
    const text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'utf8');
    return parseAllDocuments(text.replace(/^\ufeff/, ''), { version: '1.1' }).map((document) => {
      if (document.errors.length > 0) throw document.errors[0];
      return document.toJS();
    });
  } catch (error) {
    return propPath.invalid(
      path,
      `cannot be read as YAML (${(error as Error).message.split('\n')[0].replace(/:$/, '')}); ${DOWNLOAD}`,
    );
  }
}

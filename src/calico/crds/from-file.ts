import { readFileSync } from 'fs';
import { CRD_GROUP } from './built-in';
import { KINDS } from './schemas';
import { Manifest } from '../../kube/manifest';
import { PropPath } from '../../values/prop-path';

const GROUPS = [CRD_GROUP, 'policy.networking.k8s.io'];
const DOWNLOAD_HINT = "download Calico's manifests/crds.yaml";

/**
 * The Calico CRDs in a file of YAML or JSON documents: upstream's crds.yaml, a whole install, or the output of `kubectl
 * get`.
 */
export function readCrds(path: string, propPath: PropPath): Manifest[] {
  if (/^https?:\/\//i.test(path)) {
    propPath.invalid(path, 'is a URL, but synth reads no network; download the file and give its path');
  }
  const crds = readDocuments(path, propPath).flatMap(listItems).filter(isCalicoCrd);
  for (const crd of crds) {
    const name = crd.metadata?.name;
    if (!name || !isComplete(crd.spec)) {
      propPath.invalid(path, `has an incomplete definition of ${name ?? 'a kind'}; ${DOWNLOAD_HINT} again`);
    }
  }
  checkAllKindsDefined(crds, path, propPath);
  const manifestByName = new Map<string, Manifest>(crds.map((crd) => [crd.metadata.name, toManifest(crd)]));
  return [...manifestByName.values()];
}

/** `kubectl get` wraps its objects in a List. */
function listItems(document: any): any[] {
  return Array.isArray(document?.items) ? document.items : [document];
}

function isCalicoCrd(document: any): boolean {
  return document?.kind === 'CustomResourceDefinition' && GROUPS.includes(document.spec?.group);
}

function isComplete({ names, scope, versions }: any): boolean {
  if (!names?.kind || !names.plural || !['Cluster', 'Namespaced'].includes(scope)) return false;
  if (!Array.isArray(versions)) return false;
  return versions.every((version) => version?.schema) && versions.some((version) => version.storage === true);
}

function checkAllKindsDefined(crds: readonly any[], path: string, propPath: PropPath): void {
  const definedKinds = new Set<string>(crds.map((crd) => crd.spec.names.kind));
  const missing = Object.keys(KINDS).filter((kind) => !definedKinds.has(kind));
  if (missing.length === 0) return;
  const missingText = missing.length > 5 ? `${missing.length} kinds` : missing.join(', ');
  const fix = `${DOWNLOAD_HINT} of the release that you run`;
  propPath.invalid(path, `lacks ${missingText} of ${CRD_GROUP}, which Calico needs; ${fix}`);
}

/** Drops what a cluster has added to the CRD: its status, server-side metadata and kubectl's annotations. */
function toManifest({ apiVersion, kind, metadata, spec }: any): Manifest {
  const allAnnotations = Object.entries<string>(metadata.annotations ?? {});
  const annotations = Object.fromEntries(allAnnotations.filter(([key]) => !key.startsWith('kubectl.kubernetes.io/')));
  return { apiVersion, kind, metadata: { name: metadata.name, labels: metadata.labels, annotations }, spec };
}

function readText(path: string): string {
  const bytes = readFileSync(path);
  // Windows PowerShell writes UTF-16 when output is redirected.
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  return bytes.toString(isUtf16 ? 'utf16le' : 'utf8').replace(/^\ufeff/, '');
}

function readDocuments(path: string, propPath: PropPath): any[] {
  // cdk8s's own reader ignores syntax errors. `yaml` is loaded only here, so that other apps start without it.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { parseAllDocuments }: typeof import('yaml') = require('yaml');
  try {
    return parseAllDocuments(readText(path), { version: '1.1' }).map((document) => {
      if (document.errors.length > 0) throw document.errors[0];
      return document.toJS();
    });
  } catch (error) {
    const firstLine = (error as Error).message.split('\n')[0];
    const reason = firstLine.replace(/:$/, '');
    return propPath.invalid(path, `cannot be read as YAML (${reason}); ${DOWNLOAD_HINT}`);
  }
}

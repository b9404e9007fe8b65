import { CRD_GROUP } from './built-in';
import { readManifestFile, SourcedObject } from '../../analysis/manifest-reader';
import { Manifest } from '../../kube/manifest';
import { PropPath, show } from '../../values/prop-path';
import { CalicoVersion } from '../version';
import { lineOfCrds } from './file-line';

const GROUPS = [CRD_GROUP, 'policy.networking.k8s.io'];
const DOWNLOAD_HINT = "download Calico's manifests/crds.yaml";
/** Several times the size of any of upstream's manifests. */
const MAX_MEBIBYTES = 16;

/**
 * The Calico CRDs in a file of YAML or JSON documents: upstream's crds.yaml, a whole install, or the output of `kubectl
 * get`.
 */
export function readCrds(path: string, version: CalicoVersion, propPath: PropPath): Manifest[] {
  if (/^https?:\/\//i.test(path)) {
    propPath.invalid(path, 'is a URL, but synth reads no network; download the file and give its path');
  }
  const found = readObjects(path, propPath).filter(({ object }) => isCalicoCrd(object));
  for (const { object, line } of found) {
    const name = object.metadata?.name;
    if (typeof name !== 'string' || !isComplete(object.spec)) {
      const subject = name ? show(name) : 'a kind';
      propPath.error(`${path}:${line}: has an incomplete definition of ${subject}; ${DOWNLOAD_HINT} again`);
    }
  }
  const crds = found.map(({ object }) => object);
  checkLine(crds, path, version, propPath);
  checkAllKindsDefined(crds, path, version, propPath);
  const manifestByName = new Map<string, Manifest>(crds.map((crd) => [crd.metadata.name, toManifest(crd)]));
  return [...manifestByName.values()];
}

function isCalicoCrd(document: any): boolean {
  return document?.kind === 'CustomResourceDefinition' && GROUPS.includes(document.spec?.group);
}

function isComplete({ names, scope, versions }: any): boolean {
  if (!names?.kind || !names.plural || !['Cluster', 'Namespaced'].includes(scope)) return false;
  if (!Array.isArray(versions)) return false;
  return versions.every((version) => version?.schema) && versions.some((version) => version.storage === true);
}

function checkLine(crds: readonly any[], path: string, version: CalicoVersion, propPath: PropPath): void {
  if (crds.length === 0) return;
  const { line } = lineOfCrds(crds, version);
  if (line === version.release.line) return;
  const problem = `has the CRDs of Calico ${line}, and the install is of ${version.release.line}`;
  propPath.invalid(path, `${problem}; ${DOWNLOAD_HINT} of ${version.tag}, or set version to "${line}"`);
}

function checkAllKindsDefined(crds: readonly any[], path: string, { kinds }: CalicoVersion, propPath: PropPath): void {
  const definedKinds = new Set<string>(crds.map((crd) => crd.spec.names.kind));
  const missing = Object.keys(kinds).filter((kind) => kinds[kind].group === CRD_GROUP && !definedKinds.has(kind));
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

function readObjects(path: string, propPath: PropPath): SourcedObject[] {
  try {
    return readManifestFile(path, MAX_MEBIBYTES);
  } catch (error) {
    return propPath.error((error as Error).message);
  }
}

const KIB = 1024;

/** All of an object's annotations together. A client-side apply keeps a copy of the object in one. */
const MAX_ANNOTATION_BYTES = 256 * KIB;
/** The key of that annotation, and what kubectl adds to the copy. */
const APPLY_OVERHEAD_BYTES = 256;
/** etcd takes 1536 KiB by default, which must also hold what the API server adds. */
const MAX_OBJECT_BYTES = 1500 * KIB;
const MAX_CONFIG_MAP_BYTES = 1024 * KIB;

const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';
const SERVER_SIDE_APPLY = 'ServerSideApply=true';

/** What an object's size rules out. Each message follows the object's name, and ends with the fix. */
export interface SizeProblems {
  /** No cluster would store the object. */
  readonly error?: string;
  /** Only a server-side apply takes the object. */
  readonly warning?: string;
}

export function sizeProblemsOf(object: any): SizeProblems {
  const objectBytes = goJsonBytes(object);
  const annotationBytes = mapBytes(object.metadata?.annotations);
  const dataBytes = object.kind === 'ConfigMap' ? mapBytes(object.data) : 0;
  const appliedBytes = objectBytes + annotationBytes + APPLY_OVERHEAD_BYTES;
  const splitIt = 'spread its content over several constructs';

  if (dataBytes > MAX_CONFIG_MAP_BYTES) {
    return { error: `${exceeds(dataBytes, MAX_CONFIG_MAP_BYTES)} that a ConfigMap holds; ${splitIt}` };
  }
  if (objectBytes > MAX_OBJECT_BYTES) {
    return { error: `${exceeds(objectBytes, MAX_OBJECT_BYTES)} that etcd stores; ${splitIt}` };
  }
  if (annotationBytes > MAX_ANNOTATION_BYTES) {
    return { error: `has annotations that exceed the ${MAX_ANNOTATION_BYTES / KIB} KiB of Kubernetes; shorten them` };
  }
  if (appliedBytes > MAX_ANNOTATION_BYTES) {
    const problem = `${exceeds(appliedBytes, MAX_ANNOTATION_BYTES)} that a client-side apply can record`;
    return { warning: `${problem}; use "kubectl apply --server-side"` };
  }
  return {};
}

/** The object with the option that makes Argo CD apply it on the server. Flux always does. */
export function withServerSideApply(object: any): any {
  const annotations = object.metadata.annotations ?? {};
  const options = new Set<string>(annotations[SYNC_OPTIONS]?.split(',')).add(SERVER_SIDE_APPLY);
  const metadata = { ...object.metadata, annotations: { ...annotations, [SYNC_OPTIONS]: [...options].join(',') } };
  return { ...object, metadata };
}

function exceeds(bytes: number, limit: number): string {
  return `would take ${Math.ceil(bytes / KIB)} KiB, more than the ${limit / KIB} KiB`;
}

/** Go writes each of `<`, `>` and `&` as an escape of six characters. */
function goJsonBytes(object: unknown): number {
  const json = JSON.stringify(object);
  return Buffer.byteLength(json) + 5 * (json.match(/[<>&]/g)?.length ?? 0);
}

function mapBytes(map?: Record<string, unknown>): number {
  return Object.entries(map ?? {}).reduce(
    (sum, [key, value]) => sum + key.length + Buffer.byteLength(String(value)),
    0,
  );
}

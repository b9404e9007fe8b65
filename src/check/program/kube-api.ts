import { readFile } from 'node:fs/promises';
import { Agent } from 'node:https';
import { getJson } from './client';
import { requiredEnv } from './protocol';

const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const MAX_BYTES = 16 * 1024 * 1024;
const PAGE_SIZE = 500;

export interface Metadata {
  readonly name: string;
  readonly resourceVersion?: string;
  readonly generation?: number;
  readonly deletionTimestamp?: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
}

export interface KubeObject {
  readonly metadata: Metadata;
}

/** Asks for the metadata alone, which is a small part of a Node or an EndpointSlice. */
export type Projection = 'PartialObjectMetadata' | 'PartialObjectMetadataList';

/** Reads one path of the Kubernetes API. */
export type KubeApi = <T>(path: string, as?: Projection) => Promise<T>;

/** The API server as a pod finds it. */
export function inClusterApi(timeoutMs: number): KubeApi {
  // The requests of one round share connections, which close before the next round.
  const agent = new Agent({ keepAlive: true, maxSockets: 4, timeout: 500 });
  return async <T>(path: string, as?: Projection): Promise<T> => {
    // The kubelet replaces both files as they near their end.
    const [token, ca] = await Promise.all(['token', 'ca.crt'].map((file) => readFile(`${ACCOUNT}/${file}`, 'utf8')));
    const headers = {
      authorization: `Bearer ${token.trim()}`,
      accept: `application/json${as ? `;as=${as};g=meta.k8s.io;v=v1` : ''}`,
    };
    const [host, port] = [requiredEnv('KUBERNETES_SERVICE_HOST'), requiredEnv('KUBERNETES_SERVICE_PORT')];
    return getJson({ protocol: 'https:', host, port, path, headers, ca, agent }, { timeoutMs, maxBytes: MAX_BYTES });
  };
}

/** The items of a collection, a page at a time. */
export async function* listAll<T>(
  api: KubeApi,
  path: string,
  query: Record<string, string>,
  as?: Projection,
): AsyncGenerator<T> {
  let next = '';
  do {
    const search = new URLSearchParams({ ...query, limit: String(PAGE_SIZE), continue: next });
    const page = await api<{ items: T[] | null; metadata: { continue?: string } }>(`${path}?${search}`, as);
    yield* page.items ?? [];
    next = page.metadata.continue ?? '';
  } while (next);
}

/** One Node's metadata, from the API server's cache. */
export async function nodeMetadata(api: KubeApi, node: string): Promise<Metadata> {
  return (await api<KubeObject>(`/api/v1/nodes/${node}?resourceVersion=0`, 'PartialObjectMetadata')).metadata;
}

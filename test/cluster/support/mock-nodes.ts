import { execFileSync } from 'child_process';
import { createHash } from 'crypto';
import { once } from 'events';
import { mkdtempSync } from 'fs';
import { IncomingMessage, ServerResponse } from 'http';
import { createServer, Server } from 'https';
import { join } from 'path';
import { text } from 'stream/consumers';
import { ApiAccess } from './lone-agent';

const KEY = 'cdk8s-netfabric/wg0-public-key';

export const keyOf = (index: number): string => createHash('sha256').update(String(index)).digest('base64');

/** The Node `n<index>` of a `LoneAgent`'s cluster. It has published a key, unless it is n0. */
export function nodeOf(index: number): any {
  const [high, low] = [Math.floor(index / 256), index % 256];
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name: `n${index}`, annotations: index === 0 ? {} : { [KEY]: keyOf(index) } },
    spec: { podCIDRs: [`10.${128 + high}.${low}.0/24`] },
    status: { addresses: [{ type: 'InternalIP', address: `172.16.${high}.${low}` }] },
  };
}

export type RequestKind = 'list' | 'read' | 'watch' | 'patch';

export interface SeenRequest {
  readonly kind: RequestKind;
  /** Of the Node, for a read or a patch. */
  readonly name?: string;
  readonly query: Record<string, string>;
  readonly accept?: string;
  readonly time: number;
}

export interface Answer {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  readonly body?: string | object;
}

export const failure = (code: number, message: string): Answer => ({
  status: code,
  body: { kind: 'Status', status: 'Failure', code, message },
});

const NOT_FOUND: Answer = { status: 404, body: { kind: 'Status', code: 404, reason: 'NotFound' } };

/** An API server of Nodes alone, on a Unix socket, which can also give the answers of a sick one. */
export class MockNodes {
  public readonly requests: SeenRequest[] = [];
  /** Given in turn, in place of the right answers. */
  public readonly answers: Record<RequestKind, Answer[]> = { list: [], read: [], watch: [], patch: [] };
  public readonly nodes = new Map<string, any>();
  public readonly access: ApiAccess;
  public version = 100;
  private readonly events: { readonly version: number; readonly line: string }[] = [];
  private readonly watches = new Set<ServerResponse>();
  private readonly server: Server;

  constructor(parent: string) {
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api -keyout - -addext';
    const pem = String(
      execFileSync('openssl', [...request.split(' '), 'subjectAltName=IP:127.0.0.1'], { stdio: 'pipe' }),
    );
    this.access = { socket: join(mkdtempSync(join(parent, 'api-')), 'socket'), ca: pem, token: 'token' };
    this.server = createServer({ key: pem, cert: pem }, (incoming, response) => void this.serve(incoming, response));
  }

  public async up(): Promise<void> {
    await once(this.server.listen(this.access.socket), 'listening');
  }

  public down(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  public seen(kind: RequestKind): SeenRequest[] {
    return this.requests.filter((request) => request.kind === kind);
  }

  public put(node: any): void {
    const { name } = node.metadata;
    const type = this.nodes.has(name) ? 'MODIFIED' : 'ADDED';
    this.nodes.set(name, { ...node, metadata: { uid: `uid-of-${name}`, ...node.metadata } });
    this.emit(type, this.nodes.get(name).metadata);
  }

  public annotate(name: string, annotations: Record<string, string>): void {
    const node = this.nodes.get(name);
    this.put({
      ...node,
      metadata: { ...node.metadata, annotations: { ...node.metadata.annotations, ...annotations } },
    });
  }

  public delete(name: string): void {
    this.emit('DELETED', this.nodes.get(name).metadata);
    this.nodes.delete(name);
  }

  public bookmark(): void {
    this.emit('BOOKMARK', {});
  }

  public get isWatched(): boolean {
    return this.watches.size > 0;
  }

  public endWatches(lastLine = ''): void {
    for (const watch of this.watches) watch.end(lastLine);
    this.watches.clear();
  }

  public expireWatches(): void {
    this.endWatches(`${JSON.stringify({ type: 'ERROR', object: failure(410, 'too old resource version').body })}\n`);
  }

  public listOf(items: readonly object[], metadata: object = {}): object {
    return { kind: 'NodeList', metadata: { resourceVersion: String(this.version), ...metadata }, items };
  }

  private emit(type: string, metadata: object): void {
    const version = ++this.version;
    const object = { metadata: { ...metadata, resourceVersion: String(version) } };
    const line = `${JSON.stringify({ type, object })}\n`;
    this.events.push({ version, line });
    for (const watch of this.watches) watch.write(line);
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url!, 'https://api');
    const query = Object.fromEntries(url.searchParams);
    const name = url.pathname.split('/')[4];
    const kind = kindOf(request.method!, query, name);
    const body = await text(request).catch(() => '');
    this.requests.push({ kind, name, query, accept: request.headers.accept, time: performance.now() });
    const answer = this.answers[kind].shift();
    if (answer) return send(response, answer);
    if (kind === 'watch') return this.startWatch(response, Number(query.resourceVersion));
    if (kind === 'list') return send(response, { body: this.listOf([...this.nodes.values()]) });
    if (!this.nodes.has(name)) return send(response, NOT_FOUND);
    if (kind === 'patch') this.annotate(name, JSON.parse(body).metadata.annotations);
    send(response, { body: this.nodes.get(name) });
  }

  private startWatch(response: ServerResponse, since: number): void {
    response.flushHeaders();
    for (const { version, line } of this.events) if (version > since) response.write(line);
    this.watches.add(response.on('close', () => this.watches.delete(response)));
  }
}

function kindOf(method: string, query: Record<string, string>, name?: string): RequestKind {
  if (method === 'PATCH') return 'patch';
  if (query.watch) return 'watch';
  return name ? 'read' : 'list';
}

function send(response: ServerResponse, { status = 200, headers, body = '' }: Answer): void {
  response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
}

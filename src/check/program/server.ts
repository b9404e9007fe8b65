import { once } from 'node:events';
import { STATUS_CODES } from 'node:http';
import { createServer, Server, Socket } from 'node:net';

const MAX_HEAD_BYTES = 4096;
const MAX_CONNECTIONS = 256;
/**
 * How much of the rest is read and thrown away, so that closing does not reset the connection before the answer is
 * read.
 */
const MAX_DISCARDED_BYTES = 16 * 1024;

export interface Answer {
  readonly status: number;
  readonly body: string;
  /** @default 'text/plain' */
  readonly type?: string;
}

export type Handler = (url: URL, source: string) => Answer | Promise<Answer>;

/**
 * Serves one small GET for each connection. Anyone on the network can connect, so nothing here grows with what they
 * send. Node's HTTP server cannot promise that: it builds objects for every pipelined request in a chunk, even on a
 * closed socket.
 */
export async function serve(address: string, port: number, lifetimeMs: number, handler: Handler): Promise<Server> {
  const open = new Set<Socket>();
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    // The oldest gives way, so that idle connections cannot lock out the kubelet's probe.
    const [oldest] = open;
    if (open.size >= MAX_CONNECTIONS) open.delete(oldest.destroy());
    open.add(socket);
    const timer = setTimeout(() => socket.destroy(), lifetimeMs);
    socket
      .on('error', () => {})
      .on('close', () => {
        clearTimeout(timer);
        open.delete(socket);
      });
    readHead(socket, async (head) => socket.end(format(await answer(head, socket.remoteAddress ?? '', handler))));
  });
  await once(server.listen(port, address), 'listening');
  return server.on('error', (error) => console.error(`could not accept a connection: ${error.message}`));
}

/** Calls `onHead` once, with the text before the first empty line, or with nothing if that is too long. */
function readHead(socket: Socket, onHead: (head?: string) => unknown): void {
  let text: string | undefined = '';
  socket.on('data', (chunk) => {
    if (text !== undefined) {
      text += chunk.toString('latin1', 0, MAX_HEAD_BYTES - text.length);
      const end = text.search(/\r?\n\r?\n/);
      if (end < 0 && text.length < MAX_HEAD_BYTES) return;
      onHead(end < 0 ? undefined : text.slice(0, end));
      text = undefined;
    }
    if (socket.bytesRead > MAX_DISCARDED_BYTES) socket.destroy();
  });
  socket.on('end', () => text !== undefined && socket.destroy());
}

async function answer(head: string | undefined, source: string, handler: Handler): Promise<Answer> {
  if (head === undefined) return { status: 431, body: 'the request is too long\n' };
  const [, method, path] = /^([A-Z]+) (\S+) HTTP\/1\.[01](?:\r?\n|$)/.exec(head) ?? [];
  if (!method || !URL.canParse(path, 'http://agent')) return { status: 400, body: 'the request is malformed\n' };
  if (method !== 'GET') return { status: 405, body: 'only GET is served\n' };
  if (/^(content-length: *0*[1-9]|transfer-encoding:)/im.test(head)) {
    return { status: 413, body: 'a request has no body\n' };
  }
  try {
    return await handler(new URL(path, 'http://agent'), source);
  } catch {
    return { status: 500, body: 'the request could not be served\n' };
  }
}

function format({ status, body, type = 'text/plain' }: Answer): string {
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    `Content-Type: ${type}`,
    `Content-Length: ${Buffer.byteLength(body)}`,
    'Connection: close',
  ];
  return `${head.join('\r\n')}\r\n\r\n${body}`;
}

import { X509Certificate } from 'node:crypto';
import * as http from 'node:http';
import * as https from 'node:https';
import { isIPv6 } from 'node:net';
import * as tls from 'node:tls';

/** The most that an agent's answer may hold: a round with the most peers allowed, all failing, takes less than half. */
const MAX_AGENT_BYTES = 256 * 1024;

export interface Limits {
  /** For the whole exchange, so that a trickle cannot keep it open. */
  readonly timeoutMs: number;
  readonly maxBytes: number;
}

/** An error with a `code`, as Node's own have. */
export function codedError(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** An answer with another status than 200. Its code is `HTTP 404` or the like. */
export interface HttpError extends Error {
  readonly retryAfterMs?: number;
}

function httpError({ statusCode, headers }: http.IncomingMessage, path: string): HttpError {
  const error = codedError(`HTTP ${statusCode}`, `HTTP ${statusCode} for ${path.split('?')[0]}`);
  // Kubernetes gives seconds, never a date.
  const seconds = headers['retry-after'] ?? '';
  return Object.assign(error, { retryAfterMs: /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined });
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Node's own check never matches an IPv6 address to a certificate in some releases, 22.23.0 to 22.23.2 among them. */
function checkServerIdentity(host: string, certificate: tls.PeerCertificate): Error | undefined {
  if (!isIPv6(host)) return tls.checkServerIdentity(host, certificate);
  if (new X509Certificate(certificate.raw).checkIP(host)) return undefined;
  return codedError('ERR_TLS_CERT_ALTNAME_INVALID', `the server's certificate is not for ${host}`);
}

/** The JSON of a 200 answer. Any other status rejects with an `HttpError`. */
export function getJson<T>(options: https.RequestOptions, { timeoutMs, maxBytes }: Limits): Promise<T> {
  return new Promise<string>((resolve, reject) => {
    const client = options.protocol === 'https:' ? https : http;
    const request = client.get({ ...options, checkServerIdentity }, (response) => {
      const chunks: Buffer[] = [];
      let size = 0;
      if (response.statusCode !== 200) abandon(httpError(response, options.path ?? ''));
      response.on('error', abandon);
      response.on('data', (chunk: Buffer) => {
        size += chunk.length;
        if (size > maxBytes) abandon(new Error(`the answer is longer than ${maxBytes} bytes`));
        else chunks.push(chunk);
      });
      response.on('end', () => {
        clearTimeout(timer);
        resolve(Buffer.concat(chunks).toString());
      });
    });
    // An answer that came while this process had no CPU is read first.
    const timer = setTimeout(
      () => setImmediate(abandon, codedError('ETIMEDOUT', `no answer in ${timeoutMs / 1000} s`)),
      timeoutMs,
    );
    const abandon = (error: Error): void => {
      clearTimeout(timer);
      reject(error);
      request.destroy();
    };
    request.on('error', abandon);
  }).then((text) => {
    try {
      return JSON.parse(text) as T;
    } catch {
      throw new Error('the answer is not JSON');
    }
  });
}

/** Asks an agent over a new connection: an old one would outlive the rule or route that it was made under. */
export function askAgent<T>(
  target: Pick<http.RequestOptions, 'host' | 'port' | 'path' | 'localAddress' | 'signal'>,
  timeoutMs: number,
): Promise<T> {
  return getJson({ ...target, agent: false }, { timeoutMs, maxBytes: MAX_AGENT_BYTES });
}

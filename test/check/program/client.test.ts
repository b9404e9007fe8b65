import { execFileSync } from 'child_process';
import { once } from 'events';
import * as http from 'http';
import { createServer } from 'https';
import { AddressInfo } from 'net';
import { networkInterfaces } from 'os';
import tls from 'tls';
import { getJson } from '../../../src/check/program/client';

const hasIpv6Loopback = Object.values(networkInterfaces()).some((list) =>
  list?.some(({ address }) => address === '::1'),
);

/** Asks a server on ::1 whose certificate is for one address. */
async function askServerFor(address: string): Promise<unknown> {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=api -keyout - -addext';
  const pem = execFileSync('openssl', [...request.split(' '), `subjectAltName=IP:${address}`], { stdio: 'pipe' });
  const server = createServer({ key: pem, cert: pem }, (_, response) => response.end('"hello"')).listen(0, '::1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  try {
    const limits = { timeoutMs: 60_000, maxBytes: 100 };
    return await getJson({ protocol: 'https:', host: '::1', port, ca: pem, agent: false }, limits);
  } finally {
    server.close();
  }
}

test.each([
  ['7', 7000],
  ['soon', undefined],
])(
  'a 429 with Retry-After: %s asks for a wait of %s ms',
  async (header, retryAfterMs) => {
    const server = http.createServer((_, response) => response.writeHead(429, { 'retry-after': header }).end());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address() as AddressInfo;
    const answer = getJson({ host: '127.0.0.1', port, agent: false }, { timeoutMs: 60_000, maxBytes: 100 });
    await expect(answer.finally(() => server.close())).rejects.toMatchObject({ code: 'HTTP 429', retryAfterMs });
  },
  60_000,
);

(hasIpv6Loopback ? describe : describe.skip)('on a Node that matches no IPv6 address to a certificate', () => {
  beforeEach(() =>
    jest.spyOn(tls, 'checkServerIdentity').mockReturnValue(new Error('Cert does not contain a DNS name')),
  );

  test('an API server with an IPv6 address is accepted', async () => {
    expect(await askServerFor('0:0:0:0:0:0:0:1')).toBe('hello');
  }, 60_000);

  test('a certificate for another address is still refused', async () => {
    await expect(askServerFor('::2')).rejects.toThrow("the server's certificate is not for ::1");
  }, 60_000);
});

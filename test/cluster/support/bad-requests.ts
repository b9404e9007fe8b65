// A program for a lab host: sends a bounded amount of malformed and oversized input to the agent at ADDRESS and PORT.
import { createSocket } from 'dgram';
import { connect, Socket } from 'net';

const [address, port] = [process.env.ADDRESS!, Number(process.env.PORT)];
const get = (path: string, headers = '') => `GET ${path} HTTP/1.1\r\nHost: agent\r\n${headers}\r\n`;
const filler = Buffer.alloc(4 * 1024 * 1024, 'x');

const REQUESTS: (string | Buffer)[][] = [
  [Buffer.from(Array.from({ length: 256 }, (_, byte) => byte))],
  ['GET /', filler],
  [get('/echo', `Content-Length: ${filler.length}\r\n`), filler],
  [get('/echo', 'Transfer-Encoding: chunked\r\n'), 'ffffffff\r\n', filler],
  [get('/results?maxAgeMs=0').repeat(2000)],
  [get('/results?node=node2&network=pod&maxAgeMs=0')],
  [get('/results?node=__proto__&network=constructor')],
  [get('/', 'Connection: Upgrade\r\nUpgrade: h2c\r\n'), filler],
];

const open = (): Socket =>
  connect(port, address)
    .on('error', () => {})
    .resume();

async function main(): Promise<void> {
  const unfinished = Array.from({ length: 600 }, open);
  for (const socket of unfinished) socket.write(`GET /${'x'.repeat(4000)}`);
  for (const parts of REQUESTS) {
    await Promise.all(
      Array.from(
        { length: 100 },
        () =>
          new Promise((resolve) => {
            const socket = open().on('close', resolve);
            socket.setTimeout(5000, () => socket.destroy());
            for (const part of parts) socket.write(part);
          }),
      ),
    );
  }
  for (const socket of unfinished) socket.destroy();

  const udp = createSocket('udp4');
  for (let count = 0; count < 2000; count++) {
    const message = Buffer.concat([
      Buffer.from(count % 2 ? 'netfabric?' : ''),
      filler.subarray(0, count % 100 ? count : 65_000),
    ]);
    await new Promise((resolve) => udp.send(message, port, address, resolve));
  }
  udp.close();
}

void main();

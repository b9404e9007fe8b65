import { createSocket, Socket } from 'node:dgram';
import { once } from 'node:events';
import { familyOf } from './directory';
import { Machine } from './machine';
import { Family } from './protocol';

const PROBE = Buffer.from('netfabric?');
const RECEIPT = Buffer.from('netfabric!');
/** A receipt ends with the length of what arrived. No shorter probe is answered, so an agent amplifies nothing. */
const RECEIPT_BYTES = RECEIPT.length + 4;
const IP_AND_UDP_HEADER_BYTES: Readonly<Record<Family, number>> = { 4: 28, 6: 48 };
const MAX_PACKET_BYTES = 65535;
const TRIES = 8;

const startsWith = (message: Buffer, prefix: Buffer): boolean => message.subarray(0, prefix.length).equals(prefix);
const socketFor = (address: string): Socket => createSocket(familyOf(address) === 4 ? 'udp4' : 'udp6');

/** Answers each probe with a small receipt, so that a lost packet is blamed on the direction that lost it. */
export async function serveReceipts(address: string, port: number): Promise<Socket> {
  const socket = socketFor(address);
  socket.on('message', (message, sender) => {
    if (message.length < RECEIPT_BYTES || !startsWith(message, PROBE) || sender.port === 0) return;
    const receipt = Buffer.alloc(RECEIPT_BYTES, RECEIPT);
    receipt.writeUInt32BE(message.length, RECEIPT.length);
    socket.send(receipt, sender.port, sender.address, () => {});
  });
  await once(socket.bind(port, address), 'listening');
  return socket.on('error', () => {});
}

async function withSocket<T>(address: string, port: number, use: (socket: Socket) => Promise<T>): Promise<T> {
  const socket = socketFor(address);
  try {
    socket.connect(port, address);
    await once(socket, 'connect');
    // An ICMP error comes back as an event; the missing receipt already tells of it.
    return await use(socket.on('error', () => {}));
  } finally {
    socket.close();
  }
}

export interface Delivery {
  readonly small: boolean;
  readonly full: boolean;
  /** The sender split the full packet, having been told that the path is narrower. */
  readonly fragmented: boolean;
}

/**
 * Sends a small packet and one of `mtu` bytes until the large one arrives or time is up.
 *
 * Node cannot ask for "don't fragment", but Linux sets it on whatever fits the path as far as it knows, and counts the
 * rest.
 */
export function sendFullSize(
  address: string,
  port: number,
  mtu: number,
  timeoutMs: number,
  machine: Machine,
): Promise<Delivery> {
  const family = familyOf(address);
  const large = Buffer.alloc(Math.min(mtu, MAX_PACKET_BYTES) - IP_AND_UDP_HEADER_BYTES[family], PROBE);
  const delivery = { small: false, full: false, fragmented: false };
  return withSocket(address, port, async (socket) => {
    let wake = (): void => {};
    socket.on('message', (message) => {
      if (message.length !== RECEIPT_BYTES || !startsWith(message, RECEIPT)) return;
      delivery.small = true;
      delivery.full ||= message.readUInt32BE(RECEIPT.length) === large.length;
      if (delivery.full) wake();
    });
    for (let tries = 0; tries < TRIES && !delivery.full; tries++) {
      socket.send(large.subarray(0, RECEIPT_BYTES), () => {});
      // A connected socket sends at once, so no other probe can come between the two readings.
      const before = machine.fragmented(family);
      socket.send(large, () => {});
      delivery.fragmented ||= machine.fragmented(family) > before;
      await new Promise<void>((resolve) => {
        wake = resolve;
        setTimeout(resolve, timeoutMs / TRIES);
      });
    }
    return delivery;
  });
}

/** Sends `count` datagrams of `bytes` each, which get no receipt. */
export function sendBurst(address: string, port: number, count: number, bytes: number): Promise<void> {
  const filler = Buffer.alloc(bytes);
  return withSocket(address, port, async (socket) => {
    await Promise.all(Array.from({ length: count }, () => new Promise((resolve) => socket.send(filler, resolve))));
  });
}

// Turns the samples of sample.sh into Prometheus metrics. The number of series does not grow with the peers.
'use strict';

/** WireGuard uses no session for longer than this, so a node with an older handshake cannot send. */
const SESSION_SECONDS = 180;
const MAX_NAMED_PEERS = 5;
const IFF_UP = 1;
const DIRECTION_OF_CHAIN = { postrouting: 'egress', input: 'ingress', prerouting: 'ingress' };

const FAMILIES = {
  netfabric_wireguard_up: ['gauge', 'Whether the interface exists, is up and has a key.'],
  netfabric_wireguard_peers: ['gauge', 'The peers of the interface.'],
  netfabric_wireguard_stale_peers: ['gauge', 'The peers that this node sends to, and has no current handshake with.'],
  netfabric_wireguard_peer_stale: ['gauge', 'Names up to five of the stale peers, by the address of their endpoint.'],
  netfabric_wireguard_sent_bytes_total: ['counter', 'Bytes sent to all peers.'],
  netfabric_wireguard_received_bytes_total: ['counter', 'Bytes received from all peers.'],
  netfabric_guard_up: ['gauge', "Whether the guard's nftables rules are in force."],
  netfabric_guard_dropped_packets_total: ['counter', 'Packets that the guard kept from going around the tunnel.'],
};

/**
 * @typedef {{ address: string, handshake: number, received: number, sent: number }} Peer
 * @typedef {{ isUp: boolean, hasKey: boolean, peers: Map<string, Peer> }} Interface
 * @typedef {{ time: number, interfaces: Map<string, Interface>, guards: Map<string, Map<string, number>> }} Sample
 * @typedef {{ interfaces: string[], guardTables: string[], optional: string[] }} Watched
 */

/** @type {(text: string) => Sample} */
function parseSample(text) {
  const sample = { time: 0, interfaces: new Map(), guards: new Map() };
  let device, dropsByDirection, direction;
  for (const line of text.split('\n')) {
    const [keyword, ...words] = line.trim().split(' ');
    const dropRule = /\bcounter packets (\d+) bytes \d+ drop\b/.exec(line);
    if (keyword === 'time') {
      sample.time = Number(words[0]);
    } else if (keyword === 'interface') {
      device = { isUp: (Number(words[1]) & IFF_UP) !== 0, hasKey: false, peers: new Map() };
      sample.interfaces.set(words[0], device);
    } else if (keyword === 'public-key') {
      device.hasKey = words[0] !== '(none)';
    } else if (keyword === 'peer') {
      const [key, endpoint, ...numbers] = words;
      const [handshake, received, sent] = numbers.map(Number);
      device.peers.set(key, { address: endpoint.replace(/^\[|\]?:\d+$/g, ''), handshake, received, sent });
    } else if (keyword === 'table') {
      dropsByDirection = new Map();
      sample.guards.set(words[1], dropsByDirection);
    } else if (keyword === 'chain') {
      direction = DIRECTION_OF_CHAIN[words[0]] ?? words[0];
    } else if (dropRule) {
      dropsByDirection.set(direction, (dropsByDirection.get(direction) ?? 0) + Number(dropRule[1]));
    }
  }
  return sample;
}

/** A peer's counters start again when the peer is added again. */
function increase(before = 0, now) {
  return now >= before ? now - before : now;
}

class TunnelMetrics {
  /** @param {Watched} watched a name in `optional` has series only while the node has it */
  constructor(watched) {
    this.watched = watched;
    /** @type {Sample | undefined} */
    this.sample = undefined;
    // Totals are kept here, since the sum over the peers would fall whenever a node leaves.
    this.states = new Map(watched.interfaces.map((name) => [name, { sent: 0, received: 0, staleAddresses: [] }]));
  }

  /** Takes in a sample, unless it is the one before. */
  update(text) {
    const previous = this.sample;
    const sample = parseSample(text);
    if (sample.time === previous?.time) return;
    this.sample = sample;
    for (const [name, state] of this.states) {
      const earlierPeers = previous?.interfaces.get(name)?.peers;
      state.staleAddresses = [];
      for (const [key, peer] of sample.interfaces.get(name)?.peers ?? []) {
        const earlier = earlierPeers?.get(key);
        const sent = increase(earlier?.sent, peer.sent);
        state.sent += sent;
        state.received += increase(earlier?.received, peer.received);
        // The handshake of an idle peer ages too, and that is no fault.
        const isSending = previous !== undefined && sent > 0;
        if (isSending && sample.time - peer.handshake > SESSION_SECONDS) state.staleAddresses.push(peer.address);
      }
    }
  }

  /** The last sample in Prometheus's text format. */
  render() {
    const { interfaces, guardTables } = this.watched;
    const series = [
      ...interfaces.flatMap((name) => this.interfaceSeries(name)),
      ...guardTables.flatMap((name) => this.guardSeries(name)),
    ];
    const lines = Object.entries(FAMILIES).flatMap(([family, [type, help]]) => [
      `# HELP ${family} ${help}`,
      `# TYPE ${family} ${type}`,
      ...series.filter(([name]) => name === family).map(formatSeries),
    ]);
    return `${lines.join('\n')}\n`;
  }

  interfaceSeries(name) {
    const device = this.sample.interfaces.get(name);
    if (!device && this.watched.optional.includes(name)) return [];
    const { sent, received, staleAddresses } = this.states.get(name);
    // In sorted order all nodes name the same peers, so that a wide fault makes few alerts.
    const namedPeers = [...new Set(staleAddresses)].sort().slice(0, MAX_NAMED_PEERS);
    const labels = { interface: name };
    return [
      ['netfabric_wireguard_up', labels, device?.isUp && device.hasKey ? 1 : 0],
      ['netfabric_wireguard_peers', labels, device?.peers.size ?? 0],
      ['netfabric_wireguard_stale_peers', labels, staleAddresses.length],
      ...namedPeers.map((peer) => ['netfabric_wireguard_peer_stale', { ...labels, peer }, 1]),
      ['netfabric_wireguard_sent_bytes_total', labels, sent],
      ['netfabric_wireguard_received_bytes_total', labels, received],
    ];
  }

  guardSeries(table) {
    if (!this.sample.guards.has(table) && this.watched.optional.includes(table)) return [];
    // A flushed table still exists, but has no rule.
    const drops = [...(this.sample.guards.get(table) ?? [])];
    return [
      ['netfabric_guard_up', { table }, drops.length > 0 ? 1 : 0],
      ...drops.map(([direction, packets]) => ['netfabric_guard_dropped_packets_total', { table, direction }, packets]),
    ];
  }
}

function formatSeries([name, labels, value]) {
  const pairs = Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text)}`);
  return `${name}{${pairs.join(',')}} ${value}`;
}

module.exports = { TunnelMetrics };

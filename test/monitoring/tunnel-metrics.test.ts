const { TunnelMetrics } = jest.requireActual('../../assets/tunnel-exporter/metrics.js');

const START = 1_800_000_000;

const peer = (key: string, endpoint: string, handshake: number, sent: number, received = 0) =>
  `peer ${key} ${endpoint} ${handshake} ${received} ${sent}`;
const wg0 = (...peers: string[]) => ['interface wg0 0x91', 'public-key AAAA=', ...peers];

/** The series after samples that are ten seconds apart. */
function seriesAfter(samples: string[][], watched: object = {}): string[] {
  const metrics = new TunnelMetrics({ interfaces: ['wg0'], guardTables: [], optional: [], ...watched });
  samples.forEach((lines, index) => metrics.update([`time ${START + 10 * index}`, ...lines].join('\n')));
  return metrics
    .render()
    .split('\n')
    .filter((line: string) => line && !line.startsWith('#'));
}

test.each([
  ['up with a key', wg0(), 1],
  ['missing', [], 0],
  ['down', ['interface wg0 0x90', 'public-key AAAA='], 0],
  ['without a key', ['interface wg0 0x91', 'public-key (none)'], 0],
  ['not answering', ['interface wg0 0x91'], 0],
])('an interface that is %s', (_, lines, value) => {
  expect(seriesAfter([lines])).toContain(`netfabric_wireguard_up{interface="wg0"} ${value}`);
});

test('a peer is stale only while the node sends to it with no handshake in the last 180 seconds', () => {
  const sample = (sent: number) =>
    wg0(
      peer('idle', '192.0.2.1:51820', START - 9000, 500),
      peer('current', '192.0.2.2:51820', START + 10 - 180, sent),
      peer('expired', '192.0.2.3:51820', START + 10 - 181, sent),
      peer('never', '[2001:db8::4]:51820', 0, sent),
    );
  const stale = (...samples: string[][]) => seriesAfter(samples).filter((line) => line.includes('stale'));
  expect(stale(sample(100), sample(248))).toEqual([
    'netfabric_wireguard_stale_peers{interface="wg0"} 2',
    'netfabric_wireguard_peer_stale{interface="wg0",peer="192.0.2.3"} 1',
    'netfabric_wireguard_peer_stale{interface="wg0",peer="2001:db8::4"} 1',
  ]);
  const none = ['netfabric_wireguard_stale_peers{interface="wg0"} 0'];
  expect(stale(sample(100))).toEqual(none);
  expect(stale(sample(100), sample(248), sample(248))).toEqual(none);
});

test('5,000 stale peers make ten series', () => {
  const sample = (sent: number) =>
    wg0(...Array.from({ length: 5000 }, (_, n) => peer(`k${n}`, `10.0.${Math.floor(n / 250)}.${n % 250}:1`, 0, sent)));
  const series = seriesAfter([sample(1), sample(2)]);
  expect(series).toContain('netfabric_wireguard_stale_peers{interface="wg0"} 5000');
  expect(series).toHaveLength(10);
});

test('the byte counters do not fall when a peer leaves or starts again', () => {
  const [a, b] = ['a', 'b'].map((key) => (bytes: number) => peer(key, '192.0.2.1:1', START, bytes, 2 * bytes));
  expect(seriesAfter([wg0(a(100), b(1000)), wg0(a(150)), wg0(a(7))])).toEqual(
    expect.arrayContaining([
      'netfabric_wireguard_sent_bytes_total{interface="wg0"} 1157',
      'netfabric_wireguard_received_bytes_total{interface="wg0"} 2314',
    ]),
  );
});

test('a guard counts its drops by direction, and is not up once it is flushed or deleted', () => {
  const listing = [
    'table inet kept {',
    '\tchain postrouting {',
    '\t\tip daddr 10.250.0.0/23 oifname != "wg0" counter packets 3 bytes 252 drop',
    '\t\tip saddr 10.244.0.0/16 return',
    '\t\tudp dport 8472 oifname != "wg0" counter packets 4 bytes 400 drop',
    '\t}',
    '\tchain input {',
    '\t\tudp dport 8472 iifname != "wg0" counter packets 0 bytes 0 drop',
    '\t}',
    '}',
    ...['table inet flushed {', '\tchain postrouting {', '\t}', '}'],
  ];
  expect(seriesAfter([listing], { interfaces: [], guardTables: ['kept', 'flushed', 'deleted'] })).toEqual([
    'netfabric_guard_up{table="kept"} 1',
    'netfabric_guard_up{table="flushed"} 0',
    'netfabric_guard_up{table="deleted"} 0',
    'netfabric_guard_dropped_packets_total{table="kept",direction="egress"} 7',
    'netfabric_guard_dropped_packets_total{table="kept",direction="ingress"} 0',
  ]);
});

test('what a node may lack has no series while it is missing', () => {
  expect(seriesAfter([[]], { guardTables: ['t'], optional: ['wg0', 't'] })).toEqual([]);
});

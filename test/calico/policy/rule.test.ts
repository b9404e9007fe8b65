import { readFileSync } from 'fs';
import { policyApp, written } from './support';
import { CalicoRule, Port } from '../../../src';
import { DUAL_STACK } from '../../support/cluster';

const service = { name: 'api' };

test.each<[any, string]>([
  [
    undefined,
    'CalicoRule.allow: props match every packet; give source, destination or ports, or use CalicoRule.allowAll()',
  ],
  [{ annotations: { a: 'b' } }, 'match every packet'],
  [{ source: {} }, 'source is empty, which Calico reads as "any"'],
  [{ destination: { nets: undefined } }, 'destination.nets undefined would mean every address'],
  [{ source: undefined, ports: [Port.tcp(1)] }, 'source undefined would mean any source'],
  [{ source: { nets: null, selector: 'all()' } }, 'source.nets null would mean every address'],
  [{ ports: [] }, 'ports [] is empty; Calico reads that as "any"'],
  ...['nets', 'notNets', 'ports', 'notPorts', 'namedPorts', 'notNamedPorts'].map((field): [any, string] => [
    { source: { [field]: [] } },
    `source.${field} [] is empty`,
  ]),
  [{ source: { serviceAccounts: {} } }, 'source.serviceAccounts is empty'],
  [{ source: { serviceAccounts: { names: [] } } }, 'source.serviceAccounts.names [] is empty'],
  [{ source: { serviceAccounts: { names: ["a', 'b"] } } }, 'is not a valid name'],
  [{ http: {} }, 'http is empty'],
  [{ sorce: { nets: ['10.0.0.0/8'] }, ports: [Port.tcp(1)] }, 'sorce is not a known prop; did you mean source?'],
  [
    { source: { selector: 'all()', serviceAccounts: { name: ['a'] } } },
    'source.serviceAccounts.name is not a known prop; did you mean names?',
  ],
  [{ source: { nets: ['10.0.0.1/8'] } }, 'source.nets[0] "10.0.0.1/8" has host bits set'],
  [{ source: { nets: ['10.0.0.0/33'] } }, 'has a bad prefix length'],
  [{ source: { nets: ['10.0.0.1/8'] } }, 'did you mean "10.0.0.0/8"?'],
  [{ source: { nets: ['fd00::/8', 'FD00::/8'] } }, 'source.nets[1] "fd00::/8" is listed twice'],
  [{ source: { notNets: ['::/0'] } }, 'excludes all of IPv6'],
  [{ source: { nets: ['10.0.0.0/8'] }, ipVersion: 6 }, 'ipVersion 6 does not fit the range 10.0.0.0/8'],
  [{ source: { nets: ['10.0.0.0/8'] }, destination: { nets: ['fd00::/8'] } }, 'can match no packet'],
  [{ ipVersion: 5 }, 'is no IP version'],
  ...['selector', 'notSelector', 'namespaceSelector'].map((field): [any, string] => [
    { source: { [field]: 'a=b' } },
    `source.${field} "a=b" is not a Calico selector`,
  ]),
  [{ source: { serviceAccounts: { selector: 'a=b' } } }, 'is not a Calico selector'],
  [{ source: { selector: 'global()' } }, 'uses global()'],
  [{ source: { namespaceSelector: 'global() && has(a)' } }, 'stands only alone'],
  [{ protocol: 'IPIP' }, 'protocol "IPIP" is not a name that Calico knows; write its number, "4"'],
  [{ protocol: '300' }, 'from 1 to 255'],
  [{ notProtocol: '0' }, 'from 1 to 255'],
  [{ protocol: 'TCP', notProtocol: 'UDP' }, 'cannot go with notProtocol'],
  [{ protocol: 'ICMP', ports: [Port.tcp(80)] }, 'protocol "ICMP" does not fit the port TCP 80'],
  [{ protocol: 'UDPLite', destination: { namedPorts: ['http'] } }, 'has no ports'],
  [{ ports: [80] }, 'ports[0] 80 has the wrong type; give a Port'],
  [{ ports: [Port.tcp(1)], destination: { ports: [Port.tcp(2)] } }, 'are the same field'],
  [{ destination: { namedPorts: ['80-90'] } }, 'is a number, not a name'],
  [{ destination: { namedPorts: ['Http_Port'] } }, 'is not a port name'],
  [{ protocol: 'TCP', icmp: { type: 8 } }, 'icmp {"type":8} needs its protocol'],
  [{ notIcmp: { type: 8 } }, 'notIcmp {"type":8} needs its protocol'],
  [{ protocol: 'ICMP', ipVersion: 6 }, 'does not carry ICMP'],
  [{ protocol: 'ICMP', icmp: { type: 255 } }, 'from 0 to 254'],
  [{ protocol: 'ICMP', icmp: { type: 3, code: 256 } }, 'from 0 to 255'],
  [{ protocol: 'ICMP', icmp: { code: 0 } }, 'icmp.type is required'],
  [{ ports: [Port.udp(80)], http: { methods: ['GET'] } }, 'http does not run over UDP'],
  [{ http: { methods: ['GET', 'get'] } }, 'is listed twice'],
  ...['api', '/a b', '/a?b', '/a#b'].map((path): [any, string] => [
    { http: { pathPrefixes: [path] } },
    'is not a path',
  ]),
  [{ http: { exactPaths: Array.from({ length: 21 }, (_, n) => `/${n}`) } }, 'at most 20'],
  [{ destination: { services: service }, ports: [Port.tcp(80)] }, "brings the Service's own ports"],
  [{ source: { services: service, nets: ['10.0.0.0/8'] } }, 'source.services "api" cannot go with nets'],
  [{ source: { services: service, namespaceSelector: 'all()' } }, 'cannot go with namespaceSelector'],
  [{ source: { services: { namespace: 'shop' } } }, 'source.services.name is required'],
])('allow(%j) is refused: %s', (options, problem) => {
  expect(() => CalicoRule.allow(options)).toThrow(problem);
});

test('everything is granted only outright, and denied or logged by default', () => {
  expect(() => CalicoRule.pass({})).toThrow('CalicoRule.passAll()');
  expect(
    [CalicoRule.allowAll(), CalicoRule.passAll(), CalicoRule.deny(), CalicoRule.log({})].flatMap((rule) =>
      written(rule),
    ),
  ).toEqual([{ action: 'Allow' }, { action: 'Pass' }, { action: 'Deny' }, { action: 'Log' }]);
});

test('http is for an Allow', () => {
  expect(() => CalicoRule.deny({ http: { methods: ['GET'] } })).toThrow('CalicoRule.deny: http works in an Allow only');
});

test('no list in the options of a rule holds structs, whose misspelt keys Python would drop', () => {
  const source = readFileSync(require.resolve('../../../src/calico/policy/rule-options'), 'utf8');
  expect(new Set(source.match(/\w+(?=\[\];)/g))).toEqual(new Set(['Port', 'string']));
});

test.each<[any, any]>([
  [{ protocol: ' tcp ' }, { protocol: 'TCP' }],
  [{ protocol: 17 }, { protocol: 'UDP' }],
  [
    { protocol: '4', ipVersion: 4 },
    { protocol: 4, ipVersion: 4 },
  ],
  [{ notProtocol: 'ICMP' }, { notProtocol: 'ICMP' }],
  [
    { protocol: '58', icmp: { type: 1 }, notIcmp: { type: 1, code: 0 } },
    { protocol: 'ICMPv6', ipVersion: 6, icmp: { type: 1 }, notICMP: { type: 1, code: 0 } },
  ],
  [
    { destination: { namedPorts: ['http'] }, annotations: { why: 'x' } },
    { destination: { ports: ['http'] }, metadata: { annotations: { why: 'x' } } },
  ],
  [
    { http: { methods: ['get'], exactPaths: ['/a'], pathPrefixes: ['/b'] } },
    { http: { methods: ['GET'], paths: [{ exact: '/a' }, { prefix: '/b' }] } },
  ],
  [
    { source: { namespaceSelector: ' global( ) ', notSelector: 'has(a)' } },
    { source: { namespaceSelector: 'global()', notSelector: 'has(a)' } },
  ],
  [
    { source: { serviceAccounts: { names: ['a'], selector: 'has(b)' } } },
    { source: { serviceAccounts: { names: ['a'], selector: 'has(b)' } } },
  ],
  [{ source: { services: service } }, { source: { services: { name: 'api', namespace: 'shop' } } }],
])('%j is written as %j', (options, expected) => {
  expect(written(CalicoRule.allow(options))).toEqual([{ action: 'Allow', ...expected }]);
});

test(
  'a Service is an ingress source or an egress destination, with a namespace in a global policy; ' +
    'http is for ingress',
  () => {
    const [from, to] = [
      CalicoRule.allow({ source: { services: service } }),
      CalicoRule.allow({ destination: { services: service } }),
    ];
    expect(() => written(from, 'egress')).toThrow(
      'prod/db: egress[0].source.services "api" cannot be the source of an egress rule',
    );
    expect(() => written(to, 'ingress')).toThrow(
      'prod/db: ingress[0].destination.services "api" cannot be the destination',
    );
    expect(() => policyApp().global({ egress: [to] })).toThrow(
      'egress[0].destination.services.namespace is required in a global policy',
    );
    expect(() => written(CalicoRule.allow({ http: { methods: ['GET'] } }), 'egress')).toThrow(
      'egress[0].http works on ingress only',
    );
  },
);

test.each<[string, CalicoRule, object, string[]]>([
  ['http', CalicoRule.allow({ http: { methods: ['GET'] } }), {}, ['calico-http-needs-dikastes']],
  ['an Allow that excludes IPv4 only', CalicoRule.allow({ source: { notNets: ['10.0.0.0/8'] } }), DUAL_STACK, []],
  [
    'notPorts of two protocols',
    CalicoRule.deny({ destination: { notPorts: [Port.tcp(1), Port.udp(1)] } }),
    {},
    ['calico-rule-many-protocols'],
  ],
  [
    'the same within those protocols',
    CalicoRule.deny({ ports: [Port.allTcp(), Port.allUdp()], destination: { notPorts: [Port.tcp(1), Port.udp(1)] } }),
    {},
    [],
  ],
])('warnings for %s', (_, rule, networkProps, ids) => {
  const app = policyApp(networkProps);
  app.local({ ingress: [rule, CalicoRule.allowAll()] });
  expect(app.warningIds()).toEqual(ids);
});

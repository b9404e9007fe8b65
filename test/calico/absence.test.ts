import { testCalico } from './support';
import {
  BgpFilterRule,
  CalicoBgpFilter,
  CalicoBgpPeer,
  CalicoDefaultDeny,
  CalicoFelixSettings,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkSet,
  CalicoHostEndpoint,
  CalicoIpPool,
  CalicoNetworkPolicy,
  CalicoRouteReflectors,
  CalicoRule,
  HostFirewall,
  Port,
} from '../../src';

type Build = (given: object) => unknown;

const NETWORK = { nodeCidrs: ['192.168.0.0/24'], apiServer: '192.168.0.10:6443' };
const LOCKDOWN = { apiServerCidrs: ['192.0.2.0/24'], denySsh: true };

function construct(type: new (...args: any[]) => unknown, props: object): Build {
  return (given) => {
    const { chart, calico } = testCalico({ bgp: {}, defaultPools: false }, NETWORK);
    return new type(chart, 'it', { calico, ...props, ...given });
  };
}

const ports = [Port.tcp(80)];
const egress = [CalicoRule.allowAll()];
const rejectAll = [BgpFilterRule.rejectAll()];
const ROUTE_MATCH =
  'cidr minPrefixLength maxPrefixLength fromRemotePeers interfaceName peerType community asPathPrefix';
const ENTITY = 'nets notNets selector notSelector namespaceSelector ports notPorts namedPorts notNamedPorts services';

/** Valid props, and the keys that widen them by their absence. */
const CASES: [title: string, build: Build, keys: string][] = [
  ['a Deny', (given) => CalicoRule.deny(given), 'source destination ports protocol notProtocol ipVersion icmp notIcmp'],
  ['an Allow', (given) => CalicoRule.allow({ ports, ...given }), 'source http'],
  ["a Deny's source", (given) => CalicoRule.deny({ source: { serviceAccounts: { names: ['a'] }, ...given } }), ENTITY],
  ['an ICMP match', (given) => CalicoRule.deny({ protocol: 'ICMP', icmp: { type: 3, ...given } }), 'code'],
  [
    'a global policy',
    construct(CalicoGlobalNetworkPolicy, { namespaceSelector: 'has(a)', egress }),
    'selector namespaceSelector serviceAccountSelector ingress egress types tier order ' +
      'applyOnForward preDnat doNotTrack',
  ],
  [
    'a policy',
    construct(CalicoNetworkPolicy, { namespace: 'a', serviceAccountSelector: 'has(a)', egress }),
    'selector',
  ],
  ['a default-deny', construct(CalicoDefaultDeny, { namespaces: ['a'] }), 'namespaces namespaceSelector'],
  ['a network set', construct(CalicoGlobalNetworkSet, { nets: ['192.0.2.1'] }), 'labels'],
  ['a host endpoint', construct(CalicoHostEndpoint, { node: 'a', interfaceName: '*' }), 'labels'],
  ['a host firewall', construct(HostFirewall, {}), 'lockdown'],
  ['a lockdown', (given) => construct(HostFirewall, {})({ lockdown: { ...LOCKDOWN, ...given } }), 'nodePorts'],
  [
    'a pool',
    construct(CalicoIpPool, { cidr: '10.244.0.0/16' }),
    'nodeSelector namespaceSelector allowedUses assignmentMode disableBgpExport',
  ],
  [
    'a peer',
    construct(CalicoBgpPeer, { peerIp: '192.0.2.1', asNumber: 65001 }),
    'node nodeSelector rack password filters ttlSecurity',
  ],
  ['route reflectors', construct(CalicoRouteReflectors, { nodes: ['a', 'b'] }), 'rack password'],
  [
    'a BGP filter',
    construct(CalicoBgpFilter, { importRules: rejectAll, exportRules: rejectAll }),
    'importRules exportRules',
  ],
  ['an accepting BGP rule', (given) => BgpFilterRule.accept({ setPriority: 5, ...given }), ROUTE_MATCH],
  ['a rejecting BGP rule', (given) => BgpFilterRule.reject({ interfaceName: 'eth0', ...given }), 'cidr'],
  [
    'Felix settings',
    construct(CalicoFelixSettings, { node: 'a', felix: { logSeverityScreen: 'Debug' } }),
    'node nodeSelector wireguardEnabled wireguardHostEncryptionEnabled',
  ],
  [
    'an install',
    (given) => testCalico(given),
    'loadBalancerAssignment wireguardEnabled wireguardHostEncryptionEnabled',
  ],
  ["an install's bgp", (bgp) => testCalico({ bgp }), 'nodeMeshPassword bindToNodeIp'],
  [
    "an install's felix",
    (felix) => testCalico({ felix }),
    'failsafeInboundHostPorts failsafeOutboundHostPorts prometheusMetricsHost prometheusMetricsCaFile',
  ],
];

describe.each(CASES)('%s', (_, build, keys) => {
  test.each(keys.split(' '))('refuses the key %s with no value', (key) => {
    expect(() => build({})).not.toThrow();
    expect(() => build({ [key]: undefined })).toThrow(`${key} undefined would mean`);
    expect(() => build({ [key]: null })).toThrow(`${key} null would mean`);
  });
});

// From Python, jsii drops the misspelt key of { "port": 22, "nets": "10.0.0.0/8" } before the library sees it.
test.each(['failsafeInboundHostPorts', 'failsafeOutboundHostPorts'])('an entry of %s names its net', (field) => {
  const ssh = { protocol: 'TCP', port: 22 };
  expect(() => testCalico({ felix: { [field]: [ssh] } })).toThrow(
    `prod/calico: felix.${field}[0].net is required; give a CIDR, or one entry for "0.0.0.0/0" and one for "::/0"`,
  );
  const everyone = ['0.0.0.0/0', '::/0'].map((net) => ({ ...ssh, net }));
  expect(testCalico({ felix: { [field]: everyone } }).felix()[field]).toEqual(everyone);
});

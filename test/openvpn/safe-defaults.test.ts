import { forwards, testGateway, TLS_CRYPT } from './support';
import {
  Calico,
  CalicoDefaultDeny,
  CalicoPolicyType,
  OpenVpnAccess,
  OpenVpnCaller,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
  Protocol,
} from '../../src';
import { waveOf } from '../support/argo';

const host = 'vpn.example.com';
const hazard = (id: string) => `[${id}] (a hazard`;

describe('a grant of 0.0.0.0/0', () => {
  function fullTunnel() {
    const gateway = testGateway({}, { dnsIp: '169.254.20.10' });
    const everything = OpenVpnAccess.cidr('0.0.0.0/0');
    gateway.vpn.addClient('ann', { address: '10.20.0.10', access: [everything] });
    const linkLocal = OpenVpnAccess.cidr('169.254.7.7', [Port.tcp(80)]);
    gateway.vpn.addClient('ben', { address: '10.20.0.11', access: [everything, linkLocal] });
    gateway.vpn.addClient('cy', { address: '10.20.0.12', access: [OpenVpnAccess.cidr('169.0.0.0/8')] });
    return gateway;
  }

  test.each([
    ['10.20.0.10', '192.0.2.1', 80, true],
    ['10.20.0.10', '169.254.7.7', 80, false],
    ['10.20.0.10', '169.254.20.10', 53, true],
    ['10.20.0.10', '169.254.20.10', 80, false],
    ['10.20.0.11', '169.254.7.7', 80, true],
    ['10.20.0.11', '169.254.7.7', 81, false],
    ['10.20.0.12', '169.1.1.1', 80, true],
    ['10.20.0.12', '169.254.7.7', 80, false],
  ])('link-local needs its own grant: %s to %s on %i is %s', (source, destination, port, isForwarded) => {
    expect(forwards(fullTunnel().rules(), { source, destination, port, protocol: 'tcp', out: 'eth0' })).toBe(
      isForwarded,
    );
  });

  test('blocks IPv6 and takes all DNS, for that client alone', () => {
    const { clientFile, warningIds } = fullTunnel();
    expect(clientFile('ann')).toEqual([
      'ifconfig-push 10.20.0.10 255.255.255.0',
      'push "redirect-gateway def1 ipv6"',
      expect.stringMatching(/^push "ifconfig-ipv6 fd[\da-f:]+\/64 fd[\da-f:]+"$/),
      'push "block-ipv6"',
      'push-remove "dns server 0 resolve-domains"',
      'push "dhcp-option DOMAIN-ROUTE ."',
      'push "block-outside-dns"',
    ]);
    expect(clientFile('cy').join()).not.toMatch(/ipv6|dns/);
    expect(warningIds()).toEqual(['openvpn-grants-everything', 'openvpn-grants-everything']);
  });

  test('needs a resolver', () => {
    const access = [OpenVpnAccess.cidr('0.0.0.0/0')];
    expect(() => testGateway().vpn.addSharedClient('ann', { access })).toThrow('DNS would go round the tunnel');
  });
});

describe('the callers of a forwarded port', () => {
  function forwardedPort(options: object, deny?: object, gatewayProps: object = {}) {
    const gateway = testGateway(gatewayProps, { nodeCidrs: ['192.168.8.0/24'] });
    const { chart, network, vpn } = gateway;
    vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
    vpn.addForwardedPort('db', { address: '10.50.0.2', port: Port.tcp(5432), ...options });
    const calico = new Calico(chart, 'calico', { network });
    const scope = deny && 'namespaceSelector' in deny ? {} : { namespaces: ['openvpn-vpn'] };
    if (deny) new CalicoDefaultDeny(chart, 'deny', { calico, ...scope, ...deny });
    const sourcesTo = (port: number) =>
      gateway
        .find('NetworkPolicy')
        .spec.ingress.filter(({ destination }: any) => destination.ports.includes(port))
        .map(({ source }: any) => source);
    return { ...gateway, sourcesTo };
  }
  const api = OpenVpnCaller.pods('shop', { app: 'api' });

  test('are all that a default-deny lets in', () => {
    expect(forwardedPort({ callers: [api, OpenVpnCaller.allPodsIn('ops')] }, {}).sourcesTo(5432)).toEqual([
      { namespaceSelector: "projectcalico.org/name == 'shop'", selector: "app == 'api'" },
      { namespaceSelector: "projectcalico.org/name == 'ops'", selector: 'all()' },
    ]);
    expect(forwardedPort({ callers: [] }, {}).sourcesTo(5432)).toEqual([]);
    expect(forwardedPort({ callers: [OpenVpnCaller.anyPod()] }, {}).sourcesTo(5432)).toEqual([
      { nets: ['10.244.0.0/16'] },
    ]);
  });

  test("are required under a default-deny, as are the exporter's", () => {
    expect(forwardedPort({}, {}).synth).toThrow('prod/vpn: forwarded port "db".callers is required, as a default-deny');
    expect(forwardedPort({ callers: [] }, {}, { exporter: {} }).synth).toThrow('exporter.callers is required');
    expect(forwardedPort({ callers: [] }, {}, { exporter: { callers: [api] } }).sourcesTo(9176)).toHaveLength(1);
  });

  test.each([undefined, { namespaces: ['shop'] }, { types: [CalicoPolicyType.EGRESS] }])(
    'are a hazard where nothing enforces them, as with the default-deny %j',
    (deny) => {
      expect(forwardedPort({ callers: [api] }, deny).synth).toThrow(hazard('openvpn-callers-unenforced'));
      expect(forwardedPort({}, deny).warningIds()).toEqual([]);
    },
  );

  describe('under a default-deny that selects by label', () => {
    const byLabel = (namespaceSelector: string) => ({ namespaceSelector });

    test("go by the labels of the gateway's Namespace", () => {
      const missing = byLabel("tenant == 'true'");
      expect(forwardedPort({ callers: [api] }, missing).synth).toThrow(hazard('openvpn-callers-unenforced'));
      expect(forwardedPort({}, missing).synth).not.toThrow();
      const matching = byLabel('!has(exempt)');
      expect(forwardedPort({ callers: [api] }, matching).synth).not.toThrow();
      expect(forwardedPort({}, matching).synth).toThrow('callers is required');
    });

    test('are a hazard if the Namespace is made elsewhere', () => {
      const { synth } = forwardedPort({ callers: [api] }, byLabel('!has(exempt)'), { namespace: 'edge' });
      expect(synth).toThrow(hazard('openvpn-callers-unenforced'));
      expect(synth).toThrow('only if the labels of the namespace edge match');
    });
  });
});

test.each([
  [Port.tcp(30080), true],
  [Port.allTcp(), true],
  [Port.tcp(22), false],
])("a default-deny lets a grant of the nodes' %s on to pods, as a node port would lead there: %s", (port, toPods) => {
  const { chart, network, vpn, find } = testGateway({}, { nodeCidrs: ['192.168.8.0/24'] });
  vpn.addClient('ann', { access: [OpenVpnAccess.nodes([port])] });
  const calico = new Calico(chart, 'calico', { network });
  new CalicoDefaultDeny(chart, 'deny', { calico, namespaces: ['openvpn-vpn'] });
  const rules = find('NetworkPolicy').spec.egress.filter(({ destination }: any) => !destination.ports);
  expect(rules.some(({ destination }: any) => destination.nets?.includes('10.244.0.0/16'))).toBe(toPods);
});

describe('extra directives', () => {
  test.each([
    ['tls-cert-profile insecure', 'would weaken the gateway'],
    ['tls-cipher DEFAULT:@SECLEVEL=0', 'would weaken the gateway'],
    ['tls-groups X25519:secp160r1', 'would weaken the gateway'],
    ['tls-version-max 1.2', 'would weaken TLS'],
    ['reneg-sec 0', 'above 0'],
    ['reneg-sec soon', 'is not valid'],
    ['reneg-secs 1800', 'did you mean reneg-sec?'],
    ['port-share 10.96.0.1 443', 'firewall'],
    ...['client-crresponse', 'ipchange', 'dns-updown', 'providers'].map((name) => [`${name} x`, 'load or run']),
  ])('%s is refused', (directive, message) => {
    expect(() => testGateway({ extraDirectives: [directive] })).toThrow(message);
  });

  test('those that tighten or tune pass, and an unknown one is a hazard', () => {
    const extraDirectives = ['tls-cert-profile suiteb', 'tls-cipher TLS-ECDHE-ECDSA-WITH-AES-256-GCM-SHA384', 'float'];
    expect(testGateway({ extraDirectives }).conf().slice(-3)).toEqual(extraDirectives);
    expect(testGateway({ extraDirectives: ['brand-new 1'] }).synth).toThrow(hazard('openvpn-unknown-directive'));
  });
});

test.each([{ kind: 'ClusterIssuer' }, { kind: 'ClusterOriginIssuer', group: 'example.com' }])(
  'the issuer %j is a hazard',
  (issuer) => {
    const pki = OpenVpnPki.certManager({ issuer: { name: 'company', ...issuer } });
    expect(testGateway({ pki }).synth).toThrow(hazard('openvpn-shared-issuer'));
  },
);

test('source ranges beside an open node port are a hazard', () => {
  const gateway = (options: object) =>
    testGateway({
      tlsCrypt: TLS_CRYPT,
      exposure: OpenVpnExposure.loadBalancer({ host, loadBalancerSourceRanges: ['192.0.2.0/24'], ...options }),
    });
  expect(gateway({}).synth).toThrow(hazard('openvpn-open-node-port'));
  expect(gateway({ allocateLoadBalancerNodePorts: false }).warningIds()).toEqual([]);
});

test.each<[string, () => unknown]>([
  ...['loadBalancerSourceRanges', 'loadBalancerClass', 'annotations'].map((prop): [string, () => unknown] => [
    prop,
    () => OpenVpnExposure.loadBalancer({ host, [prop]: undefined }),
  ]),
  ...['tlsCrypt', 'revokedSerials', 'dataCiphers', 'nodeSelector'].map((prop): [string, () => unknown] => [
    prop,
    () => testGateway({ [prop]: undefined }),
  ]),
  ['exporter.callers', () => testGateway({ exporter: { callers: undefined } })],
  ['pods: ports', () => OpenVpnAccess.pods(undefined)],
  ['cidr: ports', () => OpenVpnAccess.cidr('10.96.0.9', undefined)],
])('%s is refused if it is there with no value', (prop, build) => {
  expect(build).toThrow(`${prop} undefined would mean`);
});

test('through jsii, an undefined list of ports is one that was left out', () => {
  jest.replaceProperty(process, 'env', { ...process.env, JSII_AGENT: 'Python/3' });
  expect(OpenVpnAccess.pods(undefined)._ports).toEqual([]);
});

test.each<[() => unknown, string]>([
  [() => OpenVpnExposure.loadBalancer({ host: '0.0.0.0' }), 'host "0.0.0.0" is no address that a client can dial'],
  [() => OpenVpnExposure.loadBalancer({ host, loadBalancerIp: '255.255.255.255' }), 'is no address that a client'],
  [() => OpenVpnPki.certManager({ issuer: { name: 'a', kind: 'StepIssuer' } }), "give the external issuer's group"],
  [() => OpenVpnCaller.pods('shop', {}), 'would mean every pod'],
])('bad call %# is refused', (build, message) => {
  expect(build).toThrow(message);
});

test('a TCP and a UDP gateway cannot share a node port', () => {
  const exposure = OpenVpnExposure.nodePort({ host, nodePort: 31194 });
  const { chart, network, synth } = testGateway({ exposure });
  new OpenVpnGateway(chart, 'tcp', { network, exposure, pki: OpenVpnPki.certManager(), protocol: Protocol.TCP });
  expect(synth).toThrow('prod/vpn: node port 31194 is also taken by prod/tcp');
});

test('Argo CD gets each object of the CA one wave after the one that it needs', () => {
  const { find } = testGateway();
  const inOrderOfNeed = [
    find('Issuer', 'vpn-ca-self-signed'),
    find('Certificate', 'vpn-ca'),
    find('Issuer', 'vpn-ca'),
    find('Certificate', 'vpn-server'),
    find('Deployment'),
  ];
  expect(inOrderOfNeed.map(waveOf)).toEqual([-3, -2, -1, 0, 0]);
});

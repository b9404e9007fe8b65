import { Duration, JsonPatch } from 'cdk8s';
import { linesOf, testGateway, TLS_CRYPT } from './support';
import {
  ExternalTrafficPolicy,
  OpenVpnAccess,
  OpenVpnCaller,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnGatewayProps,
  OpenVpnPki,
  Port,
  Protocol,
} from '../../src';
import { certManagerProblems } from '../support/cert-manager';
import { containerOf, envOf } from '../support/cluster';

const ANN = { address: '10.20.0.10', access: [OpenVpnAccess.pods()] };

describe('the pod', () => {
  test('has one privileged container, the init container, and no limits', () => {
    const { spec } = testGateway({ exporter: {} }).template();
    expect(spec.initContainers.map(({ securityContext }: any) => securityContext)).toEqual([
      { privileged: true, runAsNonRoot: false, runAsUser: 0, runAsGroup: 0 },
    ]);
    expect(spec.securityContext).toMatchObject({ runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534 });
    expect(spec.automountServiceAccountToken).toBe(false);
    const updater = {
      runAsNonRoot: false,
      runAsUser: 0,
      capabilities: { drop: ['ALL'], add: ['NET_ADMIN', 'NET_RAW'] },
    };
    expect(spec.containers.map(({ name }: any) => name)).toEqual(['openvpn', 'exporter', 'updater', 'update-metrics']);
    for (const container of spec.containers) {
      expect(container.securityContext).toEqual({
        allowPrivilegeEscalation: false,
        capabilities: { drop: ['ALL'] },
        readOnlyRootFilesystem: true,
        ...(container.name === 'updater' && updater),
      });
      expect(container.resources.limits).toBeUndefined();
    }
  });

  test('one prop makes the server privileged, without the settings that the API server refuses beside that', () => {
    expect(testGateway({ privileged: true }).template().spec.containers[0].securityContext).toEqual({
      privileged: true,
      readOnlyRootFilesystem: true,
    });
  });

  test('has exec probes only and no subPath, also over TCP', () => {
    const { find, synth } = testGateway({ protocol: Protocol.TCP });
    const { readinessProbe, livenessProbe } = containerOf(find('Deployment'));
    expect([readinessProbe, livenessProbe].map(({ exec }) => exec.command.slice(2))).toEqual([
      ['tunnel', 'status'],
      ['status', 'keys'],
    ]);
    expect(JSON.stringify(synth())).not.toMatch(/tcpSocket|subPath/);
  });

  test("takes the workload options, and gives the init container the server's resources", () => {
    const resources = { requests: { cpu: '1', memory: '64Mi' }, limits: { 'memory': '64Mi', 'devic.es/tun': '1' } };
    const { find, template } = testGateway(
      { resources, pathMtu: 1380, nodeSelector: { edge: 'yes' }, env: { TZ: 'UTC' } },
      { imagePullSecrets: ['pull'] },
    );
    expect(['openvpn', 'init'].map((name) => containerOf(find('Deployment'), name).resources)).toEqual([
      resources,
      resources,
    ]);
    expect(['openvpn', 'init'].map((name) => envOf(containerOf(find('Deployment'), name)))).toEqual([
      { TZ: 'UTC' },
      { PATH_MTU: '1380' },
    ]);
    expect(containerOf(find('Deployment'), 'updater').resources).toEqual({
      requests: { cpu: '20m', memory: '16Mi' },
      limits: { memory: '64Mi' },
    });
    expect(template().spec).toMatchObject({ nodeSelector: { edge: 'yes' }, imagePullSecrets: [{ name: 'pull' }] });
  });

  test('runs the exporter only on request, and keeps its port off the Service', () => {
    expect(testGateway().network.images).toHaveLength(1);
    const { find, template } = testGateway({ exporter: {} });
    expect(containerOf(find('Deployment'), 'exporter').args).toEqual([
      '-openvpn.status-files=/run/openvpn/status',
      '-openvpn.listen-address=:9176',
      '-openvpn.metrics-path=/metrics',
      '-openvpn.ignore-individuals=true',
    ]);
    expect(template().metadata.annotations).toMatchObject({
      'prometheus.io/scrape': 'true',
      'prometheus.io/port': '9176',
    });
    expect(['exporter', 'update-metrics'].map((name) => containerOf(find('Deployment'), name).ports)).toEqual([
      [{ name: 'metrics', containerPort: 9176, protocol: 'TCP' }],
      [{ name: 'update-metrics', containerPort: 9177, protocol: 'TCP' }],
    ]);
    expect(find('Service').spec.ports).toHaveLength(1);
    expect(
      Object.keys(testGateway({ exporter: { scrapeAnnotations: false } }).template().metadata.annotations),
    ).toHaveLength(1);
  });

  test('can be patched', () => {
    const { vpn, template } = testGateway();
    vpn.apiObject('Deployment').addJsonPatch(JsonPatch.add('/spec/template/spec/priorityClassName', 'high'));
    expect(template().spec.priorityClassName).toBe('high');
  });

  describe('rolls', () => {
    const podOf = (props: Partial<OpenVpnGatewayProps>, change: (vpn: OpenVpnGateway) => unknown = () => {}) => {
      const { vpn, template } = testGateway(props);
      template();
      change(vpn);
      return JSON.stringify(template());
    };

    test("when its configuration or the shared clients' pool changes", () => {
      const pods = [
        podOf({}),
        podOf({ verbosity: 4 }),
        podOf({ clientCidr: '10.20.0.0/23' }),
        podOf({}, (vpn) => vpn.addSharedClient('ci')),
      ];
      expect(new Set(pods).size).toBe(pods.length);
    });

    test('not for clients, groups, sites, forwarded ports, revocations or the public name', () => {
      const clientCidr = '10.20.0.0/22';
      const exposure = OpenVpnExposure.clusterIp({ host: 'vpn.example.com' });
      const busy = podOf({ clientCidr, exposure, revokedSerials: ['0x1f'] }, (vpn) => {
        const site = vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
        const groups = [vpn.addGroup('staff', { access: [OpenVpnAccess.site(site)] })];
        for (let n = 0; n < 520; n++) vpn.addClient(`user${n}`, { groups });
        vpn.addClient('ann', { ...ANN, generation: 2 });
        vpn.addForwardedPort('ssh', { address: ANN.address, port: Port.tcp(22) });
      });
      expect(busy).toBe(podOf({ clientCidr }));
    });
  });
});

describe('the server', () => {
  test.each([
    [Protocol.UDP, ['proto udp', 'explicit-exit-notify 1']],
    [Protocol.TCP, ['proto tcp-server']],
  ])('speaks %s', (protocol, directives) => {
    const { conf, find } = testGateway({ protocol });
    expect(conf().filter((line) => /^(proto|explicit)/.test(line))).toEqual(directives);
    expect(find('Service').spec.ports[0].protocol).toBe(protocol);
  });

  test('admits listed clients alone, and takes extra directives', () => {
    expect(
      testGateway({
        extraDirectives: ['--reneg-sec  1800'],
        dataCiphers: ['aes-128-gcm'],
        keepaliveIntervalSeconds: 10,
      }).conf(),
    ).toEqual(
      expect.arrayContaining([
        'ccd-exclusive',
        'remote-cert-tls client',
        'reneg-sec 1800',
        'data-ciphers AES-128-GCM',
        'keepalive 10 30',
      ]),
    );
  });

  test('reads revocations from a volume that is there before the first one', () => {
    const { conf, template, find } = testGateway();
    expect(find('ConfigMap', 'vpn-revoked').data).toEqual({});
    expect(conf()).toContain('crl-verify /etc/openvpn/revoked dir');
    expect(template().spec.containers[0].volumeMounts).toContainEqual({
      name: 'revoked',
      mountPath: '/etc/openvpn/revoked',
      readOnly: true,
    });
    expect(template().spec.volumes).toContainEqual({ name: 'revoked', configMap: { name: 'vpn-revoked' } });
  });

  test.each([
    ['serial=1000', '4096'],
    ['0X1F', '31'],
    ['4a:1F', '18975'],
    ['4A1F', '18975'],
    ['255', '255'],
    ['0x20000000000001', '9007199254740993'],
    ['18446744073709551617', '18446744073709551617'],
  ])('revokes %s as the file %s', (given, file) => {
    expect(testGateway({ revokedSerials: [given] }).find('ConfigMap', 'vpn-revoked').data).toEqual({ [file]: '' });
  });

  test('clamps the outer MSS in both directions', () => {
    expect(testGateway({ protocol: Protocol.TCP, outerMss: 1300 }).file('iptables.rules').slice(-4)).toEqual([
      '*mangle',
      '-A INPUT -p tcp --dport 1194 --tcp-flags SYN,RST SYN -j TCPMSS --set-mss 1300',
      '-A OUTPUT -p tcp --sport 1194 --tcp-flags SYN,RST SYN -j TCPMSS --set-mss 1300',
      'COMMIT',
    ]);
  });
});

describe('the Service', () => {
  test('is a ClusterIP by default, and the profile dials its name', () => {
    const { find, vpn, warningIds } = testGateway();
    expect(find('Service').spec.type).toBe('ClusterIP');
    expect(linesOf(vpn.profile)).toContain('remote vpn.openvpn-vpn.svc.cluster.local 1194');
    expect(warningIds()).toEqual([]);
  });

  test("passes on a load balancer's options, and maps a low port", () => {
    const options = {
      loadBalancerSourceRanges: ['192.0.2.0/24'],
      loadBalancerClass: 'example.com/lb',
      allocateLoadBalancerNodePorts: false,
    };
    const exposure = OpenVpnExposure.loadBalancer({
      ...options,
      host: 'VPN.example.com',
      port: 443,
      annotations: { check: 'http' },
      loadBalancerIp: '192.0.2.9',
      externalTrafficPolicy: ExternalTrafficPolicy.LOCAL,
    });
    const { find, vpn } = testGateway({ exposure });
    expect(find('Service')).toMatchObject({
      metadata: { annotations: { check: 'http' } },
      spec: {
        ...options,
        type: 'LoadBalancer',
        loadBalancerIP: '192.0.2.9',
        externalTrafficPolicy: 'Local',
        ports: [{ port: 443, targetPort: 1194 }],
      },
    });
    expect(linesOf(vpn.profile)).toContain('remote vpn.example.com 443');
  });

  test('as a NodePort is dialled on the node port', () => {
    const { find, vpn } = testGateway({ exposure: OpenVpnExposure.nodePort({ host: '192.0.2.1', nodePort: 31194 }) });
    expect(find('Service').spec).toMatchObject({ type: 'NodePort', ports: [{ port: 1194, nodePort: 31194 }] });
    expect(linesOf(vpn.profile)).toContain('remote 192.0.2.1 31194');
  });

  test('keeps each client on one of several replicas, while one replica is recreated', () => {
    expect(testGateway().find('Deployment').spec).toMatchObject({ replicas: 1, strategy: { type: 'Recreate' } });
    const { find } = testGateway({ replicas: 3 });
    expect(find('Service').spec.sessionAffinity).toBe('ClientIP');
    expect(find('Deployment').spec).toMatchObject({ replicas: 3, strategy: { type: 'RollingUpdate' } });
    expect(find('PodDisruptionBudget').spec.maxUnavailable).toBe(1);
  });

  test('of a forwarded port leads to its own port of the pod', () => {
    const { vpn, find, rules } = testGateway();
    expect(vpn.addForwardedPort('db', { address: '10.50.0.2', port: Port.tcp(5432), podPort: 15432 })).toBe(
      'db.openvpn-vpn.svc.cluster.local',
    );
    vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
    expect(find('Service', 'db').spec.ports).toEqual([{ protocol: 'TCP', port: 5432, targetPort: 15432 }]);
    expect(rules()).toEqual(
      expect.arrayContaining([
        '-A PREROUTING ! -i tun0 -p tcp --dport 15432 -j DNAT --to-destination 10.50.0.2:5432',
        '-A FORWARD ! -i tun0 -o tun0 -m conntrack --ctdir ORIGINAL -j PORTS',
        '-A PORTS -m conntrack --ctstate DNAT --ctreplsrc 10.50.0.2 -p tcp --ctreplsrcport 5432 -j PASS',
      ]),
    );
  });
});

describe('certificates', () => {
  const mounted = ({ template }: ReturnType<typeof testGateway>) =>
    template()
      .spec.volumes.find(({ name }: any) => name === 'keys')
      .projected.sources.map(
        ({
          secret: {
            name,
            items: [{ key, path }],
          },
        }: any) => `${name}/${key} ${path}`,
      );

  test('cert-manager issues one for each end, with its own usage and field names that it knows', () => {
    const gateway = testGateway();
    const clients = ['ann', 'Ann', 'a_n.n', 'x'.repeat(64)].map((name, index) =>
      gateway.vpn.addClient(name, { ...ANN, address: `10.20.0.1${index}` }),
    );
    expect(certManagerProblems(gateway.synth())).toEqual([]);
    expect(gateway.find('Certificate', 'vpn-server').spec).toMatchObject({
      commonName: 'vpn',
      usages: ['digital signature', 'server auth'],
      duration: '2160h',
    });
    for (const { name, secretName } of clients) {
      expect(gateway.find('Certificate', secretName).spec).toMatchObject({
        secretName,
        commonName: name,
        usages: ['digital signature', 'client auth'],
      });
    }
    expect(clients[0].secretName).toBe('vpn-client-ann');
    expect(mounted(gateway)).toEqual([
      'vpn-server/ca.crt ca.crt',
      'vpn-server/tls.crt tls.crt',
      'vpn-server/tls.key tls.key',
    ]);
  });

  test("the user's issuer replaces the CA", () => {
    const { all, network, vpn } = testGateway({
      pki: OpenVpnPki.certManager({
        issuer: { name: 'corp', kind: 'ClusterIssuer' },
        serverDuration: Duration.minutes(90),
      }),
    });
    network.acknowledge('openvpn-shared-issuer', vpn);
    expect(all('Issuer')).toEqual([]);
    expect(all('Certificate')).toMatchObject([
      { spec: { duration: '90m', issuerRef: { name: 'corp', kind: 'ClusterIssuer' } } },
    ]);
  });

  test('existing Secrets keep their own key names, and the profile and its command follow', () => {
    const pki = OpenVpnPki.fromSecrets({
      secretName: 'server',
      certificateKey: 's.crt',
      privateKeyKey: 's.key',
      ca: { name: 'ca', key: 'root.pem' },
      serverCommonName: 'Acme VPN',
    });
    const gateway = testGateway({ pki, tlsCrypt: TLS_CRYPT });
    expect(gateway.vpn.addClient('ann', ANN).profileCommand).toContain(
      '-n openvpn-vpn get secret vpn-client-ann ca crypt -o',
    );
    expect(gateway.all('Certificate')).toEqual([]);
    expect(mounted(gateway)).toEqual([
      'ca/root.pem ca.crt',
      'server/s.crt tls.crt',
      'server/s.key tls.key',
      'crypt/ta.key tls-crypt.key',
    ]);
    expect(linesOf(gateway.vpn.profile)).toEqual(
      expect.arrayContaining([
        'remote-cert-tls server',
        'verify-x509-name "Acme VPN" name',
        'key tls.key',
        'tls-crypt tls-crypt.key',
      ]),
    );
    expect(gateway.find('ConfigMap', 'vpn-profile').data.template).toContain(
      '<tls-crypt>\n{{index (index .items 2).data "ta.key" | base64decode}}\n',
    );
  });
});

test('tenants can have a gateway each, with the same ranges, in one namespace or their own', () => {
  const { chart, network, vpn, all } = testGateway();
  const others = [{}, { namespace: 'openvpn-vpn' }].map(
    (props, index) => new OpenVpnGateway(chart, `t${index}`, { network, pki: OpenVpnPki.certManager(), ...props }),
  );
  for (const gateway of [vpn, ...others]) gateway.addSite('site', { address: '10.20.0.2', cidrs: ['172.25.0.0/16'] });
  expect(all('Namespace').map(({ metadata }) => metadata.name)).toEqual(['openvpn-vpn', 'openvpn-t0']);
  expect(new Set(all('Service').map(({ spec }) => JSON.stringify(spec.selector))).size).toBe(3);
});

describe('the model', () => {
  test("has the gateway's ingress, and each egress once, as a policy sees it", () => {
    const { vpn, model } = testGateway(
      {
        exporter: { callers: [OpenVpnCaller.anyPod()] },
        exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com', port: 443 }),
      },
      { dnsIp: '10.96.0.10' },
    );
    const site = vpn.addSite('depot', { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] });
    const access = [
      OpenVpnAccess.pods([Port.tcpRange(80, 90)]),
      OpenVpnAccess.cidr('10.96.4.20', [Port.tcp(443)]),
      OpenVpnAccess.site(site),
    ];
    ['10.20.0.10', '10.20.0.11'].forEach((address) => vpn.addClient(address, { address, access }));
    const nameOf = (peer: any) => peer.labels?.['k8s-app'] ?? peer;
    expect(
      model()
        .podFlows.map(
          ({ direction, peers, protocol, ports }) => `${direction} ${peers.map(nameOf)} ${protocol} ${ports ?? 'any'}`,
        )
        .sort(),
    ).toEqual([
      'egress 10.244.0.0/16 TCP 80,90',
      'egress kube-dns TCP 53,53',
      'egress kube-dns UDP 53,53',
      'egress pods,nodes,apiServer TCP any',
      'ingress anywhere UDP 1194,1194',
      'ingress pods TCP 9176,9176',
      'ingress pods TCP 9177,9177',
    ]);
    expect(model().exposures).toMatchObject([
      { serviceType: 'LoadBalancer', host: 'vpn.example.com', protocol: 'UDP', port: 443, from: ['anywhere'] },
    ]);
    expect(model().neighbours.map(({ kind }) => kind)).toEqual(['vpnClient', 'vpnClient', 'vpnSite']);
    expect(
      model()
        .grants.filter(({ grantee }) => grantee.name === '10.20.0.10')
        .map(({ target, cidrs, ports }) => `${target.kind} ${cidrs}: ${ports}`),
    ).toEqual([
      'pods 10.244.0.0/16: TCP 80-90',
      'cidr 10.96.4.20/32: TCP 443',
      'site 10.50.0.0/24: ',
      'dns 10.96.0.10/32: UDP 53,TCP 53',
    ]);
  });

  test('has a node port, which two gateways cannot share', () => {
    const exposure = OpenVpnExposure.nodePort({ host: 'vpn.example.com', nodePort: 31194 });
    const { model, chart, network, synth } = testGateway({ exposure });
    expect(model().hostFlows).toMatchObject([{ protocol: 'UDP', port: 31194, nodePort: true, from: ['anywhere'] }]);
    new OpenVpnGateway(chart, 'vpn2', { network, exposure, pki: OpenVpnPki.certManager() });
    expect(synth).toThrow(/host port UDP 31194 .* set exposure.nodePort to another port/);
  });
});

test.each<[string, Partial<OpenVpnGatewayProps>, string[]]>([
  ['a CPU limit of 100m', { resources: { limits: { cpu: '100m' } } }, ['openvpn-cpu-limit']],
  ['a CPU limit of 500m', { resources: { limits: { cpu: '500m' } } }, []],
  [
    'a public Service without tls-crypt',
    { exposure: OpenVpnExposure.loadBalancer({ host: 'a.example' }) },
    ['openvpn-no-tls-crypt'],
  ],
  [
    'a low node port',
    { exposure: OpenVpnExposure.nodePort({ host: 'a.example', nodePort: 1194 }), tlsCrypt: TLS_CRYPT },
    ['openvpn-node-port-range'],
  ],
  ['a tunnel range that homes use', { clientCidr: '192.168.1.0/24' }, ['openvpn-home-range']],
  ["the user's namespace", { namespace: 'edge' }, ['namespace-needs-privileged']],
])('%s gives the warnings it should', (_, props, ids) => {
  expect(testGateway(props).warningIds()).toEqual(ids);
});

test('a granted range that homes use is warned of once', () => {
  const { vpn, warningIds } = testGateway();
  ['10.20.0.10', '10.20.0.11'].forEach((address) =>
    vpn.addClient(address, { address, access: [OpenVpnAccess.cidr('192.168.0.0/22')] }),
  );
  expect(warningIds()).toEqual(['openvpn-home-range']);
});

// A valid use of each call of the public API that takes a string, into which a test puts its own text.
import { App, Chart } from 'cdk8s';
import { Step, StringProp } from './string-props';
import * as library from '../../src';
import { WARNING_IDS } from '../../src/model/warnings';

const { BgpFilterRule, CalicoRule, OpenVpnAccess, OpenVpnPki, Port } = library;

const FACTS = { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'], nodeCidrs: ['192.168.8.0/24'] };
const POLICY = { selector: 'all()', ingress: [CalicoRule.deny()] };
const SITE = { address: '10.20.0.2', cidrs: ['10.50.0.0/24'] };
const FORWARDED = { address: '10.50.0.2', port: Port.tcp(80) };
const SITE_ATTRIBUTES = {
  ...SITE,
  name: 'depot',
  clientCidr: '10.20.0.0/24',
  routes: ['10.60.0.0/24'],
  host: 'vpn.example.com',
  port: 1194,
  protocol: library.Protocol.UDP,
  serverCommonName: 'vpn',
  tlsCrypt: false,
};

/** One app, whose constructs are made when a call first needs them. */
class World {
  public readonly app = new App();
  public readonly chart = new Chart(this.app, 'prod', { namespace: 'shop' });
  public facts: object = FACTS;

  public get network(): any {
    return this.once('cluster', () => this.add('ClusterNetwork', this.facts, 'cluster'));
  }

  public get calico(): any {
    return this.once('calico', () => this.addCalico({ bgp: {} }));
  }

  public get vpn(): any {
    return this.once('vpn', () => this.addGateway({}));
  }

  public add(className: string, props: object, id: string = 'x'): any {
    return new (library as any)[className](this.chart, id, props);
  }

  public addCalico(props: object) {
    return this.add('Calico', { network: this.network, crds: library.CalicoCrds.external(), ...props }, 'calico');
  }

  public addGateway(props: object) {
    return this.add('OpenVpnGateway', { network: this.network, pki: OpenVpnPki.certManager(), ...props }, 'vpn');
  }

  public addPolicy(props: object) {
    return this.add('CalicoNetworkPolicy', { calico: this.calico, ...POLICY, ...props });
  }

  public addSiteClient(site: object) {
    return this.add('OpenVpnSiteClient', { network: this.network, site, secretName: 'site' });
  }

  /** The network, with a tunnel and a metrics port on the nodes. */
  public monitoredNetwork() {
    this.addCalico({ wireguardEnabled: true, metrics: {} });
    return this.network;
  }

  /** No hazard may stand in for the refusal of a text. */
  public acknowledgeAll(): void {
    const network = this.chart.node.children.find((child) => child instanceof library.ClusterNetwork);
    for (const id of WARNING_IDS) network?.acknowledge(id, this.app);
  }

  private once(id: string, make: () => unknown): any {
    return this.chart.node.tryFindChild(id) ?? make();
  }
}

interface Call {
  readonly args: (world: World) => unknown[];
  /** Whose method it is, unless it is static. */
  readonly on?: (world: World) => any;
  /** Gets the result into the YAML. */
  readonly use?: (world: World, result: any) => unknown;
}

const construct = (props: (world: World) => object, use?: Call['use']): Call => ({
  args: (world) => [world.chart, 'x', props(world)],
  use,
});
const onNetwork = (props: object = {}) => construct(({ network }) => ({ network, ...props }));
const onCalico = (props: object = {}) => construct(({ calico }) => ({ calico, ...props }));
const factory = (use: Call['use'], ...args: unknown[]): Call => ({ args: () => args, use });
const method = (on: Call['on'], ...args: unknown[]): Call => ({ args: () => args, on });

const inCalico = (props: (result: any) => object) => (world: World, result: any) => world.addCalico(props(result));
const inGateway = (prop: string) => (world: World, result: any) => world.addGateway({ [prop]: result });
const asRule = (world: World, rule: any) => world.addPolicy({ egress: [rule] });
const asSelector = (world: World, selector: string) => world.addPolicy({ selector });
const asFilterRule = (world: World, rule: any) =>
  world.add('CalicoBgpFilter', { calico: world.calico, importRules: [rule, BgpFilterRule.rejectAll()] });
const asBackend = (world: World, backend: any) => world.add('Flannel', { network: world.network, backend });
const asCaller = (world: World, caller: any) => world.addGateway({ exporter: { callers: [caller] } });
const asScraper = (world: World, scraper: any) =>
  world.add('NetworkMonitoring', { network: world.monitoredNetwork(), scrapers: [scraper] });
const asPlugin = inCalico((plugin) => ({ cniPlugins: [plugin] }));
const asDetection = inCalico((nodeAddressDetection) => ({ nodeAddressDetection }));
const asIdentity = inCalico((calicoctl) => ({ identities: { calicoctl } }));
const asTyphaTls = inCalico((tls) => ({ typha: { tls, replicas: 2 } }));
const onHost = { binary: library.CniBinary.onHost() };
const ruleOptions = { ports: [Port.tcp(80)] };

export const CALLS: Readonly<Record<string, Call>> = {
  'new ClusterNetwork': construct(
    () => FACTS,
    (world, network) => world.add('NetworkCheck', { network }, 'check'),
  ),
  'new Calico': onNetwork({ crds: library.CalicoCrds.external() }),
  'new Canal': onNetwork({ crds: library.CalicoCrds.external() }),
  'new Flannel': onNetwork(),
  'new NetworkCheck': onNetwork(),
  'new NetworkMonitoring': construct((world) => ({ network: world.monitoredNetwork() })),
  'MetricsScraper.pods': factory(asScraper, 'monitoring', { a: 'b' }),
  'new WireGuardMesh': construct((world) => {
    world.facts = { ...FACTS, kubernetesVersion: '1.34' };
    return { network: world.network, cidr: '10.250.0.0/23' };
  }),
  'WireGuardMesh.fromExisting': construct(
    ({ network }) => ({ network, cidr: '10.250.0.0/23', mtu: 1420 }),
    (world, mesh) => world.add('Flannel', { network: world.network, mesh }, 'flannel'),
  ),
  'Calico.fromExisting': construct(
    () => ({ apiGroup: library.CalicoApiGroup.CRD_V1 }),
    (world, calico) => world.add('CalicoDefaultDeny', { calico }, 'deny'),
  ),
  'new CalicoBgpFilter': onCalico({ importRules: [BgpFilterRule.rejectAll()] }),
  'new CalicoBgpPeer': onCalico({ peerIp: '192.168.8.1', asNumber: 64513 }),
  'new CalicoBgpSettings': construct(({ chart, network }) => ({
    calico: library.Calico.fromExisting(chart, 'calico', {
      network,
      apiGroup: library.CalicoApiGroup.V3,
      namespace: 'a',
    }),
  })),
  'new CalicoDefaultDeny': onCalico(),
  'new CalicoFelixSettings': onCalico({ node: 'a', felix: { logPrefix: 'a' } }),
  'new CalicoGlobalNetworkPolicy': onCalico(POLICY),
  'new CalicoNetworkPolicy': onCalico(POLICY),
  'new CalicoGlobalNetworkSet': onCalico({ nets: ['192.0.2.0/24'] }),
  'new CalicoNetworkSet': onCalico({ nets: ['192.0.2.0/24'] }),
  'new CalicoHostEndpoint': onCalico({ node: 'a', interfaceName: 'eth0' }),
  'new CalicoIpPool': construct((world) => ({
    calico: world.addCalico({ defaultPools: false }),
    cidr: '10.244.0.0/16',
  })),
  'new CalicoIpamSettings': construct(({ chart }) => ({
    calico: library.Calico.fromExisting(chart, 'calico', { apiGroup: library.CalicoApiGroup.V3 }),
    strictAffinity: true,
  })),
  'new CalicoIpReservation': onCalico({ reservedCidrs: ['10.244.0.0/30'] }),
  'new CalicoRack': onCalico({ asNumber: 64514 }),
  'new CalicoRouteReflectors': onCalico({ nodes: ['a', 'b'] }),
  'new CalicoTier': onCalico({ order: 100 }),
  'new HostFirewall': onCalico(),
  'CalicoTier.fromName': factory((world, tier) => world.addPolicy({ tier }), 'security'),
  'BgpFilterRule.accept': factory(asFilterRule, { cidr: '10.0.0.0/8' }),
  'BgpFilterRule.reject': factory(asFilterRule, { cidr: '10.0.0.0/8' }),
  'CalicoDatastore.etcd': factory(
    inCalico((datastore) => ({ datastore, crds: undefined })),
    { endpoints: ['https://192.168.8.2:2379'], secretName: 'etcd' },
  ),
  'CalicoIdentity.serviceAccount': factory(asIdentity, {}),
  'CalicoIdentity.user': factory(
    (world, identity) => {
      world.facts = { ...FACTS, apiServer: '192.168.8.2:6443' };
      return asIdentity(world, identity);
    },
    { caFile: '/a', certFile: '/b', keyFile: '/c' },
  ),
  'CalicoRule.allow': factory(asRule, ruleOptions),
  'CalicoRule.deny': factory(asRule, ruleOptions),
  'CalicoRule.log': factory(asRule, ruleOptions),
  'CalicoRule.pass': factory(asRule, ruleOptions),
  'CalicoRule.allowDns': factory(asRule, ['169.254.20.10']),
  'CalicoSelector.allOf': factory(asSelector, ['has(a)']),
  'CalicoSelector.anyOf': factory(asSelector, ['has(a)']),
  'CalicoSelector.noneOf': factory(asSelector, ['has(a)']),
  'CalicoSelector.has': factory(asSelector, 'a'),
  'CalicoSelector.contains': factory(asSelector, 'a', 'b'),
  'CalicoSelector.startsWith': factory(asSelector, 'a', 'b'),
  'CalicoSelector.endsWith': factory(asSelector, 'a', 'b'),
  'CalicoSelector.isIn': factory(asSelector, 'a', ['b']),
  'CalicoSelector.notIn': factory(asSelector, 'a', ['b']),
  'CalicoSelector.labels': factory(asSelector, { a: 'b' }),
  'CalicoSelector.namespaces': factory(asSelector, ['a']),
  'CniBinary.fromImage': factory(
    inCalico((own) => ({ cni: { binaries: { own } } })),
    'example.com/cni:1',
    '/own',
  ),
  'CniPlugin.custom': factory(asPlugin, 'own', onHost),
  'CniPlugin.istio': factory(asPlugin, onHost),
  'CniPlugin.tuning': factory(asPlugin, { sysctls: { 'net.core.somaxconn': '1' } }),
  'FlannelBackend.wireguard': factory(asBackend, {}),
  'NodeAddressDetection.canReach': factory(asDetection, '192.168.8.1'),
  'NodeAddressDetection.cidrs': factory(asDetection, ['192.168.8.0/24']),
  'NodeAddressDetection.interfaces': factory(asDetection, ['eth.*']),
  'NodeAddressDetection.skipInterfaces': factory(asDetection, ['eth.*']),
  'TyphaTls.certManager': factory(asTyphaTls, {}),
  'TyphaTls.fromSecrets': factory(asTyphaTls, { clientSecretName: 'a', serverSecretName: 'b' }),
  'new OpenVpnGateway': onNetwork({ pki: OpenVpnPki.certManager() }),
  'new OpenVpnSiteClient': onNetwork({ site: library.OpenVpnSite.fromAttributes(SITE_ATTRIBUTES), secretName: 'a' }),
  'OpenVpnGateway.addClient': method(({ vpn }) => vpn, 'ann', { address: '10.20.0.9', access: [OpenVpnAccess.pods()] }),
  'OpenVpnGateway.addGroup': {
    ...method(({ vpn }) => vpn, 'staff', { access: [OpenVpnAccess.pods()] }),
    use: ({ vpn }, group) => vpn.addClient('ann', { groups: [group] }),
  },
  'OpenVpnGateway.addSharedClient': method(({ vpn }) => vpn, 'ci', {}),
  'OpenVpnGateway.addSite': method(({ vpn }) => vpn, 'depot', SITE),
  'OpenVpnGateway.addForwardedPort': method(({ vpn }) => vpn.addSite('depot', SITE) && vpn, 'db', FORWARDED),
  'OpenVpnSiteClient.addForwardedPort': method(
    (world) => world.addSiteClient(library.OpenVpnSite.fromAttributes(SITE_ATTRIBUTES)),
    'db',
    { ...FORWARDED, address: '10.60.0.2' },
  ),
  'OpenVpnSite.fromAttributes': factory((world, site) => world.addSiteClient(site), SITE_ATTRIBUTES),
  'OpenVpnAccess.cidr': factory(({ vpn }, grant) => vpn.addSharedClient('ci', { access: [grant] }), '10.96.0.9'),
  'OpenVpnAccess.service': factory(
    (world, grant) => world.addGateway({ dnsServers: ['10.96.0.10'] }).addClient('ann', { access: [grant] }),
    'shop',
    'admin',
  ),
  'OpenVpnCaller.pods': factory(asCaller, 'shop', { a: 'b' }),
  'OpenVpnCaller.allPodsIn': factory(asCaller, 'shop'),
  'OpenVpnExposure.clusterIp': factory(inGateway('exposure'), {}),
  'OpenVpnExposure.loadBalancer': factory(inGateway('exposure'), { host: 'a.example' }),
  'OpenVpnExposure.nodePort': factory(inGateway('exposure'), { host: 'a.example', nodePort: 31194 }),
  'OpenVpnPki.certManager': factory(inGateway('pki'), {}),
  'OpenVpnPki.fromSecrets': factory(inGateway('pki'), { secretName: 'a' }),
};

/** The calls whose strings never reach a manifest. */
export const NOT_WRITTEN = /^(Reachability|NetworkPeer)\.|\.(acknowledge|apiObject|toNftables|fromFile)$/;

/** The required props of the structs that no call above has. */
const REQUIRED: Readonly<Record<string, object>> = {
  BgpPrefixAdvertisement: { cidr: '10.244.0.0/16', communities: ['65000:1'] },
  ClusterDnsOptions: { namespace: 'a', labels: { a: 'b' }, serviceName: 'a' },
  CalicoServiceMatch: { name: 'a' },
  FelixConfigurationSpecHealthTimeoutOverrides: { name: 'a', timeout: '1s' },
  HostLockdownOptions: { apiServerCidrs: ['192.0.2.0/24'] },
  IssuerRef: { name: 'a' },
  SecretKeyRef: { name: 'a', key: 'b' },
  Toleration: { key: 'a' },
  NodeRequirement: { key: 'a', operator: 'In', values: ['b'] },
};

/** A copy of `base` with the text at the end of the steps. */
function withText(base: any, [step, ...rest]: readonly Step[], text: string): unknown {
  if (step === undefined) return text;
  if (step === 'item') return [withText(base?.[0], rest, text)];
  if (step === 'mapKey') return { [text]: Object.values(base ?? {})[0] ?? 'a' };
  if (step === 'mapValue') return { [Object.keys(base ?? {})[0] ?? 'a']: withText(undefined, rest, text) };
  return { ...REQUIRED[step.struct], ...base, [step.prop]: withText(base?.[step.prop], rest, text) };
}

/** The objects of an app that makes one call, with the text in one place if that is given. */
export function objectsOf(name: string, edit?: { readonly prop: StringProp; readonly text: string }): any[] {
  const world = new World();
  const call = CALLS[name];
  const args = [...call.args(world)];
  if (edit) args[edit.prop.argument] = withText(args[edit.prop.argument], edit.prop.steps, edit.text);

  const [className, methodName] = name.replace('new ', '').split('.');
  const target = call.on?.(world) ?? (library as any)[className];
  const result = methodName ? target[methodName](...args) : new target(...args);
  call.use?.(world, result);
  world.acknowledgeAll();
  return world.chart.toJson();
}

import { App, Chart, Testing } from 'cdk8s';
import { Construct } from 'constructs';
import fc from 'fast-check';
import * as netfabric from '../../src';

const { Calico, CalicoApiGroup, CalicoRule, OpenVpnAccess, Port } = netfabric;

interface World {
  readonly network: netfabric.ClusterNetwork;
  readonly calico: netfabric.ICalico;
  readonly isExisting: boolean;
  readonly encryption: { wireguardEnabled: true; allowUnencryptedFallback: boolean };
}

/** Constructs that fit together in any combination. Each has its own scope, which is then removed or kept. */
const PARTS: Record<string, (scope: Construct, world: World) => unknown> = {
  firewall: (scope, { calico, isExisting }) =>
    new netfabric.HostFirewall(scope, 'hosts', { calico, overwriteDefaults: isExisting }),
  defaultDeny: (scope, { calico }) =>
    new netfabric.CalicoDefaultDeny(scope, 'deny', { calico, namespaceSelector: 'all()' }),
  check: (scope, { network }) => new netfabric.NetworkCheck(scope, 'check', { network }),
  mesh: (scope, { network }) =>
    new netfabric.WireGuardMesh(scope, 'mesh', { network, cidr: '10.250.0.0/22', port: 51900 }),
  gateway: (scope, { network }) => {
    const exposure = netfabric.OpenVpnExposure.nodePort({ host: 'vpn.example.com', nodePort: 31194 });
    const vpn = new netfabric.OpenVpnGateway(scope, 'vpn', {
      network,
      exposure,
      pki: netfabric.OpenVpnPki.certManager(),
    });
    vpn.addClient('ann', { address: '10.20.0.10', access: [OpenVpnAccess.pods([Port.tcp(443)])] });
  },
  loadBalancerPool: (scope, { calico }) =>
    new netfabric.CalicoIpPool(scope, 'lb', {
      calico,
      cidr: '172.16.0.0/24',
      allowedUses: [netfabric.IpPoolUse.LOAD_BALANCER],
    }),
  ipipPool: (scope, { calico }) =>
    new netfabric.CalicoIpPool(scope, 'old', {
      calico,
      cidr: '10.100.0.0/16',
      disabled: true,
      encapsulation: netfabric.Encapsulation.IPIP,
    }),
  peer: (scope, { calico }) => {
    const rack = new netfabric.CalicoRack(scope, 'a', { calico, asNumber: 64600 });
    new netfabric.CalicoBgpPeer(scope, 'tor', {
      calico,
      rack,
      peerIp: '172.17.0.1',
      asNumber: 64513,
      password: { name: 'bgp', key: 'tor' },
    });
  },
  reflectors: (scope, { calico }) =>
    new netfabric.CalicoRouteReflectors(scope, 'reflectors', { calico, nodes: ['a', 'b'] }),
  denyAll: (scope, { calico }) =>
    new netfabric.CalicoGlobalNetworkPolicy(scope, 'closed', {
      calico,
      selector: 'all()',
      order: 500,
      egress: [CalicoRule.deny()],
    }),
  allowAll: (scope, { calico }) => {
    const tier = new netfabric.CalicoTier(scope, 'first', { calico, order: 10 });
    new netfabric.CalicoGlobalNetworkPolicy(scope, 'open', {
      calico,
      tier,
      selector: 'all()',
      egress: [CalicoRule.allowAll()],
    });
  },
  networkSet: (scope, { calico }) =>
    new netfabric.CalicoGlobalNetworkSet(scope, 'office', { calico, nets: ['203.0.113.0/24'] }),
  hostEndpoint: (scope, { calico }) =>
    new netfabric.CalicoHostEndpoint(scope, 'eth0', { calico, node: 'a', interfaceName: 'eth0' }),
  optOut: (scope, { calico }) => {
    const settings = new netfabric.CalicoFelixSettings(scope, 'old', {
      calico,
      node: 'old-1',
      wireguardEnabled: false,
    });
    calico.acknowledge('calico-wireguard-opt-out', settings);
  },
  // As reusable constructs would: each refers to the install by itself.
  encryption: (scope, world) => felixSettings(scope, world, world.encryption),
  wireguardPort: (scope, world) => felixSettings(scope, world, { felix: { wireguardListeningPort: 52000 } }),
};

function existing(scope: Construct, network: netfabric.ClusterNetwork) {
  return Calico.fromExisting(scope, 'calico', {
    network,
    apiGroup: CalicoApiGroup.CRD_V1,
    version: '3.32',
    namespace: 'calico-system',
  });
}

function felixSettings(
  scope: Construct,
  { network, isExisting }: World,
  props: Partial<netfabric.CalicoFelixSettingsProps>,
) {
  if (isExisting) new netfabric.CalicoFelixSettings(scope, 'settings', { ...props, calico: existing(scope, network) });
}

function build(isExisting: boolean, allowUnencryptedFallback: boolean, parts: string[]) {
  const app = Testing.app();
  const chart = new Chart(app, 'prod');
  const network = new netfabric.ClusterNetwork(chart, 'cluster', {
    podCidrs: ['10.244.0.0/16'],
    serviceCidrs: ['10.96.0.0/16'],
    nodeCidrs: ['192.168.10.0/24'],
    kubernetesVersion: '1.34',
  });
  const crds = netfabric.CalicoCrds.external();
  const encryption = { wireguardEnabled: true, allowUnencryptedFallback } as const;
  const calico = isExisting
    ? existing(chart, network)
    : new Calico(chart, 'calico', { network, crds, bgp: {}, ...encryption });
  const hazards = [
    'bgp-password-unchecked',
    'calico-host-endpoint-denies',
    'calico-policy-cuts-nodes',
    'calico-wireguard-unguarded-pool',
    'mesh-unused',
  ];
  for (const id of hazards) network.acknowledge(id, chart);
  for (const part of parts) PARTS[part](new Construct(chart, part), { network, calico, isExisting, encryption });
  return { app, chart, network };
}

/** The report comes first, so that it cannot profit from what validation tidies up. */
function outputOf({ app, network }: { app: App; network: netfabric.ClusterNetwork }) {
  return {
    report: network.report(),
    nftables: network.toNftables(),
    warnings: network.warnings,
    yaml: app.synthYaml(),
  };
}

test.each(Object.keys(PARTS))(
  'adding %s to any app and removing it again gives the bytes of the app without it',
  (extra) => {
    jest.spyOn(console, 'warn').mockImplementation(() => {});
    const others = fc.shuffledSubarray(
      Object.keys(PARTS).filter((part) => part !== extra),
      { minLength: 2 },
    );
    let timesItShowed = 0;
    const property = fc.property(
      fc.boolean(),
      others,
      fc.nat(),
      fc.boolean(),
      (isExisting, parts, place, synthFirst) => {
        const fallback = [extra, ...parts].includes('optOut');
        const without = outputOf(build(isExisting, fallback, parts));
        const at = place % (parts.length + 1);
        const world = build(isExisting, fallback, [...parts.slice(0, at), extra, ...parts.slice(at)]);
        if (synthFirst && outputOf(world).yaml !== without.yaml) timesItShowed++;
        world.chart.node.tryRemoveChild(extra);
        expect(outputOf(world)).toEqual(without);
      },
    );
    const crowded = Object.keys(PARTS)
      .filter((part) => part !== extra)
      .reverse();
    fc.assert(property, {
      seed: 11,
      numRuns: Number(process.env.PROPERTY_RUNS ?? 5),
      examples: [[true, crowded, 0, true]],
    });
    expect(timesItShowed).toBeGreaterThan(0);
  },
  600_000,
);

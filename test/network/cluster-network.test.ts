import { App, Chart, Testing, YamlOutputType } from 'cdk8s';
import { Calico, CalicoIpPool, ClusterNetwork, ClusterNetworkProps, Flannel, IpPoolUse } from '../../src';
import { DUAL_STACK, testCluster } from '../support/cluster';

const RANGES = { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'] };

test('it emits nothing', () => {
  expect(testCluster().synth()).toEqual([]);
});

test.each<[Partial<ClusterNetworkProps>, string]>([
  [{ podCidrs: ['10.244.0.1/16'] }, 'podCidrs[0] "10.244.0.1/16" has host bits set; did you mean "10.244.0.0/16"?'],
  [{ podCidrs: undefined }, 'podCidrs is required'],
  [{ podCidrs: [] }, 'podCidrs [] is empty'],
  [{ podCidrs: ['169.254.0.0/16'] }, 'podCidrs[0] "169.254.0.0/16" overlaps the link-local range'],
  [{ serviceCidrs: ['10.244.8.0/24'] }, 'serviceCidrs[0] "10.244.8.0/24" overlaps the pod range 10.244.0.0/16'],
  [{ serviceCidrs: ['fd00::/112'] }, 'serviceCidrs[0] "fd00::/112" is IPv6, but no pod would have such an address'],
  [{ nodeCidrMaskSize: 15 }, 'nodeCidrMaskSize 15 would give each node more than all of 10.244.0.0/16'],
  [{ nodeCidrMaskSizeV6: 64 }, 'nodeCidrMaskSizeV6 64 is for IPv6, which podCidrs lacks'],
  [{ ...DUAL_STACK, mtu: 1200 }, 'mtu 1200 is too small for IPv6'],
  [{ kubernetesVersion: 1.3 as any }, 'kubernetesVersion 1.3 is a number'],
  [{ kubernetesVersion: 'latest' }, 'kubernetesVersion "latest" is not a Kubernetes version'],
  [{ apiServer: '192.168.0.10' }, 'apiServer "192.168.0.10" has no port'],
  [{ apiServer: 'http://192.168.0.10:6443' }, 'apiServer "http://192.168.0.10:6443" does not use TLS'],
  [{ apiServer: 'https://10.96.0.1' }, 'apiServer "10.96.0.1" lies in the Service range 10.96.0.0/12'],
  [{ apiServer: 'https://kubernetes.default.svc' }, 'apiServer "kubernetes.default.svc" is a Service\'s name'],
  [{ dnsIp: '10.244.0.10' }, 'dnsIp "10.244.0.10" lies in the pod range'],
  [
    { imageOverrides: { calicoNod: { tag: 'v1' } } as any },
    'imageOverrides.calicoNod is not a known prop; did you mean calicoNode?',
  ],
  [{ imageOverrides: { calicoNode: {} } }, 'imageOverrides.calicoNode {} overrides nothing'],
  [
    { imageOverrides: { calicoNode: { repository: 'a.example/node:v1' } } },
    'imageOverrides.calicoNode.repository "a.example/node:v1" is not',
  ],
])('%j is refused', (props, message) => {
  expect(() => testCluster(props)).toThrow(`prod/cluster: ${message}`);
});

test('spellings that people use give the same YAML as the clean ones', () => {
  const yaml = (props: Partial<ClusterNetworkProps>) => {
    const { app, chart, network } = testCluster(props);
    new Calico(chart, 'calico', { network });
    return app.synthYaml();
  };
  expect(
    yaml({
      podCidrs: [' 10.244.0.0/16 ', 'FD00:0010:0244:0000::/56'],
      kubernetesVersion: 'v1.34.3-eks-1a2b',
      imageRegistry: 'https://Mirror.example.com/k8s/',
      apiServer: 'HTTPS://API.example.com./',
    }),
  ).toBe(
    yaml({
      podCidrs: DUAL_STACK.podCidrs,
      kubernetesVersion: '1.34',
      imageRegistry: 'mirror.example.com/k8s',
      apiServer: 'api.example.com:443',
    }),
  );
});

describe('the model', () => {
  test('lists every clash together, whatever the order of the constructs', () => {
    const clashes = (order: number[]) => {
      const { chart, network, synth } = testCluster({ nodeCidrs: ['192.168.50.0/24'] });
      const calico = new Calico(chart, 'calico', { network, bgp: {}, metrics: { felixPort: 10250 } });
      const parts = [
        () =>
          new CalicoIpPool(chart, 'a', {
            calico,
            name: 'lb',
            cidr: '10.96.8.0/24',
            allowedUses: [IpPoolUse.LOAD_BALANCER],
          }),
        () =>
          new CalicoIpPool(chart, 'b', {
            calico,
            name: 'lb',
            cidr: '192.160.0.0/12',
            allowedUses: [IpPoolUse.LOAD_BALANCER],
          }),
        () => new Flannel(chart, 'flannel', { network }),
      ];
      order.forEach((index) => parts[index]());
      expect(synth).toThrow('Validation failed');
      return network.node.validate();
    };
    expect(clashes([0, 1, 2])).toEqual(
      expect.arrayContaining([
        expect.stringContaining('prod/flannel: Flannel is a second pod network beside Calico of prod/calico'),
        'prod/a: cidr 10.96.8.0/24 overlaps serviceCidrs[0] 10.96.0.0/12 of prod/cluster; pick a range outside it',
        'prod/b: cidr 192.160.0.0/12 overlaps nodeCidrs[0] 192.168.50.0/24 of prod/cluster; pick a range outside it',
        'prod/calico: host port TCP 10250 (Felix metrics) is also taken by prod/cluster (kubelet); ' +
          'set metrics.felixPort to another port',
        'prod/b: IPPool lb is also emitted by prod/a; give one of them another name, or remove it',
      ]),
    );
    expect(clashes([2, 1, 0])).toEqual(clashes([0, 1, 2]));
  });

  test("refuses pods in the nodes' range", () => {
    expect(testCluster({ nodeCidrs: ['10.244.5.0/24'] }).synth).toThrow(
      'nodeCidrs[0] 10.244.5.0/24 overlaps podCidrs[0] 10.244.0.0/16',
    );
  });

  test('two Calicos in one chart are a clash, not a crash', () => {
    const { chart, network, synth } = testCluster();
    new Calico(chart, 'a', { network });
    new Calico(chart, 'b', { network });
    expect(synth).toThrow('prod/b: Calico is a second pod network beside Calico of prod/a');
  });
});

describe('two networks in one app', () => {
  function twoClusters(app: App, chartIds: string[]) {
    chartIds.forEach((id, index) => {
      const chart = app.node.tryFindChild(id) ?? new Chart(app, id);
      new Flannel(chart, `flannel${index}`, { network: new ClusterNetwork(chart, `cluster${index}`, RANGES) });
    });
    return app;
  }

  test('work in charts of their own', () => {
    expect(
      twoClusters(Testing.app(), ['a', 'b'])
        .synthYaml()
        .match(/^kind: DaemonSet/gm),
    ).toHaveLength(2);
  });

  test('are refused in one chart', () => {
    expect(() => twoClusters(Testing.app(), ['a', 'a']).synthYaml()).toThrow(
      'a/cluster1: the chart a also holds objects of a/cluster0',
    );
  });

  test.each(['FILE_PER_APP', 'FILE_PER_RESOURCE'] as const)('are refused with %s', (type) => {
    const app = twoClusters(Testing.app({ yamlOutputType: YamlOutputType[type] }), ['a', 'b']);
    expect(() => app.synth()).toThrow(
      `b/cluster1: yamlOutputType ${type} would merge its files with those of a/cluster0`,
    );
  });
});

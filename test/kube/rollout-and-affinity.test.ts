import {
  Calico,
  CalicoProps,
  CniPlugin,
  Flannel,
  NetworkCheck,
  OpenVpnExposure,
  OpenVpnGateway,
  OpenVpnPki,
  WireGuardMesh,
} from '../../src';
import { testCluster } from '../support/cluster';

const GPU = { key: 'gpu', operator: 'DoesNotExist' };
const OPTIONS = { nodeAffinity: [GPU], rollout: { minReadySeconds: 30 } };

const termsOf = ({ spec }: any) =>
  spec.template.spec.affinity?.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;

function calico(props: Partial<CalicoProps>) {
  const cluster = testCluster();
  const { chart, network } = cluster;
  const construct = new Calico(chart, 'calico', { network, ...props });
  for (const id of ['calico-node-selector', 'typha-without-tls']) network.acknowledge(id, construct);
  return cluster;
}

test('every DaemonSet and Deployment takes a rollout and a node affinity', () => {
  const first = calico({
    wireguardEnabled: true,
    calicoNode: OPTIONS,
    kubeControllers: OPTIONS,
    typha: { replicas: 2, ...OPTIONS },
    // The guard runs where calico-node does.
    wireguardGuard: { rollout: OPTIONS.rollout },
  });
  const { chart, network, synth } = testCluster({ kubernetesVersion: '1.34', mtu: 1500 });
  const mesh = new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23', metrics: OPTIONS, ...OPTIONS });
  new Flannel(chart, 'flannel', { network, mesh, ...OPTIONS });
  new NetworkCheck(chart, 'check', { network, ...OPTIONS });
  new OpenVpnGateway(chart, 'vpn', {
    network,
    exposure: OpenVpnExposure.loadBalancer({ host: 'vpn.example.com' }),
    pki: OpenVpnPki.certManager(),
    tlsCrypt: { name: 'tls-crypt', key: 'key' },
    ...OPTIONS,
  });

  const workloads = [...first.synth(), ...synth()].filter(({ kind }) => kind === 'DaemonSet' || kind === 'Deployment');
  expect(workloads.map((each) => [each.spec.minReadySeconds, termsOf(each)])).toEqual(
    Array(10).fill([30, [{ matchExpressions: [GPU] }]]),
  );
});

test('a limit replaces only the limit of the strategy, and a Deployment gets the time that it needs', () => {
  const { find } = calico({
    calicoNode: { rollout: { maxUnavailablePercent: 10 } },
    typha: { replicas: 3, rollout: { maxUnavailable: 2, minReadySeconds: 900 } },
  });
  expect(find('DaemonSet').spec.updateStrategy.rollingUpdate).toEqual({ maxUnavailable: '10%' });
  expect(find('Deployment', 'calico-typha').spec).toMatchObject({
    strategy: { rollingUpdate: { maxSurge: '100%', maxUnavailable: 2 } },
    progressDeadlineSeconds: 1500,
  });
});

test("an affinity narrows the component's own, and a preference leaves it alone", () => {
  const cniPlugins = [CniPlugin.portmap({ onControlPlanes: false })];
  const workers = { key: 'node-role.kubernetes.io/control-plane', operator: 'DoesNotExist' };
  const workersOf = (calicoNode: object) => calico({ cniPlugins, calicoNode }).find('DaemonSet', 'calico-node');
  expect(termsOf(workersOf({ nodeAffinity: [GPU] }))).toEqual([{ matchExpressions: [workers, GPU] }]);
  expect(workersOf({ preferredNodeAffinity: [GPU] }).spec.template.spec.affinity.nodeAffinity).toEqual({
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [workers] }] },
    preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference: { matchExpressions: [GPU] } }],
  });
});

test.each<[object, string]>([
  [{ rollout: { maxUnavailable: 0 } }, 'rollout.maxUnavailable 0 is not allowed'],
  [{ rollout: { maxUnavailable: 1, maxUnavailablePercent: 5 } }, 'cannot go with maxUnavailable'],
  [{ rollout: { maxUnavailable: 1 } }, 'kubeControllers.rollout limits the unavailable pods, but the only pod stops'],
  [{ nodeAffinity: [] }, 'is empty'],
  [{ nodeAffinity: undefined }, 'would mean every Linux node'],
  [{ nodeAffinity: [{ key: 'a', operator: 'NotIn' }] }, 'give at least one value'],
  [{ nodeAffinity: [{ key: 'a', operator: 'Exists', values: ['b'] }] }, 'leave them out'],
  [{ nodeAffinity: [{ key: 'a', operator: 'Gt', values: ['b'] }] }, 'give one whole number'],
])('%j is refused', (kubeControllers, message) => {
  expect(() => calico({ kubeControllers })).toThrow(message);
});

test('an affinity gets the checks that a node selector gets, and a Job has no rollout', () => {
  const one = testCluster();
  new Calico(one.chart, 'calico', { network: one.network, calicoNode: { nodeAffinity: [GPU] } });
  expect(one.warningIds()).toEqual(['calico-node-selector']);

  const { chart, network } = testCluster({ kubernetesVersion: '1.34', mtu: 1500 });
  const mesh = new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23', nodeAffinity: [GPU] });
  expect(() => new Flannel(chart, 'flannel', { network, mesh })).toThrow('give both the same nodeAffinity');
  expect(() => new NetworkCheck(chart, 'check', { network, job: OPTIONS })).toThrow(
    'job.rollout does not apply to a Job',
  );
});

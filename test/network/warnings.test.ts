import { Calico, ClusterNetworkProps } from '../../src';
import { testCluster } from '../support/cluster';

const ID = 'calico-kubernetes-untested';

function risky(props: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster({ kubernetesVersion: '1.25', ...props });
  const calico = new Calico(cluster.chart, 'calico', { network: cluster.network });
  return { ...cluster, calico, warn: jest.spyOn(console, 'warn').mockImplementation(() => {}) };
}

test('a warning is printed once, though cdk8s validates for each chart', () => {
  const { app, network, warn } = risky();
  app.synth();
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/^warning: prod\/calico: Calico 3.32 is tested .* 1.25; .* \[calico-kubernetes-untested\]$/)]]);
  expect(network.warnings).toEqual([{ id: ID, path: 'prod/calico', message: expect.stringContaining('1.34 to 1.36') }]);
});

test.each(['calico', 'chart'] as const)('acknowledging it on the %s silences it, also under strict', (scope) => {
  const cluster = risky({ strict: true });
  cluster.network.acknowledge(ID, cluster[scope]);
  cluster.app.synth();
  expect([cluster.warn.mock.calls, cluster.network.warnings]).toEqual([[], []]);
});

test('acknowledging another construct or id does not', () => {
  const { network, calico, warningIds } = risky();
  network.acknowledge(ID, network);
  network.acknowledge('typha-without-tls', calico);
  expect(warningIds()).toEqual([ID]);
});

test('strict makes it an error', () => {
  expect(risky({ strict: true }).synth).toThrow(`[${ID}] (an error, as strict is set)`);
});

test('a misspelt id, or no construct, is refused', () => {
  const { network, calico } = risky();
  expect(() => network.acknowledge('calico-kubernetes-untestd', calico)).toThrow(`did you mean ${ID}?`);
  expect(() => network.acknowledge(ID, 'prod/calico' as any)).toThrow('acknowledge.construct "prod/calico" has the wrong type');
});

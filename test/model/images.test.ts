import { JsonPatch } from 'cdk8s';
import { Calico, ClusterNetworkProps } from '../../src';
import { TYPHA } from '../calico/support';
import { testCluster } from '../support/cluster';

function withTypha(props: Partial<ClusterNetworkProps>) {
  const cluster = testCluster(props);
  return {
    ...cluster,
    calico: new Calico(cluster.chart, 'calico', { network: cluster.network, typha: TYPHA }),
  };
}

test('the list holds what the YAML pulls, and nothing else of the catalogue', () => {
  const { chart, network } = testCluster();
  expect(network.images).toEqual([]);
  new Calico(chart, 'calico', { network });
  expect(network.images).toEqual([
    'quay.io/calico/cni:v3.32.1',
    'quay.io/calico/kube-controllers:v3.32.1',
    'quay.io/calico/node:v3.32.1',
  ]);
});

test('a registry moves every image, and an override replaces only its part', () => {
  const digest = `sha256:${'ab'.repeat(32)}`;
  const { network, warningIds } = withTypha({
    imageRegistry: 'mirror:5000/k8s',
    imageOverrides: {
      calicoNode: { repository: 'own.example/node' },
      calicoCni: { tag: 'v3.32.1-fips' },
      calicoTypha: { digest },
    },
  });
  expect(network.images).toEqual([
    'mirror:5000/k8s/calico/cni:v3.32.1-fips',
    'mirror:5000/k8s/calico/kube-controllers:v3.32.1',
    `mirror:5000/k8s/calico/typha:v3.32.1@${digest}`,
    'own.example/node:v3.32.1',
  ]);
  expect(warningIds()).not.toContain('calico-other-release');
});

test('a tag of another release is warned of', () => {
  expect(withTypha({ imageOverrides: { calicoTypha: { tag: 'v3.31.7' } } }).warningIds()).toContain(
    'calico-other-release',
  );
});

test('the list follows a JSON patch', () => {
  const { network, calico } = withTypha({});
  calico
    .apiObject('Deployment', 'calico-typha')
    .addJsonPatch(JsonPatch.replace('/spec/template/spec/containers/0/image', 'own.example/typha:1'));
  expect(network.images.filter((image) => image.includes('typha'))).toEqual(['own.example/typha:1']);
});

test('pull secrets reach every pod', () => {
  const pods = withTypha({ imagePullSecrets: ['mirror'] })
    .synth()
    .map((object) => object.spec?.template?.spec)
    .filter(Boolean);
  expect(pods.map((pod) => pod.imagePullSecrets)).toEqual(Array(3).fill([{ name: 'mirror' }]));
});

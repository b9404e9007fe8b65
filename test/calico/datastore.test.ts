import { testCalico } from './support';
import {
  CalicoBgpPeer,
  CalicoCrds,
  CalicoDataplane,
  CalicoDatastore,
  CalicoIpPool,
  CalicoProps,
  Encapsulation,
} from '../../src';
import { containerOf, envOf } from '../support/cluster';

const datastore = CalicoDatastore.etcd({
  endpoints: ['https://192.168.0.11:2379/', 'https://[FD01::1]:2379'],
  secretName: 'etcd',
  caKey: 'ca.crt',
});

test('with etcd there are no custom resources; pools and Felix are set by variables', () => {
  const props = { datastore, wireguardEnabled: true, encapsulation: Encapsulation.IPIP, bgp: { asNumber: 65001 } };
  const { calico, synth, env, plugins } = testCalico(props);
  expect([calico.crdChart, synth().filter(({ apiVersion }) => apiVersion.includes('calico'))]).toEqual([undefined, []]);
  expect(env()).toMatchObject({
    ETCD_ENDPOINTS: 'https://192.168.0.11:2379,https://[fd01::1]:2379',
    ETCD_KEY_FILE: '/calico-secrets/etcd-key',
    CALICO_IPV4POOL_CIDR: '10.244.0.0/16',
    CALICO_IPV4POOL_IPIP: 'Always',
    CALICO_IPV4POOL_BLOCK_SIZE: '26',
    CALICO_IPV6POOL_CIDR: 'none',
    FELIX_WIREGUARDENABLED: 'true',
    FELIX_USAGEREPORTINGENABLED: 'false',
    AS: '65001',
  });
  // Beside a pool's variable, the first of these would abort the start.
  expect([env().NO_DEFAULT_POOLS, env().DATASTORE_TYPE, plugins()[0].datastore_type]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(plugins()[0]).toMatchObject({ etcd_endpoints: '__ETCD_ENDPOINTS__', nodename: '__KUBERNETES_NODE_NAME__' });
});

test('the policy controller runs, on the host network, and can read the Secret under its own key names', () => {
  const controllers = testCalico({ datastore }).find('Deployment');
  const { hostNetwork, securityContext, volumes } = controllers.spec.template.spec;
  expect(envOf(containerOf(controllers)).ENABLED_CONTROLLERS).toBe(
    'policy,namespace,serviceaccount,workloadendpoint,node,loadbalancer',
  );
  expect([hostNetwork, securityContext.fsGroup, volumes[0].secret.defaultMode]).toEqual([true, 65534, 0o440]);
  expect(volumes[0].secret.items[0]).toEqual({ key: 'ca.crt', path: 'etcd-ca' });
});

test('the controllers may watch for CRDs, as they do with any datastore', () => {
  expect(testCalico({ datastore }).find('ClusterRole', 'calico-kube-controllers').rules).toContainEqual({
    apiGroups: ['apiextensions.k8s.io'],
    resources: ['customresourcedefinitions'],
    verbs: ['get', 'list', 'watch'],
  });
});

test.each<[Partial<CalicoProps>, string]>([
  [{ felix: { logPrefix: 'mine' } }, 'felix.logPrefix "mine" cannot be a Kubernetes object, as the datastore is etcd'],
  [{ bgp: { nodeMesh: false } }, 'bgp.nodeMesh false cannot be a Kubernetes object'],
  [{ typha: { replicas: 1 } }, 'typha is for the Kubernetes datastore'],
  [{ crds: CalicoCrds.builtIn() }, 'crds would go unused'],
  [{ dataplane: CalicoDataplane.EBPF }, 'dataplane "BPF" needs the Kubernetes datastore'],
])('prop %# is refused with etcd', (props, message) => {
  expect(() => testCalico({ datastore, ...props })).toThrow(`prod/calico: ${message}`);
});

test('the Felix fields that the install writes as variables can still be set, and having no pool is warned of', () => {
  const { env, warningIds } = testCalico({ datastore, defaultPools: false, felix: { logSeverityScreen: 'Debug' } });
  expect([env().FELIX_LOGSEVERITYSCREEN, warningIds()]).toEqual([
    'Debug',
    ['calico-pools-incomplete', 'calico-policy-migrator-waits'],
  ]);
});

test('so is every construct that would be a custom resource', () => {
  const { chart, calico } = testCalico({ datastore, bgp: {} });
  const message = 'calico "prod/calico" keeps its data in etcd, where this cannot be a Kubernetes object';
  expect(() => new CalicoIpPool(chart, 'pool', { calico, cidr: '10.244.0.0/24' })).toThrow(message);
  expect(() => new CalicoBgpPeer(chart, 'peer', { calico, peerIp: '192.168.0.1', asNumber: 1 })).toThrow(message);
});

test('endpoints and TLS must agree, and none is a warning', () => {
  expect(() => CalicoDatastore.etcd({ endpoints: ['https://a.example:2379'] })).toThrow('give secretName');
  expect(() => CalicoDatastore.etcd({ endpoints: ['http://a.example:2379'], secretName: 'a' })).toThrow(
    'would not use the certificates',
  );
  expect(() => CalicoDatastore.etcd({ endpoints: ['a.example:2379'] })).toThrow('is not a URL');
  expect(
    testCalico({ datastore: CalicoDatastore.etcd({ endpoints: ['http://a.example:2379'] }) }).warningIds(),
  ).toEqual(['calico-policy-migrator-waits', 'calico-etcd-without-tls']);
});

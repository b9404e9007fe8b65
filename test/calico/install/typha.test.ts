import { TyphaTls } from '../../../src';
import { containerOf, envOf } from '../../support/cluster';
import { testCalico } from '../support';

const tls = TyphaTls.fromSecrets({ serverSecretName: 'server', clientSecretName: 'client', clientCommonName: 'felix' });

test.each([
  [1, 1],
  [2, 1],
  [3, 2],
  [4, 2],
  [5, 3],
  [399, 3],
  [400, 4],
  [2000, 12],
])('%d nodes get %d replicas', (nodeCount, replicas) => {
  expect(testCalico({ typha: { nodeCount, tls } }).find('Deployment', 'calico-typha').spec.replicas).toBe(replicas);
});

test('calico-node finds it by the named port, and one can be replaced on a single node', () => {
  const { env, find } = testCalico({ typha: { replicas: 1, tls } });
  expect(env().FELIX_TYPHAK8SSERVICENAME).toBe('calico-typha');
  expect(find('Service').spec.ports).toEqual([
    { name: 'calico-typha', port: 5473, protocol: 'TCP', targetPort: 'calico-typha' },
  ]);
  expect(find('Deployment', 'calico-typha').spec.strategy.rollingUpdate.maxUnavailable).toBe(1);
});

test("each end gets its own Secret and checks the other's name", () => {
  const { env, find, warningIds } = testCalico({ typha: { replicas: 2, tls } });
  const typha = find('Deployment', 'calico-typha');
  const secrets = (workload: any) => workload.spec.template.spec.volumes.flatMap(({ secret }: any) => secret ?? []);
  expect(env()).toMatchObject({ FELIX_TYPHACN: 'calico-typha', FELIX_TYPHAKEYFILE: '/typha-tls/tls.key' });
  expect(envOf(containerOf(typha))).toMatchObject({ TYPHA_CLIENTCN: 'felix', TYPHA_CAFILE: '/typha-tls/ca.crt' });
  expect(secrets(find('DaemonSet'))).toEqual([{ secretName: 'client', defaultMode: 0o440 }]);
  expect([secrets(typha), typha.spec.template.spec.securityContext.fsGroup]).toEqual([
    [{ secretName: 'server', defaultMode: 0o440 }],
    65534,
  ]);
  expect(warningIds()).toEqual([]);
});

test('cert-manager issues one certificate for each end, from a CA of its own unless given an issuer', () => {
  const certificates = (issuer?: { name: string }) =>
    testCalico({ typha: { replicas: 1, tls: TyphaTls.certManager({ issuer }) } })
      .all('Certificate')
      .map(({ spec }) => [spec.secretName, spec.commonName, spec.usages?.[1], spec.issuerRef.name]);
  expect(certificates()).toEqual([
    ['calico-typha-ca', 'calico-typha-ca', undefined, 'calico-typha-ca-self-signed'],
    ['calico-typha-tls', 'calico-typha', 'server auth', 'calico-typha-ca'],
    ['calico-node-tls', 'calico-node', 'client auth', 'calico-typha-ca'],
  ]);
  expect(certificates({ name: 'mine' }).map((row) => row[3])).toEqual(['mine', 'mine']);
});

test.each([
  [{ replicas: 1 }, 'typha-without-tls'],
  [{ replicas: 2, nodeCount: 1, tls }, 'typha-more-replicas-than-nodes'],
  [{ replicas: 1, tls: TyphaTls.certManager() }, 'typha-cert-manager-bootstrap'],
])('risk %# is warned of as %s', (typha, id) => {
  expect(testCalico({ typha }).warningIds()).toEqual([id]);
});

test('it needs a size, and two Secrets', () => {
  expect(() => testCalico({ typha: {} })).toThrow('prod/calico: typha has no size; give replicas or nodeCount');
  expect(() => TyphaTls.fromSecrets({ serverSecretName: 'a', clientSecretName: 'a' })).toThrow(
    'any node could pose as Typha',
  );
});

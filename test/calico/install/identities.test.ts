import { parse } from 'yaml';
import { CalicoClient, CalicoIdentity, CniBinary, CniPlugin } from '../../../src';
import { testCalico } from '../support';

const files = { certFile: '/etc/pki/cni.crt', keyFile: '/etc/pki/cni.key', caFile: '/etc/pki/ca.crt' };
const apiServer = '[fd01::10]:6443';

test('a certificate user takes over the rights of the CNI plugin, and its kubeconfig only names files', () => {
  const { calico, find, plugins, env } = testCalico({ identities: { cni: CalicoIdentity.user(files) } }, { apiServer });
  expect(find('ClusterRoleBinding', 'calico-cni-plugin').subjects).toEqual([
    { apiGroup: 'rbac.authorization.k8s.io', kind: 'User', name: 'calico-cni' },
  ]);
  expect(plugins()[0].kubernetes.kubeconfig).toBe('/etc/cni/net.d/calico-cni.kubeconfig');
  expect(env().CALICO_MANAGE_CNI).toBe('false');
  // install-cni still asks for this account's token.
  expect(find('ServiceAccount', 'calico-cni-plugin')).toBeDefined();
  expect(parse(calico.kubeconfig(CalicoClient.CNI))).toMatchObject({
    clusters: [{ cluster: { 'server': 'https://[fd01::10]:6443', 'certificate-authority': files.caFile } }],
    users: [{ name: 'calico-cni', user: { 'client-certificate': files.certFile, 'client-key': files.keyFile } }],
  });
});

test('a renamed ServiceAccount is the only one whose token calico-node may make', () => {
  const { find, env } = testCalico({ identities: { cni: CalicoIdentity.serviceAccount({ name: 'cni' }) } });
  expect(
    find('ClusterRole', 'calico-node')
      .rules.filter((rule: any) => rule.resourceNames)
      .map((rule: any) => rule.resourceNames),
  ).toEqual([['cni']]);
  expect([env().CALICO_CNI_SERVICE_ACCOUNT, env('install-cni').CALICO_CNI_SERVICE_ACCOUNT]).toEqual(['cni', 'cni']);
});

test('istio-cni has an identity exactly where it is chained, and calicoctl only on request', () => {
  const accounts = (props: object) =>
    testCalico(props)
      .all('ServiceAccount')
      .map(({ metadata }) => metadata.name)
      .slice(3);
  expect(accounts({})).toEqual([]);
  expect(accounts({ cniPlugins: [CniPlugin.istio({ binary: CniBinary.onHost() })] })).toEqual(['istio-cni']);
  expect(accounts({ identities: { calicoctl: CalicoIdentity.serviceAccount() } })).toEqual(['calicoctl']);
  expect(() => accounts({ identities: { istioCni: CalicoIdentity.user(files) } })).toThrow(
    'identities.istioCni would grant rights to a plugin that is not there',
  );
});

test('a kubeconfig needs its identity and the API server', () => {
  expect(() => testCalico({}, { apiServer }).calico.kubeconfig(CalicoClient.CALICOCTL)).toThrow(
    'kubeconfig "calicoctl" has no identity',
  );
  expect(() => testCalico().calico.kubeconfig(CalicoClient.CNI)).toThrow('give the network its apiServer');
  expect(() => CalicoIdentity.user({ ...files, name: 'system:anonymous' })).toThrow(
    'is not a name for a user of its own',
  );
});

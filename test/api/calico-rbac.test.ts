import { CalicoIdentity, CniBinary, CniPlugin } from '../../src';
import { testCalico } from '../calico/support';
import {
  AccessRule,
  eventually,
  KUBERNETES_VERSIONS,
  reviewAccess,
  serviceAccount,
  Subject,
  useApiServer,
} from '../lab';

// What each component does, written from upstream's roles and not from the library's.
const READ = 'get list watch';
const CRUD = 'get list create update delete';

const may = (verbs: string, resources: string, ...groups: string[]): AccessRule => ({
  verbs: verbs.split(' '),
  resources: resources
    .split(/\s+/)
    .flatMap((resource) =>
      (groups.length > 0 ? groups : ['']).map((group) => resource.replace(/(?=\/|$)/, group && `.${group}`)),
    ),
});
const onCalico = (verbs: string, resources: string) =>
  may(verbs, resources, 'crd.projectcalico.org', 'projectcalico.org');

const POLICIES = 'networkpolicies globalnetworkpolicies stagednetworkpolicies stagedglobalnetworkpolicies';
const IPAM = 'blockaffinities ipamblocks ipamhandles';
const SETTINGS =
  'bgpconfigurations bgpfilters bgppeers caliconodestatuses clusterinformations felixconfigurations ' +
  'globalnetworksets hostendpoints\n  ippools ipreservations networksets stagedkubernetesnetworkpolicies tiers';

const NEEDS: [string, Subject, AccessRule[]][] = [
  [
    'calico-node',
    serviceAccount('kube-system', 'calico-node'),
    [
      may(READ, 'pods nodes namespaces endpoints services'),
      may(
        'list watch',
        'serviceaccounts endpointslices.discovery.k8s.io networkpolicies.networking.k8s.io ' +
          'clusternetworkpolicies.policy.networking.k8s.io',
      ),
      may('get', 'configmaps daemonsets.apps'),
      may('patch update', 'nodes/status'),
      may('patch', 'pods/status'),
      { ...may('create', 'serviceaccounts/token'), namespace: 'kube-system', name: 'calico-cni-plugin' },
      may(READ, 'virtualmachineinstancemigrations', 'kubevirt.io'),
      onCalico(READ, `${SETTINGS} ${POLICIES} blockaffinities ipamblocks globalfelixconfigs globalbgpconfigs`),
      onCalico('create update', 'ippools felixconfigurations bgpconfigurations clusterinformations bgppeers'),
      onCalico('create', 'tiers'),
      onCalico('update', 'caliconodestatuses'),
      onCalico(CRUD, IPAM),
      onCalico('get create', 'ipamconfigs ipamconfigurations'),
    ],
  ],
  [
    'calico-cni-plugin',
    serviceAccount('kube-system', 'calico-cni-plugin'),
    [
      may('get', 'pods nodes namespaces virtualmachines.kubevirt.io virtualmachineinstances.kubevirt.io'),
      may('patch', 'pods/status'),
      onCalico(CRUD, `${IPAM} clusterinformations ippools ipreservations ipamconfigs ipamconfigurations`),
    ],
  ],
  [
    'calico-kube-controllers',
    serviceAccount('kube-system', 'calico-kube-controllers'),
    [
      may(
        READ,
        'nodes pods namespaces daemonsets.apps deployments.apps customresourcedefinitions.apiextensions.k8s.io',
      ),
      may(READ, 'virtualmachines virtualmachineinstances', 'kubevirt.io'),
      may(READ, SETTINGS, 'crd.projectcalico.org'),
      may(`${READ} update`, 'services services/status'),
      onCalico(`${CRUD} watch`, `${IPAM} ${POLICIES} ipamconfigs ipamconfigurations tiers hostendpoints`),
      onCalico(`${READ} create update`, 'clusterinformations kubecontrollersconfigurations'),
      onCalico('get update', 'kubecontrollersconfigurations/status'),
      onCalico('list watch', 'ippools'),
      onCalico('list', 'ipreservations'),
    ],
  ],
  [
    'the user calicoctl',
    { user: 'calicoctl' },
    [
      may('get list update', 'namespaces nodes'),
      may('update', 'nodes/status pods/status'),
      may('get list', 'pods serviceaccounts networkpolicies.networking.k8s.io'),
      may(CRUD, `${SETTINGS} ${POLICIES} ${IPAM} ipamconfigs kubecontrollersconfigurations`, 'crd.projectcalico.org'),
    ],
  ],
  ['istio-cni', serviceAccount('kube-system', 'istio-cni'), [may('get', 'pods namespaces')]],
];

const NEVER: AccessRule[] = [
  may(READ, 'secrets'),
  { ...may(READ, 'secrets'), namespace: 'kube-system' },
  { ...may('create', 'serviceaccounts/token'), namespace: 'kube-system', name: 'default' },
  may(
    'create delete',
    'pods customresourcedefinitions.apiextensions.k8s.io clusterrolebindings.rbac.authorization.k8s.io',
  ),
];

describe.each(KUBERNETES_VERSIONS)("Calico's roles on Kubernetes %s", (version) => {
  const server = useApiServer(version);

  beforeAll(async () => {
    const { app } = testCalico({
      bgp: { nodeMeshPassword: { name: 'bgp', key: 'mesh' } },
      cniPlugins: [CniPlugin.istio({ binary: CniBinary.onHost() })],
      identities: { calicoctl: CalicoIdentity.user({ certFile: '/a', keyFile: '/b', caFile: '/c' }) },
    });
    app.synth();
    await server.applyFolder(app.outdir);
  });

  test.each(NEEDS)('%s may do all that it needs, and may not read Secrets', async (_, subject, rules) => {
    await eventually(async () => expect((await reviewAccess(server, subject, rules)).denied).toEqual([]), {
      timeoutMs: 10_000,
    });
    expect((await reviewAccess(server, subject, NEVER)).allowed).toEqual([]);
  });

  test('calico-node can list the BGP password by name, as confd does, and no other Secret', async () => {
    const list = (name: string) =>
      server.tryKubectl([
        '--as=system:serviceaccount:kube-system:calico-node',
        '-n',
        'kube-system',
        'get',
        'secrets',
        `--field-selector=metadata.name=${name}`,
      ]);
    expect([(await list('bgp')).ok, (await list('other')).stderr]).toEqual([
      true,
      expect.stringContaining('Forbidden'),
    ]);
  });
});

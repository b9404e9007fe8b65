import { eventually, KUBERNETES_VERSIONS, reviewAccess, serviceAccount, useApiServer } from '../lab';
import { synthExample } from '../support/examples';

const RULES = [
  {
    verbs: ['get', 'list', 'watch', 'patch', 'update'],
    resources: ['nodes', 'nodes/status', 'pods', 'namespaces', 'networkpolicies.networking.k8s.io', 'secrets'],
  },
];
const FLANNELD = ['get nodes', 'list nodes', 'watch nodes', 'patch nodes/status'];
const POLICY = ['pods', 'namespaces', 'networkpolicies.networking.k8s.io'].flatMap((resource) => [
  `list ${resource}`,
  `watch ${resource}`,
]);

describe.each(KUBERNETES_VERSIONS)('Flannel on Kubernetes %s', (version) => {
  const server = useApiServer(version);

  test.each([
    ['flannel', FLANNELD],
    ['flannel-wireguard', [...FLANNELD, ...POLICY]],
  ])('the example %s may do what it needs, and no more', async (name, allowed) => {
    await server.applyFolder(synthExample(name).clusters[0].dir);
    await eventually(
      async () =>
        expect((await reviewAccess(server, serviceAccount('kube-flannel', 'flannel'), RULES)).allowed).toEqual(allowed),
      { timeoutMs: 10_000 },
    );
  });
});

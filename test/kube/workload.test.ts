import { JsonPatch } from 'cdk8s';
import { Calico, WorkloadOptions } from '../../src';
import { containerOf, envOf, testCluster } from '../support/cluster';

function nodePods(calicoNode: WorkloadOptions) {
  const { chart, network, find } = testCluster();
  network.acknowledge('calico-node-selector', new Calico(chart, 'calico', { network, calicoNode }));
  return find('DaemonSet');
}

test("the user's options are added to the component's own, and leave the selector alone", () => {
  const daemonSet = nodePods({
    labels: { team: 'net' },
    annotations: { 'example.com/note': 'two words' },
    nodeSelector: { pool: 'a' },
    tolerations: [{ key: 'gpu', operator: 'exists' }],
    resources: { requests: { memory: '128Mi' }, limits: { memory: '1Gi' } },
    env: { FELIX_LOGPREFIX: '$(HOME) $$' },
  });
  const { metadata, spec } = daemonSet.spec.template;
  expect(daemonSet.spec.selector).toEqual({ matchLabels: { 'k8s-app': 'calico-node' } });
  expect(metadata).toMatchObject({
    labels: { 'k8s-app': 'calico-node', 'team': 'net' },
    annotations: { 'example.com/note': 'two words' },
  });
  expect(spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux', 'pool': 'a' });
  expect(spec.tolerations).toHaveLength(4);
  expect(spec.tolerations[3]).toEqual({ key: 'gpu', operator: 'Exists' });
  expect(containerOf(daemonSet).resources).toEqual({
    requests: { cpu: '250m', memory: '128Mi' },
    limits: { memory: '1Gi' },
  });
  // Kubernetes turns each $$ back into $.
  expect(envOf(containerOf(daemonSet)).FELIX_LOGPREFIX).toBe('$$(HOME) $$$');
});

test('"*" says outright that a toleration is for every key or effect', () => {
  const tolerations = [
    { key: '*', effect: '*' },
    { key: '*', effect: 'NoSchedule' },
  ];
  expect(nodePods({ tolerations }).spec.template.spec.tolerations.slice(3)).toEqual([
    { operator: 'Exists' },
    { operator: 'Exists', effect: 'NoSchedule' },
  ]);
});

test('a limit below the default request lowers the request', () => {
  expect(containerOf(nodePods({ resources: { limits: { cpu: '0.1' } } })).resources).toEqual({
    requests: { cpu: '0.1' },
    limits: { cpu: '0.1' },
  });
});

test.each<[WorkloadOptions, string]>([
  [
    { labels: { 'k8s-app': 'mine' } },
    'calicoNode.labels.k8s-app "mine" would replace the construct\'s own "calico-node"',
  ],
  [{ env: { NODENAME: 'a' } }, 'calicoNode.env.NODENAME "a" is set by the construct'],
  [{ resources: { requests: { cpu: '2' }, limits: { cpu: '500m' } } }, 'requests.cpu "2" is above its limit 500m'],
  [{ resources: { limits: { memory: '512m' } } }, 'limits.memory "512m" is less than a megabyte'],
  [{ resources: { limits: { memory: '512MB' } } }, 'is not a quantity'],
  [{ resources: { limits: { memroy: '1Gi' } } }, 'did you mean memory?'],
  [{ resources: { limits: { 'devic.es/tun': '500m' } } }, '"500m" is a fraction, which an extended resource cannot be'],
  // As it arrives from Python with "kye" for "key".
  [{ tolerations: [{ operator: 'Exists' } as any] }, 'tolerations[0].key is required; give the taint'],
  [{ tolerations: [{ key: '*' }] }, 'effect is required with the key "*"'],
  [{ tolerations: [{ key: '*', effect: '*', operator: 'Equal' }] }, 'cannot go with the key "*"'],
  [{ tolerations: [{ key: 'a', effect: undefined }] }, 'effect undefined would mean every effect'],
  [{ tolerations: [{ key: 'a', effect: 'NoExecute', tolerationSeconds: undefined }] }, 'would mean forever'],
  [{ tolerations: [{ key: 'a', operator: 'Exists', value: 'b' }] }, 'cannot go with the operator Exists'],
  [{ tolerations: [{ key: 'a', tolerationSeconds: 5 }] }, 'set effect to "NoExecute"'],
])('%j is refused', (options, message) => {
  expect(() => nodePods(options)).toThrow(message);
});

test("a JSON patch survives with a field that Kubernetes 1.25's types lack, and on a lazy object", () => {
  const { chart, network, find } = testCluster();
  const calico = new Calico(chart, 'calico', { network });
  calico
    .apiObject('DaemonSet')
    .addJsonPatch(JsonPatch.add('/spec/template/spec/securityContext/appArmorProfile', { type: 'Unconfined' }));
  calico.apiObject('FelixConfiguration').addJsonPatch(JsonPatch.add('/spec/newField', 1));
  expect(find('DaemonSet').spec.template.spec.securityContext.appArmorProfile).toEqual({ type: 'Unconfined' });
  expect(find('FelixConfiguration').spec.newField).toBe(1);
  expect(() => calico.apiObject('ClusterRole')).toThrow('matches 4 objects; name one of ClusterRole calico-node,');
});

test("a chart's namespace and labels reach neither cluster-scoped objects' namespace nor any selector", () => {
  const { chart, network, find } = testCluster({}, { namespace: 'apps', labels: { owner: 'platform' } });
  const calico = new Calico(chart, 'calico', { network });
  expect(find('IPPool').metadata).toMatchObject({ labels: { owner: 'platform' } });
  expect(find('IPPool').metadata.namespace).toBeUndefined();
  expect(find('DaemonSet').metadata.namespace).toBe('kube-system');
  expect(find('DaemonSet').spec.selector.matchLabels).toEqual({ 'k8s-app': 'calico-node' });
  expect(calico.crdChart!.toJson()[0].metadata.labels).toEqual({ owner: 'platform' });
});

test('a changed configuration rolls the pods, and an unrelated change does not', () => {
  const hash = (mtu: number, usageReportingEnabled = false) => {
    const { chart, network, find } = testCluster({ mtu });
    new Calico(chart, 'calico', { network, usageReportingEnabled });
    return find('DaemonSet').spec.template.metadata.annotations['cdk8s-netfabric/config-hash'];
  };
  expect(hash(1500)).not.toBe(hash(9000));
  expect(hash(1500)).toBe(hash(1500, true));
});

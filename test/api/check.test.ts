import { mkdtempSync } from 'fs';
import { join } from 'path';
import { App, Chart, JsonPatch } from 'cdk8s';
import { ClusterNetwork, Flannel, NetworkCheck, NetworkCheckProps, WireGuardMesh } from '../../src';
import { KUBERNETES_VERSIONS, reviewAccess, serviceAccount, useApiServer } from '../lab';

const namespace = 'netfabric-check';

describe.each(KUBERNETES_VERSIONS)('NetworkCheck on Kubernetes %s', (version) => {
  const server = useApiServer(version);

  function synth(mtu: number, props: Partial<NetworkCheckProps> = {}, patch?: JsonPatch): string {
    const app = new App({ outdir: mkdtempSync(join(server.dir, 'dist-')) });
    const chart = new Chart(app, 'network');
    const network = new ClusterNetwork(chart, 'cluster', {
      podCidrs: ['10.244.0.0/16'],
      serviceCidrs: ['10.96.0.0/16'],
      mtu,
    });
    new Flannel(chart, 'flannel', {
      network,
      mesh: new WireGuardMesh(chart, 'mesh', { network, cidr: '10.250.0.0/23', admissionPolicy: false }),
    });
    const check = new NetworkCheck(chart, 'check', { network, ...props });
    network.acknowledge('mesh-keys-unconfined', chart);
    if (patch) check.apiObject('Job').addJsonPatch(patch);
    app.synth();
    return app.outdir;
  }

  beforeAll(() => server.applyFolder(synth(1500)));

  test('each changed app applies beside the Jobs before it, starts one more, and then shows no diff', async () => {
    const changed = [
      synth(9000),
      synth(9000, { schedule: '*/15 8-18 * jan-jun mon,fri', job: { labels: { team: 'net' } } }),
      synth(9000, {}, JsonPatch.add('/spec/template/spec/priority', 0)),
    ];
    for (const folder of changed) {
      await server.applyFolder(folder);
      expect(await server.kubectl(['diff', '-f', folder])).toBe('');
      // How docs/network-check.md finds the current Job.
      expect((await server.kubectl(['get', '-f', folder, '-o', 'name'])).match(/^job\..*/gm)).toHaveLength(1);
    }
    expect((await server.get('jobs', '-n', namespace)).items).toHaveLength(4);
  });

  test('the agents and the Job may read what they need, and nothing else', async () => {
    const verbs = ['get', 'list', 'patch', 'create'];
    const rules = [
      { verbs, resources: ['endpointslices.discovery.k8s.io', 'pods', 'secrets'], namespace },
      { verbs: ['get'], resources: ['services', 'daemonsets.apps'], namespace, name: 'check-pod' },
      { verbs: ['get', 'patch'], resources: ['daemonsets.apps'], namespace: 'kube-flannel', name: 'kube-flannel-ds' },
      { verbs, resources: ['nodes', 'pods', 'daemonsets.apps'] },
    ];
    const allowed = async (name: string) =>
      (await reviewAccess(server, serviceAccount(namespace, name), rules)).allowed.sort();
    const both = [
      `get endpointslices.discovery.k8s.io in ${namespace}`,
      `list endpointslices.discovery.k8s.io in ${namespace}`,
      `get services named check-pod in ${namespace}`,
    ];
    expect(await allowed('check-agent')).toEqual([...both, 'get nodes'].sort());
    expect(await allowed('check-job')).toEqual(
      [
        ...both,
        'list nodes',
        `list pods in ${namespace}`,
        `get daemonsets.apps named check-pod in ${namespace}`,
        'get daemonsets.apps named kube-flannel-ds in kube-flannel',
      ].sort(),
    );
  });
});

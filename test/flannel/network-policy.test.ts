import { writeFileSync } from 'fs';
import { join } from 'path';
import { ApiObject, Chart, Include } from 'cdk8s';
import { NetworkPolicy } from 'cdk8s-plus-25';
import { flannelIn } from './support';
import { ClusterNetwork } from '../../src';
import { envOf } from '../support/cluster';

const POLICY = { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name: 'db' } };

function include(chart: Chart, manifest: object): void {
  const url = join((chart.node.root as any).outdir, 'included.json');
  writeFileSync(url, JSON.stringify(manifest));
  new Include(chart, 'db', { url });
}

describe('a NetworkPolicy that nothing enforces', () => {
  test.each<[string, (chart: Chart) => unknown]>([
    ['cdk8s-plus', (chart) => new NetworkPolicy(chart, 'db')],
    ['an ApiObject', (chart) => new ApiObject(chart, 'db', POLICY)],
    ['an Include', (chart) => include(chart, POLICY)],
    ['an included List', (chart) => include(chart, { apiVersion: 'v1', kind: 'List', items: [POLICY] })],
  ])('is a hazard, from %s in another chart', (_, addPolicy) => {
    const ignoring = flannelIn();
    addPolicy(new Chart(ignoring.app, 'shop'));
    expect(ignoring.synth).toThrow(/shop\/db.*set networkPolicy: true.*\[flannel-policy-ignored\] \(a hazard/);

    const enforcing = flannelIn({ networkPolicy: true });
    addPolicy(new Chart(enforcing.app, 'shop'));
    expect(enforcing.warningIds()).toEqual([]);
  });

  test("is not another cluster's", () => {
    const { app, chart, warningIds } = flannelIn();
    const other = new Chart(app, 'other');
    new ClusterNetwork(other, 'cluster', { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'] });
    new ApiObject(other, 'db', POLICY);
    expect(warningIds()).toEqual([]);
    new ApiObject(chart, 'db', POLICY);
    expect(warningIds()).toEqual(['flannel-policy-ignored']);
  });
});

describe('the controller', () => {
  test("learns a new pod's address from the runtime", () => {
    const { container, pod } = flannelIn({ networkPolicy: true });
    expect(container('kube-network-policies').image).toMatch(/:v1\.1\.1$/);
    expect(container('kube-network-policies').volumeMounts).toEqual(
      expect.arrayContaining([
        { name: 'nri', mountPath: '/var/run/nri' },
        { name: 'netns', mountPath: '/var/run/netns', mountPropagation: 'HostToContainer' },
      ]),
    );
    expect(pod().volumes).toContainEqual({
      name: 'nri',
      hostPath: { path: '/var/run/nri', type: 'DirectoryOrCreate' },
    });
  });

  test('has a guard that outlives it, unless it is to fail open', () => {
    const closed = flannelIn({ networkPolicy: true });
    expect(envOf(closed.container()).POLICY_POD_RANGES).toBe('10.244.0.0/16');
    expect(Object.keys(closed.files())).toContain('policy-guard.sh');
    const open = flannelIn({ networkPolicy: true, networkPolicyOptions: { failOpen: true } });
    expect(envOf(open.container()).POLICY_POD_RANGES).toBeUndefined();
  });
});

import { describeWithUpstreamCrds, UPSTREAM_CRDS } from './upstream-crds';
import { HostFirewall } from '../../src';
import { addEveryField } from '../calico/policy/every-field';
import { testCalico } from '../calico/support';
import { Cluster, useApiServer } from '../lab';
import { DUAL_STACK } from '../support/cluster';

function everyKind() {
  const { chart, calico, synth } = testCalico(
    {},
    { ...DUAL_STACK, nodeCidrs: ['192.168.10.0/24', 'fd00:1::/64'], apiServer: '192.168.10.10:6443' },
  );
  addEveryField(chart, calico, 'default');
  new HostFirewall(chart, 'hosts', { calico, lockdown: { apiServerCidrs: ['0.0.0.0/0'], denySsh: true } });
  return {
    objects: synth().filter(({ apiVersion }) => apiVersion.includes('projectcalico.org')),
    crds: calico.crdChart!.toJson(),
  };
}

/** Strict validation refuses a field that would be pruned. */
async function expectStored(server: Cluster, objects: any[]): Promise<void> {
  await server.apply(objects);
  const { items } = JSON.parse(
    await server.kubectl(['get', '--filename=-', '--output=json'], {
      input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }),
    }),
  );
  expect(items.map(({ spec }: any) => spec)).toMatchObject(objects.map(({ spec }) => spec));
  expect([...new Set(items.map(({ kind }: any) => kind))]).toEqual(
    expect.arrayContaining([
      'Tier',
      'NetworkSet',
      'GlobalNetworkSet',
      'HostEndpoint',
      'NetworkPolicy',
      'GlobalNetworkPolicy',
      'StagedNetworkPolicy',
      'StagedGlobalNetworkPolicy',
    ]),
  );
}

describe('the built-in CRDs on Kubernetes 1.25', () => {
  const server = useApiServer('1.25');

  test('store every kind and field of policy as written', async () => {
    const { objects, crds } = everyKind();
    await server.apply(crds);
    await server.awaitCrds();
    await expectStored(server, objects);
  });
});

describeWithUpstreamCrds("upstream's CRDs", () => {
  const server = useApiServer('1.34');

  test('store every kind and field of policy as written', async () => {
    await server.installCrds(UPSTREAM_CRDS);
    await expectStored(server, everyKind().objects);
  });
});

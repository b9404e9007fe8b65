import { CRD_CASES, verdicts } from './crd-cases';
import { describeWithUpstreamCrds, UPSTREAM_CRDS } from './upstream-crds';
import { CalicoCrds } from '../../src';
import { testCalico } from '../calico/support';
import { Cluster, KUBERNETES_VERSIONS, useApiServer } from '../lab';

const apiVersion = 'crd.projectcalico.org/v1';

const EXPECTED_VERDICTS = Object.fromEntries(
  CRD_CASES.filter(({ kind }) => !kind.endsWith('AdminNetworkPolicy')).map(({ title, isGood }) => [title, isGood]),
);

async function install(server: Cluster, crds?: CalicoCrds): Promise<string> {
  const { app } = testCalico({ crds });
  app.synth();
  await server.applyFolder(app.outdir);
  return app.outdir;
}

/**
 * What the server would store.
 * Without strict validation it prunes unknown fields silently, as it does for Calico's own writes.
 */
async function stored(server: Cluster, items: object[]): Promise<any[]> {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const output = await server.kubectl(
    ['create', '--dry-run=server', '--validate=false', '-f-', '--output=jsonpath={@}{"\\n"}'],
    { input },
  );
  return output.split('\n').map((line) => JSON.parse(line));
}

describe.each(KUBERNETES_VERSIONS)('the built-in CRDs on Kubernetes %s', (version) => {
  const server = useApiServer(version);
  beforeAll(() => install(server));
  const patchPool = (spec: object) =>
    server.tryKubectl(['patch', 'ippool/default-ipv4-ippool', '--type=merge', '-p', JSON.stringify({ spec })]);
  const object = (kind: string, spec: object) => ({ apiVersion, kind, metadata: { name: 'probe' }, spec });

  test("forbid changing a pool's range or block size, and nothing else of it", async () => {
    expect((await patchPool({ cidr: '10.245.0.0/16' })).stderr).toContain('cannot change');
    expect((await patchPool({ blockSize: 24 })).stderr).toContain('cannot change');
    expect((await patchPool({ disabled: true })).ok).toBe(true);
  });

  test('accept the good objects of the table, and refuse the bad ones', async () => {
    expect(await verdicts(server, testCalico().calico.crdChart!.toJson())).toEqual(EXPECTED_VERDICTS);
  });

  test("take four-byte AS numbers, null allocations and a controller's status", async () => {
    const specs = [{ asNumber: 4200000000 }, { allocations: [null, 0], ofALaterRelease: true }];
    const [peer, block] = await stored(server, [object('BGPPeer', specs[0]), object('IPAMBlock', specs[1])]);
    expect([peer.spec, block.spec]).toEqual([specs[0], { ...specs[1], sequenceNumber: 0 }]);
    const status = JSON.stringify({ status: { environmentVars: { A: 'b' } } });
    await server.kubectl([
      'patch',
      'kubecontrollersconfiguration/default',
      '--subresource=status',
      '--type=merge',
      '-p',
      status,
    ]);
    expect((await server.get('kubecontrollersconfiguration/default')).status).toEqual({ environmentVars: { A: 'b' } });
  });
});

describeWithUpstreamCrds("upstream's CRDs, installed by CalicoCrds.fromFile on Kubernetes 1.34", () => {
  const server = useApiServer('1.34');
  let folder: string;
  beforeAll(async () => {
    folder = await install(server, CalicoCrds.fromFile(UPSTREAM_CRDS));
  });

  test('are all 23, and show no diff', async () => {
    expect((await server.get('crds')).items).toHaveLength(23);
    expect(await server.kubectl(['diff', '-f', folder])).toBe('');
  });
});

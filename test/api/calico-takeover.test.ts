import { readFileSync } from 'fs';
import { join } from 'path';
import { Calico, CalicoCrds, CalicoProps, Canal, Encapsulation } from '../../src';
import { ApiServer } from '../lab';
import { containerOf, envOf, testCluster } from '../support/cluster';

// The folder `manifests` of upstream's repository, which the project holds no copy of.
const MANIFESTS = process.env.CALICO_MANIFESTS!;

/**
 * What calico-node makes at its first start under upstream's calico.yaml, with a setting of the user's and an
 * allocation.
 */
const LIVE = [
  [
    'IPPool',
    'default-ipv4-ippool',
    { cidr: '192.168.0.0/16', blockSize: 26, ipipMode: 'Always', vxlanMode: 'Never', natOutgoing: true },
  ],
  ['FelixConfiguration', 'default', { logSeverityScreen: 'Info', reportingInterval: '0s', logPrefix: 'mine' }],
  ['BGPConfiguration', 'default', { asNumber: 65001 }],
  [
    'IPAMBlock',
    '192-168-0-0-26',
    { cidr: '192.168.0.0/26', allocations: [0], attributes: [{}], unallocated: [], strictAffinity: false },
  ],
].map(([kind, name, spec]) => ({ apiVersion: 'crd.projectcalico.org/v1', kind, metadata: { name }, spec }));

function folderOf(
  props: Partial<CalicoProps>,
  podCidr = '192.168.0.0/16',
  type: typeof Calico | typeof Canal = Calico,
): string {
  const { app, chart, network } = testCluster({ podCidrs: [podCidr], mtu: 1500 });
  const calico = new type(chart, 'calico', { network, crds: CalicoCrds.external(), ...props });
  network.acknowledge('typha-without-tls', calico);
  app.synth();
  return app.outdir;
}

async function onUpstream(manifest: string, body: (server: ApiServer) => Promise<void>): Promise<void> {
  await ApiServer.with('1.34', async (server) => {
    await server.apply(readFileSync(join(MANIFESTS, manifest), 'utf8'));
    await server.awaitCrds();
    await server.kubectl(['create', '-f-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: LIVE }) });
    await body(server);
  });
}

const workloadIds = async (server: ApiServer) =>
  (await server.get('daemonsets,deployments', '-A')).items.map(({ metadata }: any) => metadata.uid);

(MANIFESTS ? describe : describe.skip)("taking over upstream's", () => {
  const ipip = { encapsulation: Encapsulation.IPIP };

  test.each([
    ['calico.yaml', [], () => folderOf(ipip)],
    ['calico.yaml', ['--server-side', '--force-conflicts'], () => folderOf(ipip)],
    ['calico-typha.yaml', [], () => folderOf({ ...ipip, typha: { replicas: 1 } })],
    ['canal.yaml', [], () => folderOf({}, '10.244.0.0/16', Canal)],
  ])('%s with apply %j updates every workload in place, and keeps the live data', (manifest, flags, folder) =>
    onUpstream(manifest, async (server) => {
      const before = await workloadIds(server);
      const dir = folder();
      await server.kubectl(['apply', ...flags, '-f', dir]);
      expect(await workloadIds(server)).toEqual(before);
      expect(await server.kubectl(['diff', ...flags, '-f', dir])).toBe('');
      for (const { kind, metadata, spec } of LIVE) {
        expect((await server.get(`${kind}/${(metadata as any).name}`)).spec).toMatchObject(spec);
      }
    }),
  );

  test(
    'calico.yaml: the diff shows a wrong range or encapsulation, ' + 'and a variable set by hand is cleared on request',
    () =>
      onUpstream('calico.yaml', async (server) => {
        expect((await server.tryKubectl(['diff', '-f', folderOf(ipip, '10.244.0.0/16')])).stderr).toMatch(
          /IPPool "default-ipv4-ippool" is invalid/,
        );
        expect((await server.tryKubectl(['diff', '-f', folderOf({})])).stdout).toMatch(/^-\s+ipipMode: Always$/m);

        await server.kubectl([
          '-n',
          'kube-system',
          'set',
          'env',
          'daemonset/calico-node',
          '-c',
          'calico-node',
          'CALICO_IPV4POOL_CIDR=192.168.0.0/16',
        ]);
        const variableAfter = async (props: Partial<CalicoProps>) => {
          await server.applyFolder(folderOf({ ...ipip, ...props }));
          return envOf(containerOf(await server.get('-n', 'kube-system', 'daemonset/calico-node')))
            .CALICO_IPV4POOL_CIDR;
        };
        expect(await variableAfter({})).toBe('192.168.0.0/16');
        expect(await variableAfter({ calicoNode: { env: { CALICO_IPV4POOL_CIDR: '' } } })).toBeUndefined();
      }),
  );
});

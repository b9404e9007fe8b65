import { join } from 'path';
import {
  certificateAuthority,
  createTlsSecret,
  forbiddenLines,
  importCalico,
  talkingPods,
} from './support/calico-install';
import { awaitTraffic, plaintextIn, underlayDuring, Workload } from './support/flannel';
import { addMesh, installMeshImages, labApp, LabApp } from './support/mesh';
import { Calico, CalicoDatastore, Canal } from '../../src';
import { describeWithUpstreamImages, eventually, Lab, useLab } from '../lab';

/** An etcd for Calico alone, on the client host, that insists on a client certificate. */
async function startEtcd(lab: Lab): Promise<CalicoDatastore> {
  const { issue } = await certificateAuthority(lab, 'etcd');
  const server = await issue('server', `subjectAltName=IP:${lab.ip('client')}`);
  const url = `https://${lab.ip('client')}:2379`;
  lab.spawn('client', [
    'etcd',
    `--data-dir=${join(lab.dir, 'calico-etcd')}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    '--client-cert-auth',
    `--trusted-ca-file=${server.ca}`,
    `--cert-file=${server.cert}`,
    `--key-file=${server.key}`,
  ]);
  await createTlsSecret(lab, 'etcd', await issue('calico'));
  return CalicoDatastore.etcd({
    endpoints: [url],
    secretName: 'etcd',
    caKey: 'ca.crt',
    certificateKey: 'tls.crt',
    privateKeyKey: 'tls.key',
  });
}

function testInstall(
  title: string,
  mtu: number,
  encrypted: boolean,
  build: (lab: Lab, app: LabApp) => Promise<unknown>,
): void {
  describeWithUpstreamImages(title, () => {
    const lab = useLab();
    let pods: Workload[];

    test(`pods on different nodes talk at an MTU of ${mtu}, ${encrypted ? 'encrypted' : 'in clear'}`, async () => {
      await importCalico(lab, 'flannel');
      const app = labApp(lab, { mtu: 1500 });
      await build(lab, app);
      // With etcd, only calicoctl could switch the migrator off, and these tests need nothing that it holds up.
      app.network.acknowledge('calico-policy-migrator-waits', app.chart);
      await app.apply();
      pods = await talkingPods(lab);
      const packets = await underlayDuring(lab, pods[0], [pods[1].ip], async () =>
        expect(await pods[0].reaches(pods[1].ip, mtu)).toBe(true),
      );
      expect([await pods[0].mtu(), await pods[0].fragments(), plaintextIn(packets) === 0]).toEqual([mtu, 0, encrypted]);
    });

    if (encrypted) {
      test('as after a reboot, no pod starts on a node until flanneld has run there', async () => {
        await lab.exec('node1', 'mv /run/flannel/subnet.env /run/kept');
        const {
          spec: {
            containers: [{ name, image, args }],
          },
        } = await lab.get('pod/workload-node1');
        await lab.apply([
          {
            apiVersion: 'v1',
            kind: 'Pod',
            metadata: { name: 'early' },
            spec: { nodeName: 'node1', containers: [{ name, image, args }] },
          },
        ]);
        await eventually(async () =>
          expect(await lab.kubectl(['get', 'events', '--field-selector=involvedObject.name=early'])).toContain(
            'subnet.env',
          ),
        );
        await lab.exec('node1', 'mv /run/kept /run/flannel/subnet.env');
        await lab.kubectl(['wait', '--for=condition=Ready', '--timeout=90s', 'pod/early']);
      });
    }

    test('a NetworkPolicy is enforced, and nothing was forbidden', async () => {
      await lab.apply([
        {
          apiVersion: 'networking.k8s.io/v1',
          kind: 'NetworkPolicy',
          metadata: { name: 'deny' },
          spec: { podSelector: {} },
        },
      ]);
      await eventually(async () => !(await pods[0].reaches(pods[1].ip)));
      await lab.kubectl(['delete', 'networkpolicy.networking.k8s.io/deny']);
      await awaitTraffic(pods);
      expect(await forbiddenLines(lab)).toEqual([]);
    });
  });
}

testInstall('the real Canal', 1450, false, async (_, { chart, network }) => new Canal(chart, 'canal', { network }));

testInstall('the real Canal on a mesh', 1370, true, async (lab, app) => {
  await installMeshImages(lab);
  new Canal(app.chart, 'canal', { network: app.network, mesh: addMesh(app) });
});

testInstall(
  'the real Canal on etcd',
  1450,
  false,
  async (lab, { chart, network }) =>
    new Canal(chart, 'canal', { network, iface: 'eth0', ifaceMtu: 1500, datastore: await startEtcd(lab) }),
);

testInstall(
  'the real Calico on etcd',
  1450,
  false,
  async (lab, { chart, network }) => new Calico(chart, 'calico', { network, datastore: await startEtcd(lab) }),
);

import { join } from 'path';
import { importCalico, talkingPods } from './support/calico-install';
import { imageOf, labApp } from './support/mesh';
import { Calico, CniBinary, CniPlugin } from '../../src';
import { describeWithUpstreamImages, Lab, useLab } from '../lab';

const STAND_INS = join(__dirname, 'support/stand-ins');
const ISTIO_IMAGE = 'lab.invalid/istio-cni:1';

function testIstioOnWorkersOnly(installImages: (lab: Lab) => Promise<void>): Lab {
  const lab = useLab({ labels: { node1: { 'node-role.kubernetes.io/control-plane': '' } } });

  beforeAll(async () => {
    await installImages(lab);
    await lab.standInImage(ISTIO_IMAGE, [`${STAND_INS}/chained-cni=/plugins/istio-cni`]);
    const { chart, network, apply } = labApp(lab);
    new Calico(chart, 'calico', {
      network,
      cniPlugins: [CniPlugin.istio({ binary: CniBinary.fromImage(ISTIO_IMAGE, '/plugins/istio-cni') })],
    });
    await apply();
  });

  test('each node gets one calico-node pod', async () => {
    const pods = await lab.readyPods('kube-system', 'k8s-app in (calico-node, calico-node-control-plane)', 2);
    expect(pods.map(({ spec, metadata }) => [spec.nodeName, metadata.labels['k8s-app']]).sort()).toEqual([
      ['node1', 'calico-node-control-plane'],
      ['node2', 'calico-node'],
    ]);
  });

  test("only the worker's CNI file lists istio-cni, and only the worker has its binary", async () => {
    const found = await Promise.all(
      lab.nodes.map(async (node) => {
        const { plugins } = JSON.parse(await lab.exec(node, 'cat /etc/cni/net.d/10-calico.conflist'));
        return [
          plugins[0].nodename,
          plugins.map(({ type }: any) => type),
          await lab.exec(node, "find /opt/cni/bin -name 'istio*' -executable"),
        ];
      }),
    );
    expect(found).toEqual([
      ['node1', ['calico', 'portmap'], ''],
      ['node2', ['calico', 'portmap', 'istio-cni'], '/opt/cni/bin/istio-cni'],
    ]);
  });
  return lab;
}

describe('a plugin kept off control planes, with stand-ins for Calico', () => {
  testIstioOnWorkersOnly(async (lab) => {
    await lab.standInImage(imageOf('calicoCni'), [`${STAND_INS}/calico-install=/opt/cni/bin/install`]);
    await lab.standInImage(imageOf('calicoNode'), [`${STAND_INS}/calico-node`]);
  });
});

describeWithUpstreamImages('a plugin kept off control planes, with the real Calico', () => {
  const lab = testIstioOnWorkersOnly(importCalico);

  test('pods start on both nodes, and the plugin runs on the worker alone', async () => {
    await talkingPods(lab);
    expect(await lab.exec('node2', 'cat /run/chained-cni.log')).toContain('ADD');
    expect((await lab.tryExec('node1', 'test -e /run/chained-cni.log')).ok).toBe(false);
  });
});

import { readFileSync } from 'fs';
import { join } from 'path';
import { awaitRollout, forbiddenLines, importCalico, talkingPods } from './support/calico-install';
import { labApp } from './support/mesh';
import { Calico, CalicoCrds, Encapsulation } from '../../src';
import { describeWithUpstreamImages, useLab } from '../lab';

const MANIFESTS = process.env.CALICO_MANIFESTS!;

(MANIFESTS ? describeWithUpstreamImages : describe.skip)("taking over upstream's running calico-vxlan.yaml", () => {
  const lab = useLab();

  test('replaces every calico-node, and loses no packet between pods', async () => {
    await importCalico(lab);
    await lab.apply(readFileSync(join(MANIFESTS, 'calico-vxlan.yaml'), 'utf8'));
    const [from, to] = await talkingPods(lab);
    const nodePods = async () =>
      (await lab.readyPods('kube-system', 'k8s-app=calico-node', 2)).map(({ metadata }) => metadata.name);
    const before = await nodePods();
    const ping = lab.spawn(from.node, from.inside('busybox', 'ping', '-c3000', '-i0.2', to.ip));

    const { chart, network, apply } = labApp(lab, { podCidrs: ['192.168.0.0/16'] });
    new Calico(chart, 'calico', {
      network,
      encapsulation: Encapsulation.VXLAN_CROSS_SUBNET,
      crds: CalicoCrds.external(),
    });
    await apply();
    await awaitRollout(lab);
    expect((await nodePods()).filter((name) => before.includes(name))).toEqual([]);

    const { stdout } = await ping.stop('SIGINT');
    const [sent, received] = /(\d+) packets transmitted, (\d+) packets received/.exec(stdout)!.slice(1).map(Number);
    expect(sent).toBeGreaterThan(20);
    // The last may still have been on its way.
    expect(sent - received).toBeLessThanOrEqual(Number(!stdout.includes(`seq=${sent - 1} `)));
    expect(await forbiddenLines(lab)).toEqual([]);
  }, 600_000);
});

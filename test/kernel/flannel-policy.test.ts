// The real kube-network-policies, which needs the kernel's nft_queue.
import { setTimeout as sleep } from 'timers/promises';
import { PATIENTLY } from './support/guard';
import { Flannel } from '../../src';
import { installFlannelImages, Workload } from '../cluster/support/flannel';
import { imageOf, labApp, podOn } from '../cluster/support/mesh';
import { describeWithUpstreamImages, eventually, useLab } from '../lab';

jest.setTimeout(900_000);

const DENY_EGRESS = {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata: { name: 'deny-egress', namespace: 'default' },
  spec: { podSelector: {}, policyTypes: ['Egress'] },
};

describeWithUpstreamImages("Flannel's networkPolicy", () => {
  const lab = useLab({ ownKernel: true, nodes: 1 });
  let pod: Workload;

  const getsOut = (): Promise<boolean> => pod.reaches(lab.ip('client'));
  const table = async (name: string): Promise<string> =>
    (await lab.tryExec('node1', `nft list table inet ${name}`)).stdout;
  const eventuallyHolds = (check: () => Promise<boolean>): Promise<unknown> => eventually(check, PATIENTLY);

  /** Stops Flannel's pod, as a rollout does, and returns what starts the next one. */
  async function stopFlannel(): Promise<() => Promise<unknown>> {
    const { metadata } = await podOn(lab, 'node1', 'kube-flannel', 'app=flannel');
    const runOn = (value: string): Promise<string> =>
      lab.kubectl(['label', '--overwrite', 'node', 'node1', `runs-flannel=${value}`]);
    await runOn('no');
    await eventuallyHolds(async () => !(await lab.tryKubectl(['get', 'pod', '-n', 'kube-flannel', metadata.name])).ok);
    expect(await table('kube-network-policies')).toBe('');
    return () => runOn('yes').then(() => eventuallyHolds(async () => (await table('kube-network-policies')) !== ''));
  }

  beforeAll(async () => {
    await installFlannelImages(lab, 'real');
    await lab.importUpstreamImages([imageOf('kubeNetworkPolicies')]);
    await lab.kubectl(['label', 'node', 'node1', 'runs-flannel=yes']);
    const { chart, network, apply } = labApp(lab);
    new Flannel(chart, 'flannel', {
      network,
      networkPolicy: true,
      nftables: true,
      nodeSelector: { 'runs-flannel': 'yes' },
    });
    await apply();
    await lab.readyPods('kube-flannel', 'app=flannel', 1, PATIENTLY);
    [pod] = await Workload.onEachNode(lab);
    await eventuallyHolds(getsOut);
  });

  test('a pod with no policy does not depend on the controller', async () => {
    const start = await stopFlannel();
    expect(await getsOut()).toBe(true);
    await start();
  });

  test("a selected pod is checked even while the controller's own rules lack its address", async () => {
    await lab.apply([DENY_EGRESS]);
    await eventuallyHolds(async () => (await table('netfabric-policy')).includes(`{ ${pod.ip} }`));
    await sleep(3000);
    await lab.exec('node1', 'nft flush set inet kube-network-policies podips-v4');
    await eventuallyHolds(async () => !(await table('netfabric-policy')).includes(`{ ${pod.ip} }`));
    expect(await getsOut()).toBe(false);
  });

  test('a selected pod stays closed in a rollout, and is open without the guard', async () => {
    await lab.kubectl(['annotate', 'networkpolicy', 'deny-egress', 'touched=yes']);
    await eventuallyHolds(async () => (await table('netfabric-policy')).includes(`{ ${pod.ip} }`));
    await stopFlannel();
    expect(await getsOut()).toBe(false);
    await lab.exec('node1', 'nft delete table inet netfabric-policy');
    expect(await getsOut()).toBe(true);
  });
});

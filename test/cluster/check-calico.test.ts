import {
  agentOn,
  awaitAgents,
  awaitJob,
  CHECK_NAMESPACE,
  installCheckImage,
  processOf,
  runCheck,
} from './support/check';
import { imageOf, labApp } from './support/mesh';
import { Calico, CalicoDefaultDeny, HostFirewall, NetworkCheck } from '../../src';
import { failuresOf, statusesOf } from '../check/verdicts';
import { describeWithUpstreamImages, eventually, LAB_NETWORK, useLab } from '../lab';

describeWithUpstreamImages(
  'NetworkCheck on the real Calico, under a default-deny and a locked-down host firewall',
  () => {
    const lab = useLab({ nodes: 3 });

    /** Applies the app, and returns the name of its Job. */
    async function apply(wireguardEnabled: boolean, timeoutSeconds?: number): Promise<string> {
      const app = labApp(lab, { mtu: 1500, apiServer: `${LAB_NETWORK.apiServerHost}:${LAB_NETWORK.apiServerPort}` });
      const { chart, network } = app;
      const calico = new Calico(chart, 'calico', { network, wireguardEnabled, allowUnencryptedFallback: true });
      const check = new NetworkCheck(chart, 'check', { network, timeoutSeconds });
      new CalicoDefaultDeny(chart, 'deny', { calico, namespaces: [CHECK_NAMESPACE] });
      new HostFirewall(chart, 'hosts', { calico, lockdown: { apiServerCidrs: [LAB_NETWORK.nodeCidr], denySsh: true } });
      await app.apply();
      await lab.kubectl(['-n', 'kube-system', 'rollout', 'status', '--timeout=200s', 'daemonset/calico-node'], {
        timeoutMs: 220_000,
      });
      await awaitAgents(lab);
      return check.jobName;
    }

    beforeAll(async () => {
      await lab.importUpstreamImages([imageOf('calicoNode'), imageOf('calicoCni'), imageOf('calicoKubeControllers')]);
      await installCheckImage(lab);
    });

    test('the Job that was applied with the network passes', async () => {
      const job = await apply(false);
      expect((await awaitJob(lab, job, 120_000)).complete).toBe(true);
    });

    test('it passes again once both are seen to drop other traffic', async () => {
      const fromPod = ['nsenter', '-n', '-t', await processOf(lab, await agentOn(lab, 'node1', 'pod'))];
      const TIMED_OUT = 28;
      // With no filter in the way, this closed port would refuse at once.
      const knock = async (inside: string[], address: string) =>
        (await lab.tryExec('node1', [...inside, 'curl', '-m2', `${address}:9780`])).status;
      await eventually(async () =>
        expect([await knock([], lab.ip('node2')), await knock(fromPod, lab.ip('client'))]).toEqual([
          TIMED_OUT,
          TIMED_OUT,
        ]),
      );

      const { verdict } = await runCheck(lab);
      expect(failuresOf(verdict)).toEqual([]);
      expect(Object.entries(statusesOf(verdict)).filter(([, status]) => status !== 'passed')).toEqual([
        ['wireguard-key', 'skipped'],
        ['tunnel', 'skipped'],
      ]);
    });

    test('with wireguardEnabled, it names every node as lacking a key, unless the kernel has WireGuard', async () => {
      const supported = (await lab.tryExec('client', 'ip link add probe type wireguard && ip link delete probe')).ok;
      await apply(true, 0);
      // WireGuard lowers the MTU, and an agent may have restarted before its node's calico-node did.
      for (const verb of ['restart', 'status']) {
        await lab.kubectl(['-n', CHECK_NAMESPACE, 'rollout', verb, 'ds/check-pod']);
      }
      await eventually(async () => {
        const failures = failuresOf((await runCheck(lab)).verdict);
        expect(failures).toEqual(supported ? [] : lab.nodes.map((node) => `wireguard-key ${node}`));
      });
    });
  },
);

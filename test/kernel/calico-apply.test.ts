// `apply` against the real calico-node: a takeover of upstream's running manifest, and a policy that leaves the app.
import { readFileSync } from 'fs';
import { join } from 'path';
import { App, JsonPatch } from 'cdk8s';
import { awaitCalicoNode, lightenCalico, lighterProbes } from './support/calico';
import { PATIENTLY } from './support/guard';
import { Stream } from './support/stream';
import { Calico, CalicoCrds, CalicoNetworkPolicy, CalicoRule, Encapsulation, Port } from '../../src';
import { parseManifests } from '../../src/analysis/manifest-reader';
import { importCalico } from '../cluster/support/calico-install';
import { awaitTraffic, Workload } from '../cluster/support/flannel';
import { labApp } from '../cluster/support/mesh';
import { describeWithUpstreamImages, eventually, outputOf, useLab } from '../lab';

jest.setTimeout(1_800_000);

const MANIFESTS = process.env.CALICO_MANIFESTS!;
const POD_CIDR = '192.168.0.0/16';
const PORT = 8080;

/** Upstream's objects, with the same relief for emulated nodes that the app gets. */
function upstreamObjects(): object[] {
  const file = join(MANIFESTS, 'calico-vxlan.yaml');
  const objects = parseManifests(readFileSync(file, 'utf8'), file).map(({ object }) => structuredClone(object) as any);
  objects.find(({ kind }) => kind === 'Deployment').spec.replicas = 0;
  const daemonSet = objects.find(({ kind }) => kind === 'DaemonSet');
  return [...objects.filter((object) => object !== daemonSet), JsonPatch.apply(daemonSet, ...lighterProbes())];
}

(MANIFESTS ? describeWithUpstreamImages : describe.skip)("apply over upstream's running calico-vxlan.yaml", () => {
  const lab = useLab({ ownKernel: true });
  let pods: Workload[];

  function apply(encapsulation: Encapsulation, policies: Record<string, CalicoRule> = {}) {
    const { chart, network } = labApp(lab, { podCidrs: [POD_CIDR], strict: false });
    const calico = new Calico(chart, 'calico', { network, encapsulation, crds: CalicoCrds.external() });
    lightenCalico(calico);
    for (const [name, rule] of Object.entries(policies)) {
      new CalicoNetworkPolicy(chart, name, { calico, namespace: 'default', selector: 'all()', ingress: [rule] });
    }
    const app = App.of(chart);
    app.synth();
    return lab.netfabric(['apply', app.outdir, '--name=network', '--yes'], { timeoutMs: 1_200_000 });
  }

  test('refuses another tunnel, and then replaces every calico-node and loses no packet', async () => {
    await importCalico(lab);
    await lab.apply(upstreamObjects());
    await awaitCalicoNode(lab);
    pods = await eventually(() => Workload.onEachNode(lab), PATIENTLY);
    await awaitTraffic(pods, PATIENTLY.timeoutMs);
    const nodePods = async () =>
      (await lab.readyPods('kube-system', 'k8s-app=calico-node', 2)).map(({ metadata }) => metadata.name);
    const before = await nodePods();

    const stream = new Stream(lab, pods[0], pods[1].ip);
    const { sent, lost } = await stream.lossDuring(async () => {
      expect(await apply(Encapsulation.IPIP)).toMatchObject({
        status: 3,
        stdout: expect.stringContaining('[pool-encapsulation]'),
      });
      const output = outputOf(['apply'], await apply(Encapsulation.VXLAN_CROSS_SUBNET));
      expect(output).toContain('calico-node: 2 of 2 pods updated, 2 available');
    });
    await stream.stop();
    expect((await nodePods()).filter((name) => before.includes(name))).toEqual([]);
    expect(sent).toBeGreaterThan(20);
    expect(lost).toBe(0);
  });

  test('closes the connection of an allow policy that leaves the app', async () => {
    const [client, server] = pods;
    lab.spawn(server.node, server.inside('busybox', 'httpd', '-f', `-p${PORT}`, '-h/etc'));
    const connects = async () =>
      (await lab.tryExec(client.node, client.inside('curl', '-fsm10', `${server.ip}:${PORT}/hosts`))).ok;
    const ping = CalicoRule.allow({ protocol: 'ICMP' });
    const web = CalicoRule.allow({ ports: [Port.tcp(PORT)] });
    const applyPolicies = async (policies: Record<string, CalicoRule>) =>
      outputOf(['apply'], await apply(Encapsulation.VXLAN_CROSS_SUBNET, policies));

    // Closed first, so that what opens the port is known to be the policy.
    await eventually(connects, PATIENTLY);
    await applyPolicies({ ping });
    await eventually(async () => !(await connects()), PATIENTLY);
    await applyPolicies({ ping, web });
    await eventually(connects, PATIENTLY);

    expect(await applyPolicies({ ping })).toMatch(/^closes +default\/\S+ +default\/\S+ +TCP 8080$/m);
    await eventually(async () => !(await connects()), PATIENTLY);
    await awaitTraffic(pods, PATIENTLY.timeoutMs);
  });
});

// The real calico-node of a line that takes a policy's tier from its name, its upgrade, and a firewall under Canal.
import { Chart } from 'cdk8s';
import { installCalico } from './support/calico';
import { PATIENTLY } from './support/guard';
import {
  CalicoDefaultDeny,
  CalicoGlobalNetworkPolicy,
  CalicoNetworkPolicy,
  CalicoNetworkSet,
  CalicoRule,
  CalicoTier,
  CalicoTierAction,
  Canal,
  HostFirewall,
  ICalico,
  Port,
} from '../../src';
import { RELEASES } from '../../src/calico/releases';
import { importCalico } from '../cluster/support/calico-install';
import { awaitTraffic, Workload } from '../cluster/support/flannel';
import { labApp } from '../cluster/support/mesh';
import { describeWithUpstreamImages, eventually, Host, Lab, useLab } from '../lab';

jest.setTimeout(1_800_000);

const [OLD_LINE, NEXT_LINE] = ['3.31', '3.32'];
const [OPEN_PORT, BLOCKED_PORT] = [8080, 8081];
const TYPHA_PORT = 5473;

const httpd = (port: number): string[] => ['busybox', 'httpd', '-f', `-p${port}`, '-h/etc'];
const curl = (address: string, port: number): string[] => ['curl', '-fsm10', `${address}:${port}/hosts`];
const succeeds = async (lab: Lab, host: Host, command: string[]) => (await lab.tryExec(host, command)).ok;

function imagesOf(line: string): string[] {
  const { registry, pinnedTag } = RELEASES.find((release) => release.line === line)!;
  return ['node', 'cni'].map((name) => `${registry}/calico/${name}:${pinnedTag}`);
}

/** `default` allows all traffic among the workloads and no other. A tier before it denies one port. */
function addPolicies(chart: Chart, calico: ICalico): void {
  const selector = "app == 'workload'";
  new HostFirewall(chart, 'hosts', { calico });
  new CalicoDefaultDeny(chart, 'deny', { calico, namespaces: ['default'] });
  new CalicoNetworkPolicy(chart, 'among-workloads', {
    calico,
    namespace: 'default',
    selector,
    // In one tier with the Deny, this would come first.
    order: 1,
    ingress: [CalicoRule.allow({ source: { selector } })],
    egress: [CalicoRule.allow({ destination: { selector } })],
  });
  const tier = new CalicoTier(chart, 'security', { calico, order: 200, defaultAction: CalicoTierAction.PASS });
  new CalicoGlobalNetworkPolicy(chart, 'block', {
    calico,
    tier,
    selector,
    order: 2,
    ingress: [CalicoRule.deny({ ports: [Port.tcp(BLOCKED_PORT)] })],
  });
}

describeWithUpstreamImages(`the real Calico ${OLD_LINE}`, () => {
  const lab = useLab({ ownKernel: true });
  let pods: Workload[];

  const install = (version: string, addOns?: typeof addPolicies) =>
    installCalico(lab, { version, tierPrefixedNames: true }, {}, addOns);

  const traffic = async () => ({
    openPort: await succeeds(lab, pods[0].node, pods[0].inside(...curl(pods[1].ip, OPEN_PORT))),
    blockedPort: await succeeds(lab, pods[0].node, pods[0].inside(...curl(pods[1].ip, BLOCKED_PORT))),
    outside: await succeeds(lab, pods[0].node, pods[0].inside(...curl(lab.ip('client'), OPEN_PORT))),
  });
  const awaitTrafficOf = (expected: object) =>
    eventually(async () => expect(await traffic()).toEqual(expected), PATIENTLY);
  const ENFORCED = { openPort: true, blockedPort: false, outside: false };

  test('connects the pods, which with no policy reach everything', async () => {
    await lab.importUpstreamImages([OLD_LINE, NEXT_LINE].flatMap(imagesOf));
    await install(OLD_LINE);
    pods = await eventually(() => Workload.onEachNode(lab), PATIENTLY);
    await awaitTraffic(pods, PATIENTLY.timeoutMs);
    for (const port of [OPEN_PORT, BLOCKED_PORT]) lab.spawn(pods[1].node, pods[1].inside(...httpd(port)));
    lab.spawn('client', httpd(OPEN_PORT));
    await awaitTrafficOf({ openPort: true, blockedPort: true, outside: true });
  });

  test('lets a Deny in a tier win over an Allow, and keeps an egress default-deny beside HostFirewall', async () => {
    await install(OLD_LINE, addPolicies);
    await awaitTrafficOf(ENFORCED);
  });

  test(`keeps the pods talking and the policies enforced when version becomes ${NEXT_LINE}`, async () => {
    const policyIds = async () =>
      (
        await lab.get('globalnetworkpolicies.crd.projectcalico.org,networkpolicies.crd.projectcalico.org', '-A')
      ).items.map(({ metadata }: any) => metadata.uid);
    const before = await policyIds();
    let isRolledOut = false;
    const upgrade = install(NEXT_LINE, addPolicies).finally(() => (isRolledOut = true));
    const samples = [];
    for (let round = 0; round < 60 && !isRolledOut; round++) samples.push(await traffic());
    await upgrade;

    expect(samples.filter(({ blockedPort, outside }) => blockedPort || outside)).toEqual([]);
    expect(samples.filter(({ openPort }) => !openPort)).toEqual([]);
    await awaitTrafficOf(ENFORCED);
    expect(await policyIds()).toEqual(before);
  });
});

describeWithUpstreamImages('HostFirewall on the real Canal', () => {
  const lab = useLab({ ownKernel: true });

  test("gets its host endpoints, and keeps strangers from Typha's port", async () => {
    await importCalico(lab, 'flannel');
    // This range has the nodes, and leaves the client a stranger.
    const app = labApp(lab, { mtu: 1500, nodeCidrs: ['172.30.0.8/29'] });
    const calico = new Canal(app.chart, 'canal', { network: app.network });
    new HostFirewall(app.chart, 'hosts', { calico });
    // It covers the nodes' flannel.1, which must not pass for pods because of that.
    new CalicoNetworkSet(app.chart, 'private', { calico, namespace: 'default', nets: ['10.0.0.0/8'] });
    for (const port of [OPEN_PORT, TYPHA_PORT]) lab.spawn('node2', httpd(port));
    const reaches = (from: Host, port: number) => succeeds(lab, from, curl(lab.ip('node2'), port));
    await eventually(() => reaches('client', TYPHA_PORT), PATIENTLY);

    await app.apply();
    const slowly = { ...PATIENTLY, timeoutMs: 900_000 };
    await eventually(async () => (await lab.get('hostendpoints.crd.projectcalico.org')).items.length === 2, slowly);
    await eventually(async () => !(await reaches('client', TYPHA_PORT)), slowly);
    expect([await reaches('node1', TYPHA_PORT), await reaches('client', OPEN_PORT)]).toEqual([true, true]);
  });

  test("keeps pods from that port at a node's flannel.1 too, and not at another pod", async () => {
    const [near, far] = await eventually(() => Workload.onEachNode(lab), PATIENTLY);
    await awaitTraffic([near, far], PATIENTLY.timeoutMs);
    lab.spawn('node2', far.inside(...httpd(TYPHA_PORT)));
    const calls = (pod: Workload, address: string, port: number) =>
      succeeds(lab, pod.node, pod.inside(...curl(address, port)));
    await eventually(() => calls(near, far.ip, TYPHA_PORT), PATIENTLY);

    const flannelAddress = far.ip.replace(/\d+$/, '0');
    for (const pod of [near, far]) {
      expect(await calls(pod, flannelAddress, OPEN_PORT)).toBe(true);
      expect(await calls(pod, flannelAddress, TYPHA_PORT)).toBe(false);
    }
  });
});

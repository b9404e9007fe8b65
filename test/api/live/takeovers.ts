import { readdirSync } from 'fs';
import { block, installKops, installKubespray, installUpstream, write } from './installers';
import { AddOns, calicoApp, commandsOn, runPod, versionsOf } from './support';
import { testGatewayChangesOn } from './vpn';
import {
  CalicoBgpPeer,
  CalicoCrds,
  CalicoIpPool,
  CalicoNetworkPolicy,
  CalicoProps,
  CalicoRule,
  CniPlugin,
  Encapsulation,
  NetworkCheck,
  Port,
} from '../../../src';
import { eventually, KubernetesVersion, useApiServer } from '../../lab';
import { containerOf, envOf } from '../../support/cluster';
import { commandsUnder } from '../../support/doc-commands';
import { manifest } from '../../support/manifests';

const CALICO_KINDS = [
  'ippools',
  'ipamblocks',
  'felixconfigurations',
  'bgpconfigurations',
  'bgppeers',
  'networkpolicies',
];
const KINDS = [
  'daemonsets',
  'deployments',
  'configmaps',
  ...CALICO_KINDS.map((kind) => `${kind}.crd.projectcalico.org`),
].join(',');
const IPIP = { encapsulation: Encapsulation.IPIP };

/** What goes wrong with a plain `kubectl apply` on a cluster that is in use. Each version has a file of its own. */
export function testTakeoversOn(version: KubernetesVersion): void {
  const server = useApiServer(version);
  const { plan, apply, tryApply } = commandsOn(server);
  const daemonSet = () => server.get('--namespace=kube-system', 'daemonset/calico-node');
  const felix = async () => (await server.get('felixconfiguration/default')).spec;
  const emptyCluster = () => server.kubectl(['delete', KINDS, '--all', '--all-namespaces']);

  beforeAll(async () => {
    await server.apply([manifest('v1', 'ServiceAccount', 'default/default')]);
    await Promise.all([runPod(server, 'api', '10.244.0.1'), runPod(server, 'db', '10.244.0.2')]);
  });

  describe('a running gateway', () => testGatewayChangesOn(server));

  test('what leaves the app is listed with the connection that it closes, and removed', async () => {
    const deny: AddOns = ({ chart, calico }) =>
      new CalicoNetworkPolicy(chart, 'closed', {
        calico,
        namespace: 'default',
        selector: "app == 'db'",
        ingress: [CalicoRule.deny()],
      });
    const plugin = CniPlugin.portmap({ onControlPlanes: false });
    const full = calicoApp({ crds: CalicoCrds.builtIn(), bgp: {}, cniPlugins: [plugin] }, (parts) => {
      const { chart, network, calico } = parts;
      const ingress = [CalicoRule.allow({ source: { selector: "app == 'api'" }, ports: [Port.tcp(5432)] })];
      deny(parts);
      new CalicoNetworkPolicy(chart, 'allow', {
        calico,
        namespace: 'default',
        selector: "app == 'db'",
        order: 1,
        ingress,
      });
      new CalicoBgpPeer(chart, 'router', { calico, peerIp: '192.0.2.1', asNumber: 64513 });
      new NetworkCheck(chart, 'check', { network });
    });
    await apply(full);

    const reduced = calicoApp({ bgp: {} }, deny);
    const { status, actions, connections, warnings } = await plan(reduced);
    expect(status).toBe(1);
    expect(actions).toEqual(
      expect.arrayContaining([
        'remove NetworkPolicy allow',
        'remove BGPPeer router',
        'remove DaemonSet calico-node-control-plane',
        'remove DaemonSet check-pod',
        'remove CronJob check',
        expect.stringMatching(/^remove Job check-/),
      ]),
    );
    expect(actions.join()).not.toMatch(/Namespace|CustomResourceDefinition/);
    expect(warnings).toContain('object-kept: Namespace netfabric-check has left the app, and stays');
    expect(connections).toContainEqual(
      expect.objectContaining({ change: 'closes', from: 'default/api', to: 'default/db', ports: ['TCP 5432'] }),
    );

    await apply(reduced);
    const left = await server.kubectl([
      'get',
      '-A',
      '-oname',
      'daemonsets,jobs,cronjobs,bgppeers,networkpolicies.crd.projectcalico.org',
    ]);
    expect(left.split('\n')).toEqual(['daemonset.apps/calico-node', 'networkpolicy.crd.projectcalico.org/closed']);
    await server.kubectl(['get', 'namespace/netfabric-check', 'crd/ipamblocks.crd.projectcalico.org']);
  });

  test('a pool is removed only once it has no allocation', async () => {
    const withPool = calicoApp({ defaultPools: false }, ({ chart, calico }) => {
      new CalicoIpPool(chart, 'new', { calico, cidr: '10.244.0.0/17' });
      new CalicoIpPool(chart, 'old', { calico, cidr: '10.244.128.0/17' });
    });
    const without = calicoApp(
      { defaultPools: false },
      ({ chart, calico }) => new CalicoIpPool(chart, 'new', { calico, cidr: '10.244.0.0/17' }),
    );
    await emptyCluster();
    await apply(withPool);
    await write(server, ['create'], [block('10.244.128.0/26')]);
    expect(await tryApply(without)).toMatchObject({
      status: 3,
      stdout: expect.stringMatching(
        /\[pool-in-use\]: IPPool old has left the app, and has 1 allocation; .*disabled: true/,
      ),
    });
    await server.kubectl(['delete', 'ipamblocks', '--all']);
    await apply(without);
    expect(await server.kubectl(['get', 'ippools', '-oname'])).toBe('ippool.crd.projectcalico.org/new');
  });

  test("a default Calico over upstream's manifest is refused, and the fix that it names works", async () => {
    await emptyCluster();
    await installUpstream(server);
    const before = await versionsOf(server, KINDS);
    const refused = await tryApply(calicoApp());
    expect(refused.status).toBe(3);
    expect(refused.stdout).toMatch(
      /\[pool-encapsulation\].* from IPIP to VXLAN.*; set encapsulation: Encapsulation.IPIP\./,
    );
    expect(await versionsOf(server, KINDS)).toBe(before);

    const { uid } = (await daemonSet()).metadata;
    const app = calicoApp({
      ...IPIP,
      podMtu: 1440,
      calicoNode: {
        rollout: { maxUnavailablePercent: 10, minReadySeconds: 30 },
        preferredNodeAffinity: [{ key: 'fast', operator: 'Exists' }],
      },
      kubeControllers: {
        rollout: { minReadySeconds: 900 },
        nodeAffinity: [{ key: 'cores', operator: 'Gt', values: ['4'] }],
      },
    });
    expect(await apply(app)).toContain("the pods' MTU goes from detected to 1440, and running pods keep the old one");
    const { metadata, spec } = await daemonSet();
    // A second change of the template would restart every node twice.
    expect(metadata).toMatchObject({ uid, generation: 2 });
    expect(spec).toMatchObject({ minReadySeconds: 30, updateStrategy: { rollingUpdate: { maxUnavailable: '10%' } } });
    expect(spec.template.spec.initContainers.map(({ name }: any) => name)).toEqual(['install-cni', 'ebpf-bootstrap']);
    expect(await felix()).toMatchObject({ logPrefix: 'mine', usageReportingEnabled: false });
    expect(await plan(app)).toMatchObject({ status: 0, steps: [] });
  });

  test("kops' WireGuard variable does not end in silence, and does not survive against the app", async () => {
    await emptyCluster();
    await installKops(server);
    expect((await plan(calicoApp(IPIP))).refusals).toEqual([
      expect.stringMatching(/^setting-not-stated: Felix runs with wireguardEnabled: true/),
    ]);

    // As a cluster is after a plain apply has taken it over.
    await server.applyFolder(calicoApp({ ...IPIP, wireguardEnabled: true }));
    expect(envOf(containerOf(await daemonSet())).FELIX_WIREGUARDENABLED).toBe('true');

    const off = calicoApp({ ...IPIP, wireguardEnabled: false });
    const output = await apply(off);
    expect(output).toMatch(/\[setting-cleared\]: DaemonSet kube-system\/calico-node has FELIX_WIREGUARDENABLED=true/);
    expect(output).toMatch(/\[object-left-over\]: .*DaemonSet kube-system\/calico-wireguard-guard/);
    expect(output).toContain('[other-manager]: kops applies DaemonSet kube-system/calico-node');
    expect(envOf(containerOf(await daemonSet()))).not.toHaveProperty('FELIX_WIREGUARDENABLED');
    expect(await felix()).toMatchObject({ wireguardEnabled: false });

    // The takeover has left the field with two managers, and a plain server-side apply would keep it.
    await apply(calicoApp(IPIP));
    expect(await felix()).not.toHaveProperty('wireguardEnabled');
  });

  test("each of kubespray's differences is named in the plan, and the apply works", async () => {
    await emptyCluster();
    await installKubespray(server);
    expect((await plan(calicoApp(IPIP))).refusals).toEqual([
      expect.stringMatching(
        /^pool-range: .* set defaultPools: false, and add a CalicoIpPool with name: 'default-pool'/,
      ),
    ]);

    const props: Partial<CalicoProps> = { ...IPIP, defaultPools: false };
    const app = calicoApp(
      props,
      ({ chart, calico }) => new CalicoIpPool(chart, 'default-pool', { calico, cidr: '10.244.0.0/16' }),
    );
    const plain = await server.tryKubectl([
      'apply',
      '--server-side',
      '--force-conflicts',
      '--dry-run=server',
      '-f',
      app,
    ]);
    expect(plain.stderr).toContain('may not be specified when `value` is not empty');

    const output = await apply(app);
    for (const text of [
      'traffic from a pod to its own node goes from RETURN to ACCEPT',
      'the CNI plugin bandwidth leaves the chain',
      '[setting-cleared]: FelixConfiguration default has ipipEnabled: true, vxlanEnabled: false',
      '[setting-survives]: BGPPeer peer-to-rrs is not in the app',
      '[setting-survives]: BGPConfiguration default keeps asNumber: 64512, nodeToNodeMeshEnabled: false',
      '[setting-survives]: FelixConfiguration node.node1 is not in the app',
      '- spec.template.spec.containers[calico-node].env[FELIX_VXLANMTU].value: "1480"',
    ]) {
      expect(output).toContain(text);
    }
    expect(await felix()).not.toHaveProperty('vxlanEnabled');
    expect(envOf(containerOf(await daemonSet())).FELIX_VXLANMTU).toHaveProperty('configMapKeyRef');
    await server.get('bgppeer/peer-to-rrs');
    expect(await plan(app)).toMatchObject({ status: 0, steps: [] });
  });

  if (version === '1.25') {
    test('an app with delete protection is refused, since the server has no admission policies', async () => {
      const { refusals } = await plan(calicoApp({}, undefined, { kubernetesVersion: '1.34' }));
      expect(refusals).toContainEqual(
        "kubernetes-version: kubernetesVersion is 1.34, and the cluster runs 1.25; set it to '1.25'",
      );
    });
    return;
  }

  test('kubectl delete -f dist/ leaves the CRDs, the pools and the allocations, however often it is run', async () => {
    await emptyCluster();
    const app = calicoApp({ crds: CalicoCrds.builtIn() }, undefined, { kubernetesVersion: version });
    expect(readdirSync(app)).toHaveLength(2);
    await apply(app);
    await write(server, ['create'], [block('10.244.0.0/26')]);
    const tryDelete = (object: string) => server.tryKubectl(['delete', '--dry-run=server', object]);
    // The server loads a new admission policy in the background.
    await eventually(async () => !(await tryDelete('ippool/default-ipv4-ippool')).ok);

    for (let round = 0; round < 2; round++) {
      const { stderr } = await server.tryKubectl(['delete', '--ignore-not-found', '-f', app]);
      expect(stderr).toContain('annotate it with cdk8s-netfabric/allow-delete=true first');
    }
    await server.kubectl(['get', 'ippool/default-ipv4-ippool', 'ipamblock/10-244-0-0-26']);
    await server.kubectl([
      'get',
      'validatingadmissionpolicy,validatingadmissionpolicybinding',
      'calico-delete-protection',
    ]);

    await apply(app);
    await daemonSet();
    for (const object of ['ippool/default-ipv4-ippool', 'crd/bgppeers.crd.projectcalico.org']) {
      expect((await tryDelete(object)).ok).toBe(false);
      await server.kubectl(['annotate', object, 'cdk8s-netfabric/allow-delete=true']);
      expect((await tryDelete(object)).ok).toBe(true);
    }

    await server.applyFolder(app, commandsUnder('plan-and-apply.md', 'Removing the protection'));
    await eventually(async () => (await tryDelete('crd/ipamblocks.crd.projectcalico.org')).ok);
  });
}

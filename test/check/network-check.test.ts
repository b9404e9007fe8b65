import { spawnSync } from 'child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { JsonPatch } from 'cdk8s';
import { Construct } from 'constructs';
import { ClusterNetworkProps, NetworkCheck, NetworkCheckKind, NetworkCheckProps } from '../../src';
import { CHECKS } from '../../src/check/program/protocol';
import { containerOf, DUAL_STACK, envOf, testCluster } from '../support/cluster';

function withCheck(props: Partial<NetworkCheckProps> = {}, facts: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster(facts);
  const check = new NetworkCheck(cluster.chart, 'check', { network: cluster.network, ...props });
  const settingsOf = (kind: string, name?: string, variable = 'SETTINGS') =>
    JSON.parse(envOf(containerOf(cluster.find(kind, name)))[variable]);
  /** The context of a pod network that is made after the check. */
  const cni = cluster.network._contextOf(new Construct(cluster.chart, 'cni'));
  return { ...cluster, check, settingsOf, cni };
}

const mtuLayers = [
  { kind: 'link', overhead: 0, mtu: 1500 },
  { kind: 'pods', overhead: 50, mtu: 1450 },
] as const;
const vxlan = {
  name: 'Any',
  enforcesPolicy: false,
  blocksPerNode: 'one',
  datapath: { encapsulations: ['VXLAN'], mtuLayers },
} as const;
const daemonSet = (image: string) => ({
  apiVersion: 'apps/v1',
  kind: 'DaemonSet',
  metadata: { name: 'cni', namespace: 'kube-system' },
  spec: { image },
});

describe('the pods', () => {
  test('are non-root, with no capability, no host path and a read-only root', () => {
    const { all } = withCheck();
    const pods = [...all('DaemonSet'), ...all('Job'), all('CronJob')[0].spec.jobTemplate].map(
      ({ spec }) => spec.template.spec,
    );
    expect(pods.map((pod) => pod.hostNetwork ?? false)).toEqual([false, true, true, true]);
    for (const pod of pods) {
      expect(pod.securityContext).toMatchObject({ runAsNonRoot: true, runAsUser: 65534 });
      expect(pod.containers[0].securityContext).toEqual({
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ['ALL'] },
      });
      expect(pod.volumes).toEqual([{ name: 'program', configMap: { name: 'check' } }]);
    }
  });

  test('take their own images and options', () => {
    const { find, network } = withCheck(
      { nodeSelector: { pool: 'a' }, job: { nodeSelector: { pool: 'b' } } },
      { imageOverrides: { checkJob: { tag: '24-alpine' } } },
    );
    const pools = [find('DaemonSet', 'check-pod'), find('DaemonSet', 'check-host'), find('Job')].map(
      ({ spec }) => spec.template.spec.nodeSelector.pool,
    );
    expect(pools).toEqual(['a', 'a', 'b']);
    expect(containerOf(find('Job')).image).toBe('docker.io/library/node:24-alpine');
    expect(network.images).toEqual(['docker.io/library/node:22.23.2-alpine', 'docker.io/library/node:24-alpine']);
  });

  test("use the API server's own address on the host network, and its Service on the pod network", () => {
    const { find } = withCheck({}, { apiServer: 'https://192.168.0.10:6443' });
    const hosts = [find('DaemonSet', 'check-pod'), find('DaemonSet', 'check-host'), find('Job')].map(
      (each) => envOf(containerOf(each)).KUBERNETES_SERVICE_HOST,
    );
    expect(hosts).toEqual([undefined, '192.168.0.10', '192.168.0.10']);
  });

  test('get a privileged namespace of their own, and warn of nothing', () => {
    const { find, warningIds, check } = withCheck();
    expect(find('Namespace').metadata).toMatchObject({
      name: 'netfabric-check',
      labels: { 'pod-security.kubernetes.io/enforce': 'privileged' },
    });
    expect([check.namespace, check.name, warningIds()]).toEqual(['netfabric-check', 'check', []]);
  });
});

describe('the program in the ConfigMap', () => {
  test("is all of program/, and needs only Node's own modules", () => {
    const { data } = withCheck().find('ConfigMap');
    expect(Object.keys(data).sort()).toEqual(
      readdirSync(join(__dirname, '../../src/check/program'))
        .map((name) => name.replace(/ts$/, 'js'))
        .sort(),
    );
    const required = [
      ...Object.values(data)
        .join('\n')
        .matchAll(/require\("(.*?)"\)/g),
    ].map(([, name]) => name);
    expect(required).toContain('node:http');
    expect(required.filter((name) => !name.startsWith('node:') && !(`${name.slice(2)}.js` in data))).toEqual([]);
  });

  test("runs with the Job's command and variables, and exits non-zero outside a cluster", () => {
    const { find } = withCheck({ timeoutSeconds: 0 });
    const folder = mkdtempSync(join(tmpdir(), 'netfabric-program-'));
    for (const [name, text] of Object.entries<string>(find('ConfigMap').data)) writeFileSync(join(folder, name), text);
    const container = containerOf(find('Job'));
    const args = container.command
      .slice(1)
      .map((word: string) => word.replace(container.volumeMounts[0].mountPath, folder));
    const { status, stdout } = spawnSync(process.execPath, args, { env: envOf(container), encoding: 'utf8' });
    rmSync(folder, { recursive: true });
    expect(stdout).toMatch(/^FAILED: checks: 0 passed, 1 failed, 11 skipped/m);
    expect(status).toBe(1);
  });

  test('knows each check that can be skipped', () => {
    expect(['agents', ...Object.values(NetworkCheckKind)]).toEqual(CHECKS);
  });
});

describe('what to expect', () => {
  test('comes from constructs that are made later, and is the same for the agents and the Job', () => {
    const { cni, settingsOf, find } = withCheck({}, { ...DUAL_STACK, clusterDomain: 'corp.example' });
    const { revision } = settingsOf('Job');
    expect(find('ClusterRole', 'netfabric-check-agent').rules).toEqual([]);
    cni.claim('podNetworks', vxlan);
    cni.claim('encryption', {
      kind: 'nodeKeys',
      family: 6,
      name: 'WireGuard',
      failsClosed: true,
      hostTraffic: false,
      exceptNodes: [],
    });
    cni.claim('encryption', { kind: 'interface', family: 4, interfaceName: 'wg0', overlayDevice: 'flannel.1' });
    cni.claimListener({ protocol: 'UDP', port: 51820, purpose: 'mesh', from: ['nodes'] });
    cni.addObject(daemonSet('v1'));

    const settings = settingsOf('Job');
    expect(settings).toMatchObject({
      podMtu: 1450,
      families: [4, 6],
      clusterDomain: 'corp.example',
      keyFamilies: [6],
      tunnels: [{ family: 4, interfaceName: 'wg0', overlayDevice: 'flannel.1' }],
    });
    expect(settings.revision).not.toBe(revision);
    expect([settingsOf('DaemonSet', 'check-pod'), settingsOf('DaemonSet', 'check-host')]).toEqual([settings, settings]);
    expect(settingsOf('Job', undefined, 'JOB_SETTINGS')).toMatchObject({
      rollouts: [{ namespace: 'kube-system', name: 'cni' }],
      transports: ['UDP 51820'],
    });
    expect(find('ClusterRole', 'netfabric-check-agent').rules).toEqual([
      { apiGroups: [''], resources: ['nodes'], verbs: ['get'] },
    ]);
    expect(find('ClusterRole', 'netfabric-check-job').rules[1]).toMatchObject({
      resources: ['daemonsets'],
      resourceNames: ['cni'],
    });
  });

  test('has no MTU unless the app or podMtu gives one, and the two must agree', () => {
    expect(withCheck().settingsOf('Job').podMtu).toBeUndefined();
    const { cni, settingsOf, synth } = withCheck({ podMtu: 1400 });
    expect(settingsOf('Job').podMtu).toBe(1400);
    cni.claim('podNetworks', vxlan);
    expect(synth).toThrow('prod/check: podMtu 1400 is not the 1450 that prod/cni gives the pods; remove it');
  });

  test('a host port that is taken is refused', () => {
    expect(withCheck({ port: 10250 }).synth).toThrow(
      'host port TCP 10250 (NetworkCheck agent) is also taken by prod/cluster (kubelet); set port',
    );
  });
});

describe("the Job's name", () => {
  const nameAfter = (change: (made: ReturnType<typeof withCheck>) => unknown, props?: Partial<NetworkCheckProps>) => {
    const made = withCheck(props);
    change(made);
    expect(made.check.jobName).toBe(made.find('Job').metadata.name);
    return made.check.jobName;
  };

  test('stays for the same app, and changes with the Job, a patch to it, or any object of the network', () => {
    const plain = nameAfter(() => {});
    expect(plain).toMatch(/^check-[0-9a-f]{10}$/);
    expect(nameAfter(() => {})).toBe(plain);
    expect(
      new Set([
        plain,
        nameAfter(() => {}, { job: { labels: { team: 'net' } } }),
        nameAfter(({ check }) =>
          check.apiObject('Job').addJsonPatch(JsonPatch.add('/spec/template/spec/priorityClassName', 'high')),
        ),
        nameAfter(({ cni }) => cni.addObject(daemonSet('v1'))),
        nameAfter(({ cni }) => cni.addObject(daemonSet('v2'))),
      ]).size,
    ).toBe(5);
  });

  test('does not depend on the order of the constructs, with two checks in one network too', () => {
    const names = [
      ['a', 'b'],
      ['b', 'a'],
    ].map((ids) => {
      const { chart, network, all } = testCluster();
      for (const id of ids) new NetworkCheck(chart, id, { network, port: id === 'a' ? 9001 : 9002 });
      return all('Job')
        .map(({ metadata }) => metadata.name)
        .sort();
    });
    expect(names[1]).toEqual(names[0]);
  });
});

test('under GitOps, the Job comes after the network, and Flux leaves the program as it is', () => {
  const { find } = withCheck();
  expect(find('Job').metadata.annotations).toEqual({ 'argocd.argoproj.io/sync-wave': '1' });
  expect(find('ConfigMap').metadata.annotations).toEqual({ 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' });
});

describe('the CronJob', () => {
  test('holds the same Job, and is suspended without a schedule', () => {
    const { find } = withCheck();
    expect(find('CronJob').spec.suspend).toBe(true);
    expect(find('CronJob').spec.jobTemplate.spec).toEqual(find('Job').spec);
    expect(find('Job').spec.ttlSecondsAfterFinished).toBeUndefined();
  });

  test.each([
    [' */15  8-18 * JAN-jun mon,fri ', '*/15 8-18 * jan-jun mon,fri'],
    ['@hourly', '@hourly'],
  ])('runs on the schedule "%s"', (schedule, written) => {
    expect(withCheck({ schedule }).find('CronJob').spec).toMatchObject({ schedule: written, suspend: false });
  });
});

test.each<[object, string]>([
  [{ network: undefined }, 'network is required'],
  [{ name: '1st' }, 'name "1st" cannot be a Service\'s name; start it with a letter'],
  [{ name: 'n'.repeat(41) }, 'is too long; use at most 40 characters'],
  [{ port: 80 }, 'port 80 is not allowed; give a whole number from 1024 to 65535'],
  [{ maxPeers: 0 }, 'maxPeers 0 is not allowed'],
  [{ maxPeer: 3 }, 'did you mean maxPeers?'],
  [{ skipChecks: ['dsn'] }, 'skipChecks[0] "dsn" is unknown'],
  [{ schedule: '0 0 * * * *' }, 'is not a cron schedule'],
  [{ schedule: '0 24 * * *' }, 'has a bad hour, "24"; use numbers from 0 to 23'],
  [{ schedule: '0 8-24 * * *' }, 'has a bad hour, "8-24"'],
  [{ schedule: '*/0 * * * *' }, 'has a bad minute'],
  [{ schedule: '0 0 * * sunday' }, 'has a bad day of the week'],
  [{ job: { env: { SETTINGS: '{}' } } }, 'job.env.SETTINGS "{}" is set by the construct'],
])('%j is refused', (props, message) => {
  expect(() => withCheck(props)).toThrow(message);
});

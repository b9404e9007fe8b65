import { existsSync, mkdtempSync, readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { gunzipSync } from 'zlib';
import { write } from './installers';
import { commandsOn, runPod, setStatus, versionsOf, withKubectlScript } from './support';
import { attempt, eventually, toolEnv, useApiServer } from '../../lab';
import { commandBundle } from '../../lab/command-bundle';
import { fileOf, folderOf, kubernetesPolicy, manifest, yamlOf } from '../../support/manifests';

const server = useApiServer('1.34');

const configMap = (name: string, data: object = { key: 'value' }) => ({
  ...manifest('v1', 'ConfigMap', `default/${name}`),
  data,
});
const exists = async (object: string) => (await server.kubectl(['get', object, '--ignore-not-found', '-oname'])) !== '';
const scratchFile = () => join(mkdtempSync(join(server.dir, 'scratch-')), 'file');

function daemonSet(name: string, image = 'app:1', env: object[] = []): any {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name, image, env }] } };
  return manifest('apps/v1', 'DaemonSet', `default/${name}`, { selector: { matchLabels: labels }, template });
}

async function inventoryOf(name: string): Promise<{ state: string; entries: any[] }> {
  const { data, binaryData } = await server.get('--namespace=kube-system', `configmap/cdk8s-netfabric.${name}`);
  return {
    state: data.state,
    entries: JSON.parse(gunzipSync(Buffer.from(binaryData['objects.json.gz'], 'base64')).toString()),
  };
}

beforeAll(() => server.apply([manifest('v1', 'ServiceAccount', 'default/default')]));

test('an apply that is killed after any of its writes ends in the same state when it is run again', async () => {
  const { apply, tryApply } = commandsOn(server, 'killed');
  // Each round goes from the app of the round before to its own, by the same steps.
  const appOf = (round: string) => {
    const names = { kind: 'Widget', plural: 'widgets' };
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const group = `${round}.example.com`;
    return fileOf([
      manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `widgets.${group}`, {
        group,
        scope: 'Cluster',
        names,
        versions,
      }),
      kubernetesPolicy(`default/${round}`, 'nobody', { ingress: [{}] }),
      configMap(round),
      daemonSet('agent', `app:${round}`),
    ]);
  };
  const stateAfter = async (round: string) => {
    const [{ items }, { state, entries }] = await Promise.all([
      server.get('networkpolicies,configmaps,daemonsets'),
      inventoryOf('killed'),
    ]);
    const objects = items.map(({ kind, metadata, spec, data }: any) => [kind, metadata.name, spec, data]);
    const held = entries.map(({ kind, name, uid }) => [kind, name, typeof uid]);
    return JSON.stringify({ objects, state, held }).replaceAll(round, 'ROUND');
  };
  const killAfter = (writes: number) =>
    withKubectlScript(
      server,
      `case "$*" in *--dry-run*|get*|config*|version*|api-resources*) exec "$real" "$@" ;; esac
      "$real" "$@" || exit
      echo >>writes
      [ "$(wc -l <writes)" -ne ${writes} ] || kill -KILL $PPID`,
    );

  await apply(appOf('round0x'));
  const expected = await stateAfter('round0x');
  let kills = 0;
  for (;;) {
    const round = `round${kills + 1}x`;
    // Somebody else's variable, so that each round has a takeover too.
    await server.kubectl(['set', 'env', 'daemonset/agent', 'BY_HAND=1']);
    const { status, stderr } = await tryApply(appOf(round), [], { env: killAfter(kills + 1) });
    if (status === 0) break;
    expect({ status, stderr }).toEqual({ status: null, stderr: '' });
    kills++;
    await apply(appOf(round));
    expect(await stateAfter(round)).toBe(expected);
  }
  // The lock, the inventory, four applies and a replace, two removals, the inventory, and the lock.
  expect(kills).toBe(11);
}, 900_000);

test('what a killed apply has created is removed, even if the next app never had it', async () => {
  const { apply, tryApply } = commandsOn(server, 'orphan');
  const script = `"$real" "$@" >out.$$ || exit; cat out.$$
    case "$*" in *--dry-run*|get*) ;; *) ! grep -q '"orphan-one"' out.$$ || kill -KILL $PPID ;; esac`;
  expect(
    (
      await tryApply(fileOf([configMap('orphan-one'), manifest('v1', 'ServiceAccount', 'default/bare')]), [], {
        env: withKubectlScript(server, script),
      })
    ).status,
  ).toBeNull();
  expect(await exists('configmap/orphan-one')).toBe(true);
  await apply(fileOf([configMap('orphan-two')]));
  expect([await exists('configmap/orphan-one'), await exists('serviceaccount/bare')]).toEqual([false, false]);
});

test('a server that refuses halfway stops the apply before its removals, and the next run finishes', async () => {
  const { plan, apply, tryApply } = commandsOn(server, 'refused');
  await apply(fileOf([configMap('refused-old')]));
  // The dry run cannot judge an object whose namespace does not exist yet.
  const appWith = (data: object) =>
    fileOf([manifest('v1', 'Namespace', 'fresh'), { ...manifest('v1', 'ConfigMap', 'fresh/new'), data }]);
  expect(await tryApply(appWith({ 'no key': '' }))).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/ConfigMap "new" is invalid.*The apply is unfinished/),
  });
  expect(await exists('configmap/refused-old')).toBe(true);
  expect(await plan(appWith({ 'no key': '' }))).toMatchObject({
    status: 3,
    unfinished: true,
    refusals: [expect.stringMatching(/^server-refuses/)],
  });

  await apply(appWith({ key: '' }));
  expect(await exists('configmap/refused-old')).toBe(false);
});

test('a second apply waits for the first, and then plans anew', async () => {
  const { tryApply } = commandsOn(server, 'twice');
  const [holding, release, waiting] = [scratchFile(), scratchFile(), scratchFile()];
  const hold = `case "$*" in *--dry-run*) ;; apply*) : >${holding}
    for _ in $(seq 1200); do [ -e ${release} ] || sleep 0.1; done ;; esac; exec "$real" "$@"`;
  const first = tryApply(fileOf([configMap('twice-first')]), [], { env: withKubectlScript(server, hold) });
  await eventually(() => existsSync(holding), { intervalMs: 50 });

  const watch = `"$real" "$@" >out.$$ || exit; cat out.$$; ! grep -q holderIdentity out.$$ || : >${waiting}`;
  const second = tryApply(fileOf([configMap('twice-second')]), [], { env: withKubectlScript(server, watch) });
  await eventually(() => existsSync(waiting), { intervalMs: 50 });
  expect(await tryApply(fileOf([configMap('twice-third')]), ['--timeout=1ms'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/another apply, by .* is still running/),
  });
  expect(await exists('configmap/twice-second')).toBe(false);

  writeFileSync(release, '');
  expect((await first).status).toBe(0);
  expect(await second).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('remove  ConfigMap default/twice-first'),
  });
  expect([await exists('configmap/twice-first'), await exists('configmap/twice-second')]).toEqual([false, true]);
});

test('the lock of a run on another machine expires', async () => {
  const spec = { holderIdentity: 'elsewhere process 1', leaseDurationSeconds: 1 };
  await write(
    server,
    ['apply', '--server-side', '--force-conflicts'],
    [manifest('coordination.k8s.io/v1', 'Lease', 'kube-system/cdk8s-netfabric', spec)],
  );
  expect(await commandsOn(server, 'expired').apply(fileOf([configMap('expired')]))).toContain(
    'Waiting for another apply, by elsewhere',
  );
});

test('without --yes it asks on a terminal, and stops where there is none', async () => {
  const args = [
    'apply',
    fileOf([configMap('asked')]),
    '--name=asked',
    `--kubeconfig=${server.kubeconfig}`,
    '--context=lab',
  ];
  expect(await server.netfabric(args, { input: 'yes\n' })).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('give --yes'),
  });

  const command = [process.execPath, commandBundle(), ...args].join(' ');
  const env = { ...toolEnv(server.version), KUBECACHEDIR: join(server.dir, 'cache') };
  const answer = (input: string) =>
    attempt(['script', '--quiet', '--return', '--command', command, '/dev/null'], { input, env });
  expect(await answer('no\n')).toMatchObject({ status: 3, stdout: expect.stringContaining('Apply this to lab?') });
  expect(await exists('configmap/asked')).toBe(false);
  expect((await answer('yes\n')).status).toBe(0);
  expect(await exists('configmap/asked')).toBe(true);
});

test("plan writes nothing, prints no Secret's value, and an empty input removes nothing", async () => {
  const { plan, apply, tryApply } = commandsOn(server, 'secret');
  const secret = (fields: object) => ({ ...manifest('v1', 'Secret', 'default/psk'), ...fields });
  await server.apply([secret({ stringData: { key: 'hunter1' } })]);
  await apply(fileOf([secret({ stringData: { key: 'hunter1' } }), configMap('beside-secret')]));
  const before = await versionsOf(server, 'secrets,configmaps');

  const changed = await plan(fileOf([secret({ stringData: { key: 'hunter2' } })]));
  expect(changed.objects[0].fields).toEqual([{ path: 'data.key', before: '(hidden)', after: '(hidden)' }]);
  const invalid = await plan(fileOf([secret({ stringData: { key: ['hunter3'] } })]));
  expect(invalid.refusals).toEqual([expect.stringContaining('Secret default/psk was not accepted')]);
  expect(JSON.stringify([changed, invalid])).not.toMatch(/hunter|aHVudGVy/);

  expect(await tryApply('-')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('has no Kubernetes objects'),
  });
  const halfEmpty = folderOf({ 'a.yaml': yamlOf([configMap('other')]), 'b.yaml': '' });
  expect(await tryApply(halfEmpty)).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/\[empty-input\]: .*b\.yaml/),
  });
  expect(await versionsOf(server, 'secrets,configmaps')).toBe(before);

  expect(await apply(fileOf([configMap('other')]))).toContain('Secret default/psk has left the app, and stays');
  expect([await exists('secret/psk'), await exists('configmap/beside-secret')]).toEqual([true, false]);
});

test('a rollout is waited for, and one that stalls is explained by its pod', async () => {
  const args = ['apply', fileOf([daemonSet('stalls')]), '--name=stalls', '--yes'];
  await server.netfabric([...args, '--no-wait']);
  const { uid } = (await server.get('daemonset/stalls')).metadata;
  const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'stalls', uid }];
  const container = { name: 'main', image: 'app:2', imageID: '', ready: false, restartCount: 0 };
  const containerStatuses = [
    { ...container, state: { waiting: { reason: 'ImagePullBackOff', message: 'no such tag' } } },
  ];
  await runPod(server, 'stalls', '10.244.0.9', { ownerReferences }, { containerStatuses });

  args[1] = fileOf([daemonSet('stalls', 'app:2')]);
  const stalled = await server.netfabric([...args, '--timeout=1ms']);
  expect(stalled.stdout).toMatch(/^DaemonSet default\/stalls +stalls$/m);
  expect(stalled.stderr).toContain('pod stalls on node1: the container main is in ImagePullBackOff (no such tag)');
  expect([stalled.status, (await inventoryOf('stalls')).state]).toEqual([2, 'applying']);

  // Nothing is left to change, and yet the next run has to wait.
  const polls = scratchFile();
  writeFileSync(polls, '');
  const watch = `"$real" "$@" >out.$$ || exit; cat out.$$
    case "$*" in get*--filename*) grep -h DaemonSet out.$$ >>${polls} ;; esac; true`;
  const resumed = server.netfabric(args, { env: withKubectlScript(server, watch) });
  await eventually(() => readFileSync(polls, 'utf8') !== '', { intervalMs: 50 });
  await setStatus(server, 'daemonset/stalls', {
    observedGeneration: 2,
    desiredNumberScheduled: 1,
    updatedNumberScheduled: 1,
    numberAvailable: 1,
  });
  expect(await resumed).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('1 of 1 pods updated, 1 available'),
  });
});

test('policies are written in an order in which no moment is more open than both states', async () => {
  const { plan, apply } = commandsOn(server, 'order');
  await Promise.all([runPod(server, 'web', '10.244.0.1'), runPod(server, 'db', '10.244.0.2')]);
  const egress = (rules: object[]) =>
    kubernetesPolicy('default/web-out', 'web', { policyTypes: ['Egress'], egress: rules });
  const ingress = (rules: object[]) =>
    kubernetesPolicy('default/db-in', 'db', { policyTypes: ['Ingress'], ingress: rules });
  // The block moves from the server's end to the client's. In the file's order, web would reach db for a moment.
  await apply(fileOf([ingress([]), egress([{}])]));
  const { steps, warnings } = await plan(fileOf([ingress([{}]), egress([])]));
  expect(steps.map(({ objects }: any) => objects.map(({ name }: any) => name))).toEqual([['web-out'], ['db-in']]);
  expect(warnings).toBe('');
});

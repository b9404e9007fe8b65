// Prints the table of docs/performance.md for `plan`, and fails if it misses a target.
import { execFileSync, spawnSync } from 'child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'fs';
import { cpus, loadavg, tmpdir } from 'os';
import { join } from 'path';
import { clusterYaml } from './cluster';
import { parseManifests } from '../src/analysis/manifest-reader';
import { toolEnv } from '../test/lab/tools';

const CLI = join(__dirname, '../lib/src/bundle/cli.js');
const API_SERVER = join(__dirname, '../test/lab/bin/apiserver');
const PODS_PER_WORKLOAD = 5;
const TARGET_SECONDS = 15;

const folder = mkdtempSync(join(tmpdir(), 'netfabric-bench-'));
const callLog = join(folder, 'calls');
const tools = toolEnv('1.34');
const env = { ...tools, KUBECONFIG: join(folder, 'kubeconfig'), KUBECACHEDIR: join(folder, 'cache') };
// The API server runs in a session of its own, so Ctrl-C has to end the child and leave the cleaning up to us.
process.on('SIGINT', () => undefined);

const listOf = (items: readonly object[]) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });

function write(args: readonly string[], objects: readonly object[]): any[] {
  const options = { input: listOf(objects), env, encoding: 'utf8', maxBuffer: 2 ** 29 } as const;
  return JSON.parse(execFileSync('kubectl', [...args, '--server-side', '--validate=false', '-ojson', '-f-'], options))
    .items;
}

/** A child of `owner`, as its controller would make it. */
function childOf({ apiVersion, kind, metadata, spec }: any, suffix: string): object {
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  const { labels } = spec.template.metadata;
  return { name: `${metadata.name}-${suffix}`, namespace: metadata.namespace, labels, ownerReferences };
}

function statusOf(index: number): object {
  const ip = `10.244.${Math.floor(index / 250)}.${1 + (index % 250)}`;
  const at = '2026-01-01T00:00:00Z';
  const types = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  const container = { name: 'main', image: 'example.com/app:1', imageID: 'a'.repeat(90), containerID: 'b'.repeat(77) };
  return {
    phase: 'Running',
    podIP: ip,
    podIPs: [{ ip }],
    conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: at })),
    containerStatuses: [{ ...container, ready: true, restartCount: 0, state: { running: { startedAt: at } } }],
  };
}

/** Runs the Deployments of bench/cluster.ts, and returns their policies. */
function fillCluster(workloadCount: number): { policies: any[]; podCount: number } {
  const objects = parseManifests(clusterYaml(workloadCount), 'cluster').map(({ object }) => object);
  const ofKind = (kind: string) => objects.filter((object) => object.kind === kind);
  const accounts = ofKind('Namespace').map(({ metadata }) => ({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'default', namespace: metadata.name },
  }));
  write(['apply'], [...ofKind('Namespace'), ...accounts]);
  const replicaSets = write(
    ['apply'],
    write(['apply'], ofKind('Deployment')).map((owner) => ({
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: childOf(owner, 'abc'),
      spec: { selector: owner.spec.selector, template: owner.spec.template },
    })),
  );
  const pods = replicaSets.flatMap((owner) =>
    Array.from({ length: PODS_PER_WORKLOAD }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: childOf(owner, String(index)),
      spec: { ...owner.spec.template.spec, nodeName: `node${index}` },
    })),
  );
  write(['apply'], pods);
  const statuses = pods.map(({ spec: _spec, ...pod }, index) => ({ ...pod, status: statusOf(index) }));
  write(['apply', '--subresource=status', '--field-manager=kubelet'], statuses);
  return { policies: ofKind('NetworkPolicy'), podCount: pods.length };
}

/** One run of the command, with a kubectl that counts its calls. The CPU time is that of both, without the server's. */
function run(args: readonly string[], policies: readonly object[], expectedStatus: number) {
  const app = join(folder, 'app.json');
  writeFileSync(app, listOf(policies));
  writeFileSync(callLog, '');
  const script = `"$@" >/dev/null; status=$?; times; exit $status`;
  const command = [process.execPath, CLI, ...args, app, '--name=bench'];
  const startedAt = performance.now();
  const { status, stdout, stderr } = spawnSync('bash', ['-c', script, 'bash', ...command], {
    env: { ...env, PATH: `${join(folder, 'bin')}:${tools.PATH}` },
    encoding: 'utf8',
  });
  const seconds = (performance.now() - startedAt) / 1000;
  if (status !== expectedStatus) throw new Error(`${args[0]} ended with ${status}\n${stderr}`);
  const times = [...stdout.split('\n')[1].matchAll(/(\d+)m([\d.]+)s/g)];
  const cpuSeconds = times.reduce((sum, [, minutes, rest]) => sum + Number(minutes) * 60 + Number(rest), 0);
  return { seconds, cpuSeconds, calls: readFileSync(callLog, 'utf8').length };
}

/** Measures three plans, prints their rows, and returns their counts of calls. */
function measure(workloadCount: number): string {
  execFileSync(API_SERVER, ['up', folder], { env });
  try {
    const { policies, podCount } = fillCluster(workloadCount);
    const first = run(['plan'], policies, 1);
    run(['apply', '--yes'], policies, 0);
    const [kept, changed] = [policies.slice(0, -3), policies.slice(-3, -1)];
    const edited = [...kept, ...changed.map((policy) => ({ ...policy, spec: { ...policy.spec, ingress: [{}] } }))];
    const results = {
      'all policies are new': first,
      'nothing changes': run(['plan'], policies, 0),
      'two policies change and one goes': run(['plan'], edited, 1),
    };
    for (const [title, { seconds, cpuSeconds, calls }] of Object.entries(results)) {
      const verdict = seconds < TARGET_SECONDS ? '' : ' **missed**';
      const times = [`${seconds.toFixed(1)} s${verdict}`, `${cpuSeconds.toFixed(1)} s`];
      console.log(`| ${[podCount, policies.length, title, ...times, calls].join(' | ')} |`);
      if (verdict) process.exitCode = 1;
    }
    return String(Object.values(results).map(({ calls }) => calls));
  } finally {
    execFileSync(API_SERVER, ['down', folder], { env });
  }
}

try {
  const real = execFileSync('sh', ['-c', 'command -v kubectl'], { env, encoding: 'utf8' }).trim();
  mkdirSync(join(folder, 'bin'));
  writeFileSync(join(folder, 'bin/kubectl'), `#!/bin/sh\necho >>'${callLog}'\nexec '${real}' "$@"\n`, { mode: 0o755 });

  console.log(
    `${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[1].toFixed(1)}\n`,
  );
  console.log('| Pods | Policies | Plan | Time | CPU | kubectl calls |\n| --- | --- | --- | --- | --- | --- |');
  const callsDoNotGrow = measure(10) === measure(1000);
  console.log(`\nThe number of calls is the same at both sizes: ${callsDoNotGrow ? 'met' : '**missed**'}`);
  if (!callsDoNotGrow) process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true });
}

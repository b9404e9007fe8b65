import { mkdirSync, mkdtempSync, writeFileSync } from 'fs';
import { join } from 'path';
import { Testing } from 'cdk8s';
import { cpuSeconds, Figure, watchMemory } from './figures';
import { LargeCluster } from './large-cluster';
import { ClusterNetwork, NetworkCheck } from '../../src';
import { NETWORKS } from '../../src/check/program/protocol';
import { Verdict } from '../../src/check/program/verdict';
import { pidOf, withPid } from '../../test/cluster/support/lone-agent';
import { Process, run } from '../../test/lab/process';

const NAMESPACE = 'netfabric-check';
const SLICE_SIZE = 100;
const TIMEOUTS = [60, 300];
const ACCOUNT = '/run/secrets/kubernetes.io/serviceaccount';

/** The agents' addresses are the benchmark's own, and it drops whatever is sent to them. */
const SILENCE = `ip route add local 198.18.0.0/15 dev lo
  nft 'table ip silence { chain input { type filter hook input priority 0; ip daddr 198.18.0.0/15 drop; }; }'`;

function checkObjects(timeoutSeconds: number): any[] {
  const chart = Testing.chart();
  const network = new ClusterNetwork(chart, 'cluster', { podCidrs: ['10.128.0.0/11'], serviceCidrs: ['10.96.0.0/16'] });
  new NetworkCheck(chart, 'check', { network, timeoutSeconds });
  return Testing.synth(chart);
}

/** Writes what the controllers would: both DaemonSets' status, their pods, and the Services' slices. */
async function addAgents(cluster: LargeCluster, objects: any[]): Promise<void> {
  const { size } = cluster;
  for (const [networkIndex, network] of NETWORKS.entries()) {
    const name = `check-${network}`;
    const { template } = objects.find(({ kind, metadata }) => kind === 'DaemonSet' && metadata.name === name).spec;
    await cluster.send('PATCH', `/apis/apps/v1/namespaces/${NAMESPACE}/daemonsets/${name}/status`, {
      status: { desiredNumberScheduled: size },
    });
    await cluster.createAll(`/api/v1/namespaces/${NAMESPACE}/pods`, size, (index) => ({
      metadata: { ...template.metadata, name: `${name}-${index}` },
      spec: { ...template.spec, nodeName: `n${index}` },
    }));
    const endpoints = Array.from({ length: size }, (_, index) => ({
      nodeName: `n${index}`,
      addresses: [`198.${18 + networkIndex}.${Math.floor(index / 256)}.${index % 256}`],
    }));
    const slices = `/apis/discovery.k8s.io/v1/namespaces/${NAMESPACE}/endpointslices`;
    await cluster.createAll(slices, Math.ceil(size / SLICE_SIZE), (index) => ({
      metadata: { name: `${name}-${index}`, labels: { 'kubernetes.io/service-name': name } },
      addressType: 'IPv4',
      endpoints: endpoints.slice(index * SLICE_SIZE, (index + 1) * SLICE_SIZE),
    }));
  }
}

/** Starts the Job's program with the files, variables and account of its pod. */
async function startJob(cluster: LargeCluster, objects: any[]): Promise<Process> {
  const dir = mkdtempSync(join(cluster.server.dir, 'job-'));
  const program: Record<string, string> = objects.find(({ kind }) => kind === 'ConfigMap').data;
  for (const [name, text] of Object.entries(program)) writeFileSync(join(dir, name), text);
  mkdirSync(join(dir, 'account'));
  writeFileSync(join(dir, 'account/ca.crt'), cluster.ca);
  writeFileSync(
    join(dir, 'account/token'),
    await cluster.server.kubectl(['create', 'token', 'check-job', '-n', NAMESPACE]),
  );
  const [container] = objects.find(({ kind }) => kind === 'Job').spec.template.spec.containers;
  const env = {
    ...Object.fromEntries(container.env.map(({ name, value }: any) => [name, value])),
    PATH: process.env.PATH,
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: String(cluster.port),
  };
  const script = `mount -t tmpfs tmpfs /run; mkdir -p ${ACCOUNT}; cp account/* ${ACCOUNT}; exec "$0" job-main.js`;
  return new Process(withPid(['unshare', '--mount', 'sh', '-ec', script, process.execPath]), { cwd: dir, env });
}

async function measureJob(cluster: LargeCluster, timeoutSeconds: number): Promise<Figure[]> {
  const job = await startJob(cluster, checkObjects(timeoutSeconds));
  const start = performance.now();
  let cpu = 0;
  let peakMemory: (() => number) | undefined;
  const sampler = setInterval(() => {
    peakMemory ??= watchMemory(pidOf(job));
    cpu = Math.max(cpu, cpuSeconds(pidOf(job)));
  }, 200);
  const { stdout, status } = await job.ended.finally(() => clearInterval(sampler));
  const seconds = (performance.now() - start) / 1000;
  const json = stdout.split('\n').find((line) => line.startsWith('{'));
  if (status !== 1 || !json) throw new Error(`the Job gave no failing verdict:\n${job.output}`);
  const { nodes, checks, failures }: Verdict = JSON.parse(json);
  if (nodes !== cluster.size) throw new Error(`the Job saw ${nodes} nodes: ${JSON.stringify(failures[0])}`);
  const title = `Every agent silent, \`timeoutSeconds: ${timeoutSeconds}\``;
  const notAgents = failures.filter(({ from }) => !from).length;
  return [
    { name: `${title}: seconds to the verdict`, value: seconds, limit: timeoutSeconds },
    { name: `${title}: agents found silent`, value: checks[0].failed - notAgents },
    { name: `${title}: seconds of CPU`, value: cpu },
    { name: `${title}: peak MB`, value: peakMemory!() },
  ];
}

export async function measureCheck(cluster: LargeCluster): Promise<Figure[]> {
  const objects = checkObjects(TIMEOUTS[0]);
  await cluster.server.apply(objects);
  await addAgents(cluster, objects);
  await run(['sh', '-ec', SILENCE]);
  const figures: Figure[] = [];
  for (const timeoutSeconds of TIMEOUTS) figures.push(...(await measureJob(cluster, timeoutSeconds)));
  return figures;
}

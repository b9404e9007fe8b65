// Prints the tables of docs/performance.md for the command, and fails if it misses a target or disagrees with NCA.
import { execFileSync } from 'child_process';
import { existsSync, readFileSync, writeFileSync } from 'fs';
import { cpus, devNull, homedir, loadavg } from 'os';
import { join } from 'path';
import { clusterYaml, POD_CIDR } from './cluster';
import { app, Command, compileApps, Cost, sideBySide, WORK } from './measure';

const NCA = 'network-config-analyzer==2.1.0';
const CLI = join(__dirname, '../lib/src/bundle/cli.js');

function installNca(): string {
  const venv =
    process.env.NCA_VENV ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'cdk8s-netfabric/nca');
  if (!existsSync(join(venv, 'bin/nca'))) {
    execFileSync('python3', ['-m', 'venv', venv], { stdio: 'inherit' });
    execFileSync(join(venv, 'bin/pip'), ['install', '--quiet', NCA], { stdio: 'inherit' });
  }
  return join(venv, 'bin/nca');
}

const fileOf = (count: number) => join(WORK, `cluster-${count}.yaml`);
const mapArguments = (count: number) => ['map', fileOf(count), '--pod-cidr', POD_CIDR];

function map(count: number): Command {
  writeFileSync(fileOf(count), clusterYaml(count));
  const [node, reportMemory] = app('peak-memory');
  return [node, '--require', reportMemory, CLI, ...mapArguments(count)];
}

/** A question about two workloads that can connect, so that the command ends with 0. */
function reach(count: number): Command {
  writeFileSync(fileOf(count), clusterYaml(count));
  const question = ['--from', 'monitoring/scraper', '--to', 'team-0/app-0', '--port', 'tcp/9100'];
  return [process.execPath, CLI, 'reach', fileOf(count), '--pod-cidr', POD_CIDR, ...question];
}

/** The pairs of workloads that can connect, as `a > b`. */
function ourPairs(count: number): string[] {
  const output = execFileSync(process.execPath, [CLI, ...mapArguments(count), '--output', 'json'], {
    encoding: 'utf8',
  });
  const { connections, peers } = JSON.parse(output);
  const workloads = new Set(peers.filter(({ type }: any) => type === 'workload').map(({ name }: any) => name));
  return connections
    .filter(({ from, to }: any) => workloads.has(from) && workloads.has(to))
    .map(({ from, to }: any) => `${from} > ${to}`);
}

function ncaPairs(file: string): string[] {
  const lines = readFileSync(file, 'utf8').matchAll(/^(\S+)\[Deployment\] => (\S+)\[Deployment\] :/gm);
  return [...lines].filter(([, from, to]) => from !== to).map(([, from, to]) => `${from} > ${to}`);
}

compileApps();
const costs = sideBySide(3, { 10: map(10), 300: map(300), 1000: map(1000), 10000: map(10_000) });
const start = sideBySide(21, { reach: reach(100), node: [process.execPath, devNull] });
const ncaOutput = join(WORK, 'nca.txt');
const { nca } = sideBySide(1, {
  nca: [
    installNca(),
    '--connectivity',
    '--resource_list',
    fileOf(300),
    '--output_format',
    'txt_no_fw_rules',
    '--file_out',
    ncaOutput,
  ],
});

const seconds = ({ cpuMs }: Cost) => `${(cpuMs / 1000).toFixed(2)} s`;
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}, load ${loadavg()[1].toFixed(1)}\n`);
console.log('| Workloads | CPU | Peak memory |\n| --- | --- | --- |');
for (const [count, cost] of Object.entries(costs)) {
  console.log(`| ${count} | ${seconds(cost)} | ${Math.round(cost.memoryMb)} MB |`);
}
console.log(`| 300, with NCA | ${seconds(nca)} | |`);

const [ours, theirs] = [ourPairs(300), ncaPairs(ncaOutput)].map((pairs) => new Set(pairs));
const differing =
  [...ours].filter((pair) => !theirs.has(pair)).length + [...theirs].filter((pair) => !ours.has(pair)).length;
const growth = (cost: 'cpuMs' | 'memoryMb', base = 0) => (costs[10000][cost] - base) / (costs[1000][cost] - base);
const targets: [title: string, measured: number, bound: 'at least' | 'at most', target: number][] = [
  ["NCA's CPU to ours, at 300 workloads", nca.cpuMs / costs[300].cpuMs, 'at least', 100],
  [`Pairs of workloads, of ${ours.size}, on which NCA differs`, differing, 'at most', 0],
  ["`reach` on 100 workloads to an empty Node process's CPU", start.reach.cpuMs / start.node.cpuMs, 'at most', 5],
  ['Seconds of CPU for 10,000', costs[10000].cpuMs / 1000, 'at most', 10],
  ['MB for 10,000', costs[10000].memoryMb, 'at most', 1024],
  ['CPU for 10,000 to 1,000', growth('cpuMs'), 'at most', 12],
  ['The same without start-up', growth('cpuMs', costs[10].cpuMs), 'at most', 12],
  ['Memory for 10,000 to 1,000', growth('memoryMb'), 'at most', 12],
];
console.log('\n| Figure | Measured | Target |\n| --- | --- | --- |');
for (const [title, measured, bound, target] of targets) {
  const isMet = bound === 'at least' ? measured >= target : measured <= target;
  console.log(`| ${title} | ${Number(measured.toFixed(1))} | ${bound} ${target}: ${isMet ? 'met' : '**missed**'} |`);
  if (!isMet) process.exitCode = 1;
}

// The mesh's agent and NetworkCheck's Job against a real API server that holds 5,000 Nodes.
// Usage: npm run bench:scale [-- NODES [IDLE_SECONDS]]
import { ok } from 'assert';
import { spawnSync } from 'child_process';
import { measureCheck } from './scale/check';
import { Figure } from './scale/figures';
import { LargeCluster } from './scale/large-cluster';
import { measureMesh } from './scale/mesh';
import { measureServer } from './scale/server';
import { openRunFolder } from '../test/lab/run-folder';

const NODES = Number(process.argv[2] ?? 5000);
/** By default longer than a watch can last, so that it covers a resumed one. */
const IDLE_SECONDS = Number(process.argv[3] ?? 610);

function print(figures: readonly Figure[]): void {
  for (const { name, value, limit } of figures) {
    const isMet = limit === undefined || value <= limit;
    const target = limit === undefined ? '' : `at most ${limit}: ${isMet ? 'met' : '**missed**'}`;
    console.log(`| ${name} | ${Number(value.toPrecision(3))} | ${target} |`);
    if (!isMet) process.exitCode = 1;
  }
}

async function main(): Promise<void> {
  ok(Number.isInteger(NODES) && NODES >= 2 && NODES <= 8000, 'NODES must be a whole number from 2 to 8000');
  ok(IDLE_SECONDS > 0, 'IDLE_SECONDS must be a positive number');
  const sweep = openRunFolder();
  const cluster = new LargeCluster(NODES);
  try {
    await cluster.up();
    console.log(`| With ${NODES} Nodes | Measured | Target |\n| --- | --- | --- |`);
    print(await measureMesh(cluster, IDLE_SECONDS));
    print(await measureServer(cluster));
    print(await measureCheck(cluster));
  } finally {
    await cluster.down();
    await sweep();
  }
}

/** The made-up agents' addresses have to lead nowhere, so everything runs in a network namespace with only `lo`. */
function runInOwnNamespace(): void {
  const command = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const { status } = spawnSync('unshare', ['--net', 'sh', '-ec', 'ip link set lo up; exec "$@"', 'sh', ...command], {
    env: { ...process.env, NETFABRIC_BENCH_NAMESPACE: 'own' },
    stdio: 'inherit',
  });
  process.exitCode = status ?? 1;
}

if (process.env.NETFABRIC_BENCH_NAMESPACE) void main();
else runInOwnNamespace();

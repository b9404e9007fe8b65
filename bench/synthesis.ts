// Prints the tables of docs/performance.md.
import { execFileSync } from 'child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'fs';
import { cpus, homedir } from 'os';
import { join, resolve } from 'path';
import { Yaml } from 'cdk8s';
import { app, Command, compileApps, Cost, sideBySide, WORK } from './measure';

const FLEET = 100;
/** Each kind of item, with the smaller of its two counts and the app that makes them. */
const SCALING: readonly [items: string, count: number, make: (count: number) => Command][] = [
  ['clusters', 20, (count) => app('netfabric', 'clusters', count)],
  ['policies', 500, (count) => app('policies', count)],
  ['BGP peers', 1000, (count) => app('netfabric', 'peers', count)],
  ['VPN clients', 300, (count) => app('netfabric', 'clients', count)],
];

function helm(): string {
  const onPath = process.env
    .PATH!.split(':')
    .map((folder) => join(folder, 'helm'))
    .find(existsSync);
  if (onPath) return onPath;
  execFileSync(join(__dirname, '../scripts/install-tools.sh'), ['helm'], { stdio: 'inherit' });
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'cdk8s-netfabric/helm/bin/helm');
}

function printTable(head: string[], rows: string[][]): void {
  console.log(`\n${[head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')}`);
}

const ms = ({ cpuMs }: Cost) => `${Math.round(cpuMs)} ms`;
const mb = ({ memoryMb }: Cost) => `${Math.round(memoryMb)} MB`;
const verdict = (met: boolean) => (met ? 'met' : 'MISSED');
const atMost = (ratio: number, limit: number) => [ratio.toFixed(2), `at most ${limit}: ${verdict(ratio <= limit)}`];

/** Writes the objects of one cluster, by chart, to the file that the floor reads. */
function writeReadyObjects(): string {
  const outdir = mkdtempSync(join(WORK, 'objects-'));
  const [node, ...args] = app('netfabric', 'clusters', 1);
  execFileSync(node, args, { env: { CDK8S_OUTDIR: outdir }, stdio: 'ignore' });
  const folder = join(outdir, 'cluster-0');
  const charts = readdirSync(folder).map((name) => [name.split('.')[0], Yaml.load(join(folder, name))]);
  rmSync(outdir, { recursive: true });
  const file = join(WORK, 'objects.json');
  writeFileSync(file, JSON.stringify(Object.fromEntries(charts)));
  return file;
}

function compare(helmTemplate: Command, manifest: string): void {
  const objects = writeReadyObjects();
  const one = sideBySide(21, {
    ours: app('netfabric', 'clusters', 1),
    floor: app('floor', objects, 1),
    empty: app('empty'),
    include: app('include', manifest),
    helm: helmTemplate,
  });
  const fleet = sideBySide(3, {
    ours: app('netfabric', 'clusters', FLEET),
    floor: app('floor', objects, FLEET),
    helm: { command: helmTemplate, times: FLEET },
  });
  const row = (work: string, cost: Cost) => [work, ms(cost), `${Math.round(cost.yamlBytes / 1000)} kB`];
  printTable(
    ['Work', 'CPU', 'YAML'],
    [
      row('An empty cdk8s app', one.empty),
      row('The floor: cdk8s writing the objects of one cluster from JSON', one.floor),
      row('One cluster: Calico with WireGuard, CRDs included', one.ours),
      row("cdk8s's `Include` of Calico's manifest", one.include),
      row("`helm template` of Calico's chart", one.helm),
      row(`The floor for ${FLEET} clusters`, fleet.floor),
      row(`${FLEET} such clusters in one process`, fleet.ours),
      row(`${FLEET} runs of \`helm template\``, fleet.helm),
    ],
  );
  const speedup = fleet.helm.cpuMs / fleet.ours.cpuMs;
  printTable(
    ['CPU ratio', 'Measured', 'Target'],
    [
      ['One cluster to the floor', ...atMost(one.ours.cpuMs / one.floor.cpuMs, 1.25)],
      ['One cluster to `Include`', ...atMost(one.ours.cpuMs / one.include.cpuMs, 0.5)],
      ['One cluster to Helm', (one.ours.cpuMs / one.helm.cpuMs).toFixed(2), 'none'],
      [`${FLEET} runs of Helm to ${FLEET} clusters`, speedup.toFixed(2), `at least 5: ${verdict(speedup >= 5)}`],
      [`${FLEET} runs of Helm to the floor for ${FLEET}`, (fleet.helm.cpuMs / fleet.floor.cpuMs).toFixed(2), 'none'],
    ],
  );
}

function scale(): void {
  printTable(
    ['Items', 'CPU', 'Peak memory', 'CPU ratio', 'Without start-up', 'Memory ratio', 'Target'],
    SCALING.map(([items, count, make]) => {
      const { base, few, many } = sideBySide(3, { base: make(1), few: make(count), many: make(count * 10) });
      // Start-up would hide work that grows faster than the items do.
      const ratios = [
        many.cpuMs / few.cpuMs,
        (many.cpuMs - base.cpuMs) / (few.cpuMs - base.cpuMs),
        many.memoryMb / few.memoryMb,
      ];
      return [
        `${count} to ${count * 10} ${items}`,
        `${ms(few)} to ${ms(many)}`,
        `${mb(few)} to ${mb(many)}`,
        ...ratios.map((ratio) => ratio.toFixed(1)),
        `at most 12: ${verdict(ratios.every((ratio) => ratio <= 12))}`,
      ];
    }),
  );
}

// npm runs a script in the checkout, wherever it was typed.
const [chart, manifest] = process.argv.slice(2).map((path) => resolve(process.env.INIT_CWD ?? '.', path));
if (!manifest || !existsSync(join(chart, 'Chart.yaml')) || !existsSync(manifest)) {
  console.error(
    "Give the paths of Calico's Helm chart and manifest: " +
      'npm run bench -- CALICO/charts/calico CALICO/manifests/calico.yaml',
  );
  process.exit(2);
}
const program = helm();
const helmVersion = execFileSync(program, ['version', '--template={{.Version}}'], { encoding: 'utf8' });
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}, Helm ${helmVersion}`);
compileApps();
compare([program, 'template', chart, '--set=datastore=kubernetes,network=calico'], manifest);
scale();

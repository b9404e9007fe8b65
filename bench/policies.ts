// Prints the table of docs/policy.md, and fails if time or memory grows faster than the count.
import { cpus } from 'os';
import { app, compileApps, sideBySide } from './measure';

const [FEW, MANY] = [1000, 10_000];

compileApps();
const { base, few, many } = sideBySide(3, {
  base: app('policies', 1),
  few: app('policies', FEW),
  many: app('policies', MANY),
});
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}\n`);
console.log('| Policies | CPU | Peak memory | YAML |\n| --- | --- | --- | --- |');
for (const [count, { cpuMs, memoryMb, yamlBytes }] of [
  [1, base],
  [FEW, few],
  [MANY, many],
] as const) {
  console.log(
    `| ${count} | ${(cpuMs / 1000).toFixed(1)} s | ${Math.round(memoryMb)} MB | ${(yamlBytes / 1e6).toFixed(1)} MB |`,
  );
}

// Start-up would hide work that grows faster than the policies do.
const growth = (['cpuMs', 'memoryMb'] as const).map((cost) => (many[cost] - base[cost]) / (few[cost] - base[cost]));
const met = growth.every((ratio) => ratio <= MANY / FEW);
console.log(
  `\nWithout start-up, ${MANY / FEW} times the policies take ${growth[0].toFixed(1)} times the CPU ` +
    `and ${growth[1].toFixed(1)} times the memory: ${met ? 'met' : 'MISSED'}`,
);
process.exitCode = met ? 0 : 1;

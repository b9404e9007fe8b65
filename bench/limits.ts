// Prints the table of docs/limits.md, and fails if an oversized input takes too long, or ends in another way.
import { execFileSync } from 'child_process';
import { cpus } from 'os';
import { app, compileApps, sideBySide } from './measure';

const MAX_CPU_MS = 5000;
const HEAP_LIMIT = '--max-old-space-size=512';

compileApps();
const [node, script] = app('oversized');
const inputs: [name: string, isRefused: boolean][] = JSON.parse(
  String(execFileSync(node, [script], { stdio: 'pipe' })),
);

console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.version}\n`);
console.log('| Input | Result | CPU | Peak memory |\n| --- | --- | --- | --- |');
for (const [name, isRefused] of inputs) {
  try {
    const { cpuMs, memoryMb } = sideBySide(3, { run: [node, HEAP_LIMIT, script, name] }).run;
    const time = `${(cpuMs / 1000).toFixed(1)} s${cpuMs > MAX_CPU_MS ? ': MISSED' : ''}`;
    console.log(`| ${name} | ${isRefused ? 'Refused' : 'Written'} | ${time} | ${Math.round(memoryMb)} MB |`);
    if (cpuMs > MAX_CPU_MS) process.exitCode = 1;
  } catch (error) {
    console.log(`| ${name} | FAILED | | |`);
    console.error((error as Error).message);
    process.exitCode = 1;
  }
}

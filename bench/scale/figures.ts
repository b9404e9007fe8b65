import { readFileSync } from 'fs';

export interface Figure {
  readonly name: string;
  readonly value: number;
  readonly limit?: number;
}

const TICKS_PER_SECOND = 100;

/** Empty for a process that has just ended. */
function procFile(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

function treeOf(pid: number): number[] {
  const children = procFile(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  return [pid, ...children.flatMap(treeOf)];
}

const sum = (numbers: readonly number[]): number => numbers.reduce((total, each) => total + each, 0);

/** User and system time of a process and all its descendants, ended ones included. */
export function cpuSeconds(pid: number): number {
  const ticksOf = (each: number): number[] =>
    procFile(each, 'stat').split(') ').pop()!.split(' ').slice(11, 15).map(Number);
  return sum(treeOf(pid).flatMap(ticksOf)) / TICKS_PER_SECOND;
}

/** Samples the resident memory of a process and its descendants, until its result is called for the peak in MB. */
export function watchMemory(pid: number): () => number {
  const residentKb = (each: number): number => Number(/VmRSS:\s+(\d+)/.exec(procFile(each, 'status'))?.[1] ?? 0);
  let peakKb = 0;
  const timer = setInterval(() => (peakKb = Math.max(peakKb, sum(treeOf(pid).map(residentKb)))), 50).unref();
  return () => {
    clearInterval(timer);
    return peakKb / 1024;
  };
}

export function median(numbers: readonly number[]): number {
  return [...numbers].sort((a, b) => a - b)[Math.floor(numbers.length / 2)];
}

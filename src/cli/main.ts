#!/usr/bin/env node
import { isatty } from 'tty';
import { FAILURE, Terminal } from './command';
import { run } from './run';

// A reader such as `head` may close the pipe early, which changes no answer.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  process.stderr.write(`cdk8s-netfabric: cannot write the output (${error.message})\n`);
  process.exitCode = FAILURE;
});

/** The end of the input, or Ctrl-C, counts as an empty answer. */
async function ask(question: string): Promise<string> {
  const { createInterface } = await import('readline');
  const reader = createInterface({ input: process.stdin, output: process.stderr });
  const answer = new Promise<string>((resolve) => reader.on('close', () => resolve('')).question(question, resolve));
  return answer.finally(() => reader.close());
}

const terminal: Terminal = {
  print: (line) => process.stdout.write(`${line}\n`),
  ask: isatty(0) && isatty(2) ? ask : undefined,
};

void run(process.argv.slice(2), terminal).then(({ status, stdout, stderr }) => {
  process.exitCode = status;
  process.stdout.write(stdout);
  process.stderr.write(stderr);
});

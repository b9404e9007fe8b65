#!/usr/bin/env node
import { FAILURE } from './command';
import { run } from './run';

// A reader such as `head` may close the pipe early, which changes no answer.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  process.stderr.write(`cdk8s-netfabric: cannot write the output (${error.message})\n`);
  process.exitCode = FAILURE;
});

void run(process.argv.slice(2)).then(({ status, stdout, stderr }) => {
  process.exitCode = status;
  process.stdout.write(stdout);
  process.stderr.write(stderr);
});

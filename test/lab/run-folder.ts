import { spawn } from 'child_process';
import { once } from 'events';
import { mkdtempSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';

/**
 * Makes the folder that holds all state of this jest run.
 * Returns a function that sweeps it, as jest's death also does.
 */
export function openRunFolder(): () => Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), 'netfabric-run-'));
  process.env.NETFABRIC_RUN_DIR = folder;
  // Detached, so that Ctrl-C ends jest but not the sweeper.
  const sweeper = spawn(join(__dirname, 'bin/sweep'), [folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  const ended = once(sweeper, 'exit');
  return async () => {
    sweeper.stdin.end();
    const [status] = await ended;
    if (status !== 0) throw new Error(`could not take down everything in ${folder}`);
  };
}

/** A new folder for the state of `script`. The sweeper runs the `down` of a lab or an API server in it. */
export function stateFolder(script: 'lab' | 'apiserver' | 'command'): string {
  const run = process.env.NETFABRIC_RUN_DIR;
  if (!run) {
    throw new Error('labs and API servers start only from tests in test/api and test/cluster, whose runs are swept');
  }
  return mkdtempSync(join(run, `${script}-`));
}

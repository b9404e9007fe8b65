import { Lab } from '../test/lab/lab';
import { openRunFolder } from '../test/lab/run-folder';

/** Runs a benchmark in a lab of one node. The process fails if the benchmark returns false. */
export async function withLab(meetsTarget: (lab: Lab) => Promise<boolean>): Promise<void> {
  // Under jest, the test environment provides this.
  Object.assign(globalThis, { runningLabs: new Set() });
  const sweep = openRunFolder();
  const lab = new Lab({ nodes: 1, bridgeCni: true });
  try {
    await lab.up();
    if (!(await meetsTarget(lab))) process.exitCode = 1;
  } finally {
    await lab.down();
    await sweep();
  }
}

import { join } from 'path';
import { buildSync } from 'esbuild';
import { stateFolder } from './run-folder';

let bundle: string | undefined;

/** The command as one file, built from the source, so that no test waits for a compile or runs a stale one. */
export function commandBundle(): string {
  if (bundle) return bundle;
  const outfile = join(stateFolder('command'), 'cli.js');
  buildSync({
    entryPoints: [join(__dirname, '../../src/cli/main.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    external: ['cdk8s-netfabric'],
  });
  return (bundle = outfile);
}

import { mkdtempSync } from 'fs';
import { join } from 'path';
import { ModuleKind, transpile } from 'typescript';
import { useApiServer } from '../lab';
import { blockUnder, commandsUnder } from '../support/doc-commands';

const PAGE = 'getting-started.md';
const server = useApiServer('1.34');

test("the getting-started page's app is planned and applied with the page's commands", async () => {
  const dist = mkdtempSync(join(process.env.NETFABRIC_RUN_DIR!, 'dist-'));
  jest.replaceProperty(process, 'env', { ...process.env, CDK8S_OUTDIR: dist });
  const app = transpile(blockUnder(PAGE, 'Describe the network', 'ts'), { module: ModuleKind.CommonJS });
  new Function('require', 'exports', app)(jest.requireActual, {});
  const command = (heading: string, ...more: string[]) => {
    const [, , ...args] = commandsUnder(PAGE, heading).trim().split(' ');
    return server.netfabric([...args.map((each) => (each === 'dist' ? dist : each)), ...more]);
  };

  expect(await command('Plan')).toMatchObject({ status: 1, stdout: expect.stringContaining('default/db') });
  // A lone API server has no terminal to ask on, and no pods to wait for.
  expect(await command('Apply', '--yes', '--no-wait')).toMatchObject({ status: 0 });
  expect(await command('Plan')).toMatchObject({ status: 0 });
});

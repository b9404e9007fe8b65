import { readFileSync } from 'fs';
import { join } from 'path';
import { prepare, setupOf, supports } from './setup';
import { ApiServer, KubernetesVersion, outputOf, Result } from '../lab';
import { exampleNames, synthExample } from '../support/examples';

const README = readFileSync(join(__dirname, '../../README.md'), 'utf8');
const [, ...README_OPTIONS] = /^npx cdk8s-netfabric apply (dist .*)$/m.exec(README)![1].split(' ');
// Every example gets the same server, whatever its own Service range.
const OPTIONS = [...README_OPTIONS, '--allow=service-range'];

/** The README's command. A lone API server runs no pods to wait for. */
function apply(server: ApiServer, dir: string): Promise<Result> {
  return server.netfabric(['apply', dir, ...OPTIONS, '--yes', '--no-wait']);
}

async function expectEmptyPlan(server: ApiServer, dir: string): Promise<void> {
  const plan = outputOf(['plan'], await server.netfabric(['plan', dir, ...OPTIONS, '--output=json']));
  expect(JSON.parse(plan)).toMatchObject({ objects: [], adopted: [], steps: [] });
}

/**
 * Declares one test for each example. The newer server gets it from `apply`, and the older one from plain kubectl.
 * Each version calls this from a file of its own, so that jest runs them in parallel.
 */
export function testExamplesOn(version: KubernetesVersion): void {
  for (const name of exampleNames()) {
    const setup = setupOf(name);
    const { minKubernetes } = setup;

    if (minKubernetes && !supports(setup, version)) {
      test(`${name} is refused on Kubernetes ${version}, since it needs ${minKubernetes.version}`, async () => {
        const results = await onEmptyServers(name, version, (server, dir) =>
          server.netfabric(['plan', dir, ...OPTIONS]),
        );
        const refused = results.filter(({ status }) => status === 3);
        expect(refused.map(({ stdout }) => stdout).join('')).toMatch(minKubernetes.refusal);
      });
    } else if (version === '1.25') {
      test(`kubectl applies ${name} to an empty Kubernetes ${version}, and apply adopts it as it is`, async () => {
        await onEmptyServers(name, version, async (server, dir) => {
          await server.applyFolder(dir);
          expect(outputOf(['apply'], await apply(server, dir))).toContain('No object changes. Apply adopts');
          await expectEmptyPlan(server, dir);
        });
      });
    } else {
      test(`one apply puts ${name} in an empty Kubernetes ${version}, and the next plan is empty`, async () => {
        await onEmptyServers(name, version, async (server, dir) => {
          outputOf(['apply'], await apply(server, dir));
          await expectEmptyPlan(server, dir);
        });
      });
    }
  }
}

/** Gives each of an example's clusters a new API server, holding only what the example's setup asks for. */
async function onEmptyServers<T>(
  name: string,
  version: KubernetesVersion,
  body: (server: ApiServer, dir: string) => Promise<T>,
): Promise<T[]> {
  const results: T[] = [];
  for (const cluster of synthExample(name).clusters) {
    results.push(
      await ApiServer.with(version, async (server) => {
        await prepare(server, setupOf(name), cluster.name);
        return body(server, cluster.dir);
      }),
    );
  }
  return results;
}

import { prepare, setupOf, supports } from './setup';
import { ApiServer, KubernetesVersion } from '../lab';
import { exampleNames, synthExample } from '../support/examples';

/**
 * Declares one test for each example.
 * Each version calls this from a file of its own, so that jest runs them in parallel.
 */
export function testExamplesOn(version: KubernetesVersion): void {
  for (const name of exampleNames()) {
    const setup = setupOf(name);
    const { minKubernetes } = setup;

    if (minKubernetes && !supports(setup, version)) {
      test(`${name} is refused by Kubernetes ${version}, since it needs ${minKubernetes.version}`, async () => {
        const results = await onEmptyServers(name, version, (server, dir) => server.tryApplyFolder(dir));
        expect(
          results
            .filter(({ ok }) => !ok)
            .map(({ stderr }) => stderr)
            .join(''),
        ).toMatch(minKubernetes.refusal);
      });
    } else {
      test(`${name} applies to an empty Kubernetes ${version} the first time, and then shows no diff`, async () => {
        await onEmptyServers(name, version, async (server, dir) => {
          await server.applyFolder(dir);
          const { status, stdout, stderr } = await server.tryKubectl(['diff', '-f', dir]);
          expect(status === 0 ? stdout : `status ${status}\n${stdout}${stderr}`).toBe('');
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

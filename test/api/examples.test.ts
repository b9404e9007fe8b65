import { prepare, setupOf, supports } from './setup';
import { ApiServer, KUBERNETES_VERSIONS, KubernetesVersion } from '../lab';
import { exampleNames, SynthesizedCluster, synthExample } from '../support/examples';

describe.each(exampleNames())('%s', (name) => {
  const setup = setupOf(name);
  let clusters: SynthesizedCluster[] | undefined;

  /** Gives each of the example's clusters an API server of its own, holding only what the setup asks for. */
  async function onEmptyServers<T>(version: KubernetesVersion, body: (server: ApiServer, dir: string) => Promise<T>): Promise<T[]> {
    const results: T[] = [];
    for (const cluster of clusters ??= synthExample(name).clusters) {
      results.push(await ApiServer.with(version, async (server) => {
        await prepare(server, setup, cluster.name);
        return body(server, cluster.dir);
      }));
    }
    return results;
  }

  for (const version of KUBERNETES_VERSIONS) {
    if (supports(setup, version)) {
      test.concurrent(`applies to an empty Kubernetes ${version} the first time, and then shows no diff`, async () => {
        await onEmptyServers(version, async (server, dir) => {
          await server.applyFolder(dir);
          const { status, stdout, stderr } = await server.tryKubectl(['diff', '-f', dir]);
          expect(status === 0 ? stdout : `status ${status}\n${stdout}${stderr}`).toBe('');
        });
      });
    } else {
      test.concurrent(`is refused by Kubernetes ${version}, since it needs ${setup.minKubernetes!.version}`, async () => {
        const results = await onEmptyServers(version, (server, dir) => server.tryApplyFolder(dir));
        expect(results.filter(({ ok }) => !ok).map(({ stderr }) => stderr).join('')).toMatch(setup.minKubernetes!.refusal);
      });
    }
  }
});

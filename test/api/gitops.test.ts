import { writeFileSync } from 'fs';
import { dirname, join } from 'path';
import { AppProps, YamlOutputType } from 'cdk8s';
import { parseAllDocuments } from 'yaml';
import { ApiServer } from '../lab';
import { argoWaves } from '../support/argo';
import { commandsUnder } from '../support/doc-commands';
import { synthExample } from '../support/examples';

/** The output folder of examples/gitops.ts, had its App been given that type. */
function synthAs(yamlOutputType: YamlOutputType): string {
  jest.doMock('cdk8s', () => {
    const cdk8s = jest.requireActual('cdk8s');
    class App extends cdk8s.App {
      constructor(props: AppProps) {
        super({ ...props, yamlOutputType });
      }
    }
    return { ...cdk8s, App };
  });
  try {
    const [{ name, dir }] = synthExample('gitops').clusters;
    return name ? dirname(dir) : dir;
  } finally {
    jest.dontMock('cdk8s');
  }
}

const [example] = synthExample('gitops').clusters;

async function expectNoDiff(server: ApiServer, ...flags: string[]): Promise<void> {
  expect(await server.tryKubectl(['diff', '--filename', example.dir, ...flags])).toMatchObject({
    status: 0,
    stdout: '',
  });
}

test.each([
  ['FILE_PER_APP', 'One file'],
  ['FILE_PER_RESOURCE', 'A file for each resource'],
  ['FOLDER_PER_CHART_FILE_PER_RESOURCE', 'A file for each resource'],
] as const)(
  "the docs' commands apply %s the first time, pods last, and store what the default type does",
  async (type, heading) => {
    await ApiServer.with('1.34', async (server) => {
      const output = await server.applyFolder(synthAs(YamlOutputType[type]), commandsUnder('gitops.md', heading));
      const created = output.split('\n').filter((line) => line.endsWith(' created'));
      expect(created).toHaveLength(example.objects.length);
      const afterTheFirstPods = created.slice(created.findIndex((line) => line.startsWith('daemonset')));
      expect(afterTheFirstPods.filter((line) => /^(ippool|felixconfiguration)\./.test(line))).toEqual([]);
      await expectNoDiff(server);
    });
  },
);

test("an empty server takes the waves in Argo CD's order, in one pass", async () => {
  await ApiServer.with('1.34', async (server) => {
    const waves = argoWaves(example.objects);
    expect(waves).toHaveLength(6);
    for (const wave of waves) {
      await server.apply(wave);
      await server.awaitCrds();
    }
    await expectNoDiff(server);
  });
});

test(
  "an empty server takes the folder in Flux's way: through Kustomize, " + 'in two stages, on the server side',
  async () => {
    await ApiServer.with('1.34', async (server) => {
      const [{ dir, files }] = synthExample('gitops').clusters;
      writeFileSync(join(dir, 'kustomization.yaml'), JSON.stringify({ resources: Object.keys(files) }));
      const objects = parseAllDocuments(await server.kubectl(['kustomize', dir]), { version: '1.1' }).map((document) =>
        document.toJS(),
      );
      const definitions = objects.filter(({ kind }) => ['CustomResourceDefinition', 'Namespace'].includes(kind));
      for (const items of [definitions, objects]) {
        await server.kubectl(['apply', '--server-side', '--filename=-'], {
          input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
        });
        await server.awaitCrds();
      }
      await expectNoDiff(server, '--server-side');
    });
  },
);

import { readFileSync } from 'fs';
import { join } from 'path';
import * as cdk8s from 'cdk8s';
import * as constructs from 'constructs';
import { CRD_CASES, verdicts } from './crd-cases';
import * as library from '../../src';
import { testCalico } from '../calico/support';
import { eventually, useApiServer } from '../lab';
import { describeWithUpstreamReleases, LINES, upstreamObjects } from '../support/calico-releases';
import { exampleNames, synthExample } from '../support/examples';

/** The examples that use a prop which older lines lack, each with the first line that has them all. */
const FIRST_LINE: Record<string, string> = { 'calico-bare-metal': '3.30', 'calico-existing': '3.32' };

/** The library, with every Calico of an app on the given line and with no CRDs. */
function libraryOnLine(version: string): object {
  const line = { version, tierPrefixedNames: true };
  const onLine = (install: any) =>
    class extends install {
      public static fromExisting = (scope: any, id: string, attributes: object) =>
        install.fromExisting(scope, id, { ...attributes, ...line });

      constructor(scope: any, id: string, props: library.CalicoProps) {
        super(scope, id, { ...props, ...line, crds: library.CalicoCrds.external() });
        props.network.acknowledge('calico-kubernetes-untested', scope);
      }
    };
  return { ...library, Calico: onLine(library.Calico), Canal: onLine(library.Canal) };
}

function calicoObjectsOf(example: string, line: string): any[] {
  jest.resetModules();
  jest.doMock('cdk8s-netfabric', () => libraryOnLine(line));
  jest.doMock('cdk8s', () => cdk8s);
  jest.doMock('constructs', () => constructs);
  const objects = synthExample(example).clusters.flatMap((cluster) => cluster.objects);
  return objects.filter(({ apiVersion }) => apiVersion.includes('projectcalico.org'));
}

const CALICO_EXAMPLES = exampleNames().filter((name) =>
  /\b(Calico|Canal)[.(]/.test(readFileSync(join(__dirname, '../../examples', `${name}.ts`), 'utf8')),
);

function exampleObjects(line: string): any[] {
  const refused: string[] = [];
  const objects = CALICO_EXAMPLES.flatMap((name) => {
    try {
      return calicoObjectsOf(name, line);
    } catch (error) {
      if (!/needs Calico 3\.\d+, and/.test(String(error))) throw error;
      refused.push(name);
      return [];
    }
  });
  expect(refused).toEqual(CALICO_EXAMPLES.filter((name) => LINES.indexOf(line) < LINES.indexOf(FIRST_LINE[name])));
  return objects;
}

/** The CRDs of the table's kinds in a group of their own, so that one server holds all sets side by side. */
function inGroup(crds: readonly any[], group: string): any[] {
  const used = crds.filter(({ spec }) => CRD_CASES.some(({ kind }) => kind === spec.names.kind));
  return used.map((crd) => ({
    ...crd,
    metadata: { name: `${crd.spec.names.plural}.${group}` },
    spec: { ...crd.spec, group },
  }));
}

describe('every line on Kubernetes 1.25', () => {
  const server = useApiServer('1.25');

  test('applies over the line before it', async () => {
    for (const version of LINES) {
      const { chart, calico, synth } = testCalico(
        { version, tierPrefixedNames: true, bgp: {} },
        { nodeCidrs: ['192.168.10.0/24'] },
      );
      new library.HostFirewall(chart, 'hosts', { calico });
      const objects = synth();
      await server.apply(calico.crdChart!.toJson());
      // The server takes a moment to serve a new or changed CRD.
      await eventually(() => server.apply(objects));
    }
    const { spec } = (await server.get('--namespace=kube-system', 'daemonset/calico-node')).spec.template;
    expect(spec.initContainers.map(({ name }: any) => name)).toEqual(['install-cni', 'ebpf-bootstrap']);
    expect((await server.get('ippool/default-ipv4-ippool')).spec.assignmentMode).toBe('Automatic');
  });
});

describeWithUpstreamReleases("the built-in CRDs beside upstream's", () => {
  const server = useApiServer('1.34');

  describe.each(LINES)('of %s', (line) => {
    let sets: Record<'ours' | 'upstream', any[]>;
    beforeAll(async () => {
      const domain = `line-${line.replace('.', '-')}.example`;
      sets = {
        ours: inGroup(testCalico({ version: line }).calico.crdChart!.toJson(), `ours.${domain}`),
        upstream: inGroup(upstreamObjects(line, 'crds.yaml'), `upstream.${domain}`),
      };
      const items = [...sets.ours, ...sets.upstream];
      await server.kubectl(['create', '--validate=false', '-f-'], {
        input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
      });
      await server.awaitCrds();
    });

    test('agree on every good and bad object of the table', async () => {
      const ours = await verdicts(server, sets.ours);
      expect(ours).toEqual(await verdicts(server, sets.upstream));
      expect(Object.values(ours).filter((isAccepted) => isAccepted).length).toBeGreaterThan(30);
      expect(Object.values(ours).filter((isAccepted) => !isAccepted).length).toBeGreaterThan(30);
    });

    test("both store every example's Calico objects, with no field dropped and the same defaults", async () => {
      const objects = exampleObjects(line);
      const storedUnder = async (crds: any[]): Promise<object[]> => {
        const items = objects.map(({ kind, metadata, spec }) => ({
          apiVersion: `${crds[0].spec.group}/v1`,
          kind,
          metadata: { name: metadata.name },
          spec,
        }));
        const output = await server.kubectl(
          ['create', '--dry-run=server', '--validate=strict', '-f-', '--output=jsonpath={.spec}{"\\n"}'],
          { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) },
        );
        return output.split('\n').map((spec) => JSON.parse(spec));
      };
      const stored = await storedUnder(sets.ours);
      expect(new Set(objects.map(({ kind }) => kind)).size).toBeGreaterThanOrEqual(5);
      expect(stored).toMatchObject(objects.map(({ spec }) => spec));
      expect(await storedUnder(sets.upstream)).toEqual(stored);
    });
  });
});

import { readdirSync, readFileSync, rmSync } from 'fs';
import { join } from 'path';
import { ApiObject, Chart, Testing, YamlOutputType } from 'cdk8s';
import { parseAllDocuments } from 'yaml';
import { Calico, CalicoApiGroup, CalicoNetworkPolicy, CalicoRule, ClusterNetwork } from '../src';
import { waveOf } from './support/argo';
import { exampleNames, synthExample } from './support/examples';

const { FILE_PER_APP, FILE_PER_CHART, FILE_PER_RESOURCE, FOLDER_PER_CHART_FILE_PER_RESOURCE } = YamlOutputType;

describe('in every example', () => {
  let clusters: any[][];
  beforeAll(() => {
    clusters = exampleNames().flatMap((name) => synthExample(name).clusters.map(({ objects }) => objects));
  }, 300_000);

  const wavesOf = (objects: any[], kinds: RegExp) => objects.filter(({ kind }) => kinds.test(kind)).map(waveOf);

  test.each([
    ['CRDs come before all else', /^CustomResourceDefinition$/, /^(?!CustomResourceDefinition$)/],
    [
      'tiers and network sets come before the policies that name them',
      /^(Tier|(Global)?NetworkSet)$/,
      /^(Global)?NetworkPolicy$/,
    ],
    [
      'policies come before what turns enforcement on',
      /^(Global)?NetworkPolicy$/,
      /^(HostEndpoint|KubeControllersConfiguration|DaemonSet|Deployment)$/,
    ],
    [
      'settings and admission policies come before pods',
      /^(IPPool|FelixConfiguration|BGP.*|ValidatingAdmission.*)$/,
      /^(DaemonSet|Deployment)$/,
    ],
    ['the check comes after the network', /^(DaemonSet|Deployment)$/, /^Job$/],
  ])('%s', (_, earlier, later) => {
    const gaps = clusters
      .map((objects) => Math.min(...wavesOf(objects, later)) - Math.max(...wavesOf(objects, earlier)))
      .filter(Number.isFinite);
    expect(gaps.length).toBeGreaterThan(0);
    expect(gaps.filter((gap) => gap < 1)).toEqual([]);
  });

  // Argo CD waits for a wave's health, and these are healthy only with one another: a pod needs its network and its
  // certificate.
  test("pods, Services and the pods' certificates share one wave", () => {
    const withoutCas = clusters.flat().filter(({ spec }) => !spec?.isCA);
    expect(new Set(wavesOf(withoutCas, /^(DaemonSet|Deployment|Service|Certificate)$/))).toEqual(new Set([0]));
  });

  test("whatever holds a ${name} is exempt from Flux's substitution", () => {
    const holders = clusters.flat().filter((object) => JSON.stringify(object).includes('${'));
    expect(holders.length).toBeGreaterThan(0);
    expect(
      holders.filter(({ metadata }) => metadata.annotations?.['kustomize.toolkit.fluxcd.io/substitute'] !== 'disabled'),
    ).toEqual([]);
  });
});

test("a chart's labels reach every object but no selector, and its namespace only what follows it", () => {
  const objects = synthExample('gitops').clusters[0].objects.filter(({ kind }) => kind !== 'Namespace');
  // A rule's selector matches a network set by its labels.
  expect(
    objects.filter(({ metadata }) => metadata.labels?.['example.com/team'] !== 'platform').map(({ kind }) => kind),
  ).toEqual(['NetworkSet']);
  expect(JSON.stringify(objects.map(({ spec }) => spec))).not.toContain('example.com/team');
  expect(objects.filter(({ metadata }) => metadata.namespace === 'platform').map(({ kind }) => kind)).toEqual([
    'NetworkSet',
    'NetworkPolicy',
  ]);
});

describe('output types', () => {
  const outdirs: string[] = [];
  afterAll(() => outdirs.forEach((outdir) => rmSync(outdir, { recursive: true })));

  function appOf(yamlOutputType: YamlOutputType) {
    const app = Testing.app({ yamlOutputType });
    outdirs.push(app.outdir);
    return app;
  }

  function addPolicy(chart: Chart, namespace: string) {
    const calico = Calico.fromExisting(chart, `calico-${namespace}`, {
      apiGroup: CalicoApiGroup.CRD_V1,
      version: '3.32',
    });
    new CalicoNetworkPolicy(chart, namespace, {
      calico,
      name: 'closed',
      namespace,
      selector: 'all()',
      ingress: [CalicoRule.deny()],
    });
  }

  test('a single file starts with the CRDs', () => {
    const app = appOf(FILE_PER_APP);
    const chart = new Chart(app, 'network');
    new Calico(chart, 'calico', {
      network: new ClusterNetwork(chart, 'cluster', { podCidrs: ['10.244.0.0/16'], serviceCidrs: ['10.96.0.0/12'] }),
    });
    app.synth();
    const kinds = parseAllDocuments(readFileSync(join(app.outdir, 'app.k8s.yaml'), 'utf8')).map((document) =>
      document.get('kind'),
    );
    expect(kinds.lastIndexOf('CustomResourceDefinition')).toBe(22);
  });

  test.each([
    ['FILE_PER_RESOURCE', FILE_PER_RESOURCE, ['one', 'two']],
    ['FOLDER_PER_CHART_FILE_PER_RESOURCE', FOLDER_PER_CHART_FILE_PER_RESOURCE, ['one', 'one']],
  ])('%s is refused where a policy would overwrite its namesake', (name, type, charts) => {
    const app = appOf(type);
    ['shop', 'bank'].forEach((namespace, index) =>
      addPolicy((app.node.tryFindChild(charts[index]) as Chart) ?? new Chart(app, charts[index]), namespace),
    );
    expect(() => app.synth()).toThrow(
      `${charts[1]}/bank/Resource: yamlOutputType ${name} would write it over ` +
        'one/shop/Resource in NetworkPolicy.closed.k8s.yaml; ' +
        'give one of them another name, or use FILE_PER_CHART',
    );
  });

  test("the app's own object may not overwrite a policy either", () => {
    const app = appOf(FILE_PER_RESOURCE);
    const chart = new Chart(app, 'one');
    addPolicy(chart, 'shop');
    new ApiObject(chart, 'own', {
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name: 'closed' },
    });
    expect(() => app.synth()).toThrow('one/own: yamlOutputType FILE_PER_RESOURCE would write it over one/shop/');
  });

  test.each([FILE_PER_CHART, FOLDER_PER_CHART_FILE_PER_RESOURCE])(
    'namesakes in two charts each get a file with type %i',
    (type) => {
      const app = appOf(type);
      for (const namespace of ['shop', 'bank']) addPolicy(new Chart(app, namespace), namespace);
      app.synth();
      expect(
        readdirSync(app.outdir, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.yaml')),
      ).toHaveLength(2);
    },
  );
});

import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { join } from 'path';
import { Yaml } from 'cdk8s';
import { CalicoCrds } from '../../../src';
import { testCalico } from '../support';

const folder = mkdtempSync(join(tmpdir(), 'netfabric-crds-'));
afterAll(() => rmSync(folder, { recursive: true }));

const builtIn = testCalico().calico.crdChart!.toJson();
const text = Yaml.stringify(...builtIn);

function fromFile(content: string | Buffer, kubernetesVersion?: string) {
  const file = join(folder, 'crds.yaml');
  writeFileSync(file, content);
  return testCalico({ crds: CalicoCrds.fromFile(file) }, { kubernetesVersion }).calico.crdChart!.toJson();
}

test('the CRDs get a file of their own, and no file is renumbered', () => {
  const { app } = testCalico();
  app.synth();
  expect(readdirSync(app.outdir)).toEqual(['prod-crds.k8s.yaml', 'prod.k8s.yaml']);
});

test("the built-in ones are Calico's 22 kinds and ClusterNetworkPolicy, in upstream's scopes", () => {
  expect(builtIn).toHaveLength(23);
  const kinds = (keep: (spec: any) => unknown) =>
    builtIn.filter(({ spec }) => keep(spec)).map(({ spec }) => spec.names.plural);
  expect(kinds((spec) => spec.versions[0].subresources)).toEqual([
    'kubecontrollersconfigurations',
    'clusternetworkpolicies',
  ]);
  expect(kinds((spec) => spec.scope === 'Namespaced')).toEqual([
    'networkpolicies',
    'networksets',
    'stagedkubernetesnetworkpolicies',
    'stagednetworkpolicies',
  ]);
  expect(kinds(() => true)).toEqual(expect.arrayContaining(['blockaffinities', 'caliconodestatuses', 'ipamconfigs']));
  for (const { metadata } of builtIn) {
    expect(metadata.annotations['argocd.argoproj.io/sync-options']).toBe('Prune=false,Delete=false');
  }
});

test('the built-in ones hold no descriptions', () => {
  expect(text).not.toMatch(/description: \S/);
});

test('external ones emit no chart', () => {
  const { app, calico } = testCalico({ crds: CalicoCrds.external() });
  expect([calico.crdChart, app.charts.length]).toEqual([undefined, 1]);
});

test.each([
  ['as it is', text],
  ['with a byte order mark and Windows line ends', `\ufeff${text.replace(/\n/g, '\r\n')}`],
  ['inside a whole install', `---\n# a comment\n---\nkind: ConfigMap\nmetadata: {name: a}\n---\n${text}`],
  [
    'as kubectl get prints it',
    JSON.stringify({
      kind: 'List',
      items: builtIn.map((crd) => ({ ...crd, metadata: { ...crd.metadata, uid: '1' }, status: {} })),
    }),
  ],
])('a file %s gives its CRDs', (_, content) => {
  expect(fromFile(content)).toEqual(builtIn);
});

test.each([
  [
    'that lacks a kind',
    Yaml.stringify(...builtIn.filter(({ spec }) => spec.names.kind !== 'Tier')),
    'lacks Tier of crd.projectcalico.org',
  ],
  ['that is an error page', '404: Not Found', 'lacks 22 kinds'],
  [
    'that was cut short',
    text.slice(0, text.lastIndexOf('storage:')),
    'has an incomplete definition of "clusternetworkpolicies.policy.networking.k8s.io',
  ],
  ['that lost a line', text.replace('  scope: Cluster\n', ''), 'has an incomplete definition of "bgpconfigurations'],
  ['in UTF-16', Buffer.from(`\ufeff${text}`, 'utf16le'), /crds.yaml:1: .*UTF-16.*save it as UTF-8/],
  [
    'with an empty metadata',
    `# CRDs\nkind: CustomResourceDefinition\nmetadata:\nspec: {group: crd.projectcalico.org}\n---\n${text}`,
    'crds.yaml:2: has an incomplete definition of a kind',
  ],
  ['with an anchor that holds itself', `a: &a [*a]\n---\n${text}`, 'crds.yaml:1: has an anchor that holds itself'],
  ['of 17 MiB', '#'.repeat(17 * 1024 * 1024), 'is larger than the limit of 16 MiB'],
  ['that is no YAML', `${text}\n\t{[`, 'cannot be read as YAML'],
])('a file %s is refused', (_, content, message) => {
  expect(() => fromFile(content)).toThrow(message);
});

test('a missing file or a URL is refused', () => {
  expect(() => testCalico({ crds: CalicoCrds.fromFile(join(folder, 'none')) })).toThrow(/prod\/calico: crds .*ENOENT/);
  expect(() => testCalico({ crds: CalicoCrds.fromFile('https://crds.invalid/crds.yaml') })).toThrow(
    'is a URL, but synth reads no network',
  );
});

test("rules that the cluster's Kubernetes cannot compile are refused", () => {
  const newer = text.replace('rule: self == oldSelf', 'rule: isCIDR(self)');
  expect(() => fromFile(newer, '1.25')).toThrow(
    'crds has rules that need Kubernetes 1.31, but kubernetesVersion is 1.25',
  );
  expect(fromFile(newer, '1.34')).toHaveLength(23);
});

import { symlinkSync } from 'fs';
import { join } from 'path';
import { run } from '../../src/cli/run';
import {
  ALLOW,
  calicoPolicy,
  deployment,
  fileOf,
  folderOf,
  from,
  kubernetesPolicy,
  manifest,
  service,
  SHOP,
  tcp,
  yamlOf,
} from '../support/manifests';

const closed = calicoPolicy('shop/closed', 'all()', { ingress: [] });
const intoDb = (rule: object) =>
  calicoPolicy('shop/db', "app == 'db'", { ingress: [{ ...ALLOW, ...rule, ...tcp(5432) }] });
const shop = (rule: object) => [intoDb(rule), closed, service('shop/db', 80, 5432), ...SHOP];
const RIGHT = fileOf(shop(from('api')));
const WIDER = fileOf(shop({ source: { selector: 'all()' } }));
const BY_CIDR = fileOf(shop({ source: { nets: ['10.0.0.0/8'] } }));
const MISTYPED = fileOf(shop(from('apii')));
const FILES: Record<string, string> = { RIGHT, WIDER, BY_CIDR, MISTYPED, EMPTY: folderOf({}) };

const command = (line: string, ...more: string[]) =>
  run([...line.split(' ').map((word) => FILES[word] ?? word), ...more]);
const apiToDb = (path: string) => command('reach --from shop/api --to shop/db --port tcp/5432', path);

test.each<[string, number, string]>([
  ['reach RIGHT --from shop/api --to shop/db --port tcp/5432', 0, 'shop/api to shop/db on TCP 5432: allowed\n'],
  ['reach RIGHT --from shop/web --to shop/db --port 5432/TCP', 1, 'denied by the end of tier default'],
  [
    'reach BY_CIDR --from shop/api --to shop/db --port 5432',
    3,
    'depends on the IP family, and on the address of shop/api',
  ],
  ['reach BY_CIDR --from shop/api --to shop/db --port 5432 --pod-cidr 10.244.0.0/16', 0, ': allowed'],
  [
    'reach RIGHT --from pod:shop/app=api --to service:shop/db --port 80',
    0,
    'a pod in shop with app=api to Service shop/db',
  ],
  ['reach RIGHT --from 203.0.113.9 --to shop/db --port icmp/8', 1, 'on ICMP type 8: denied'],
  ['map RIGHT --namespace shop', 0, 'FROM'],
  ['diff RIGHT RIGHT', 0, 'No connection changes.'],
  ['diff RIGHT WIDER', 1, 'opens   shop/web  shop/db  TCP 5432'],
  ['diff EMPTY RIGHT --output markdown', 1, '| opens | `shop/api` | `shop/db` | TCP 5432 |'],
  ['lint RIGHT', 0, 'No findings.'],
  ['lint MISTYPED', 1, 'in.yaml:1: warning [selector-matches-nothing] NetworkPolicy shop/db'],
  ['lint MISTYPED --skip selector-matches-nothing', 0, 'No findings.'],
  ['--help', 0, 'Examples:'],
  ['reach --help', 0, 'Exit status: 0 allowed; 1 denied; 3 depends; 2 bad input or usage.'],
])('%s exits with %i', async (line, status, text) => {
  expect(await command(line)).toEqual({ status, stdout: expect.stringContaining(text), stderr: '' });
});

test.each([
  ['mop RIGHT', '"mop" is not a command; did you mean map?'],
  ['map', 'no PATH is given'],
  ['map RIGHT --outptu json', 'did you mean --output?'],
  ['map RIGHT --output jsno', '--output "jsno"'],
  ['map RIGHT --namespace shopp', 'did you mean shop?'],
  ['map RIGHT --pod-cidr 10.244.0.1/16', 'did you mean "10.244.0.0/16"?'],
  ['map nowhere.yaml', 'nowhere.yaml: there is no such file or folder'],
  ['lint EMPTY', 'has no Kubernetes objects'],
  ['diff RIGHT', '1 path given; give two'],
  ['reach RIGHT --from shop/api --to shop/db', '--port is required'],
  ['reach RIGHT --from shop/api --to shop/dbb --port 1', 'no workload "shop/dbb"; did you mean shop/db?'],
  ['reach RIGHT --from shop/api --to pod:shop:app=db --port 1', '"shop:app=db" is not a valid name'],
  ['reach RIGHT --from shop/api --to pod:shop/app=db;tier=a --port 1', 'is not a list of labels'],
  ['reach RIGHT --from shop/api --to pod:shop/app=d* --port 1', '"d*" is not a label value'],
  ['reach RIGHT --from shop/api --to shop/db --port tcp/70000', '70000'],
])('%s exits with 2, and writes only an error', async (line, text) => {
  expect(await command(line)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(text) });
});

describe('input', () => {
  const policy = kubernetesPolicy('shop/db', 'db', { ingress: null });
  const text = yamlOf([...SHOP, policy]);

  test.each<[string, () => string]>([
    ['Windows line ends and a byte order mark', () => fileOf(`\ufeff${text.replace(/\n/g, '\r\n')}`)],
    ['a JSON List', () => folderOf({ 'a.json': JSON.stringify({ items: [...SHOP, policy], kind: 'List' }) })],
    [
      'folders with other files',
      () => folderOf({ 'a/b.yml': text, 'values.yaml': 'a: 1', 'empty.yaml': '# no', 'x.md': '{' }),
    ],
    ['the same policy twice', () => folderOf({ 'a.yaml': text, 'b.yaml': yamlOf([policy]) })],
    [
      'a link that leads in a circle',
      () => {
        const folder = folderOf({ 'a.yaml': text });
        symlinkSync(folder, join(folder, 'again'));
        return folder;
      },
    ],
  ])('is read from %s', async (_, write) => {
    expect(await apiToDb(write())).toMatchObject({ status: 1, stderr: '' });
  });

  test("a dump's ReplicaSets and Pods count as their Deployment", async () => {
    const ownedBy = (kind: string, name: string, object: any) => ({
      ...object,
      metadata: { ...object.metadata, ownerReferences: [{ kind, name }] },
    });
    const replicaSet = ownedBy('Deployment', 'api', { ...deployment('shop/api-1'), kind: 'ReplicaSet' });
    const pod = ownedBy(
      'ReplicaSet',
      'api-1',
      manifest('v1', 'Pod', 'shop/api-1-x', {}, { 'app': 'api', 'pod-template-hash': '1' }),
    );
    const { stdout } = await command('diff RIGHT', fileOf([...shop(from('api')), replicaSet, pod]));
    expect(stdout).toBe('No connection changes.\n');
  });

  test.each<[string, Record<string, string>, RegExp]>([
    [
      'a misspelt field',
      { 'a.yaml': text.replace('podSelector', 'podSelecter') },
      /a\.yaml:\d+: .*"podSelecter".*did you mean podSelector\?/,
    ],
    [
      'a misspelt kind',
      { 'a.yaml': text.replace('NetworkPolicy', 'Networkpolicy') },
      /a\.yaml:\d+: .*did you mean NetworkPolicy\?/,
    ],
    [
      "a workload's misspelt kind",
      { 'a.yaml': text.replace('Deployment', 'deployment') },
      /a\.yaml:\d+: kind "deployment" is unknown; did you mean Deployment\?/,
    ],
    [
      'a kind with a stray character',
      { 'a.yaml': text.replace('NetworkPolicy', 'NetworkPolicy.') },
      /did you mean NetworkPolicy\?/,
    ],
    [
      'a misspelt API group',
      { 'a.yaml': text.replace('networking.k8s', 'network.k8s') },
      /did you mean networking\.k8s\.io\?/,
    ],
    [
      'a placeholder',
      { 'a.yaml': yamlOf([kubernetesPolicy('a/b', '${APP}', {})]) },
      /a\.yaml:1: .*"\$\{APP\}" has a placeholder; render/,
    ],
    ['a bad namespace', { 'a.yaml': yamlOf([deployment('Shop/api')]) }, /a\.yaml:1: .*"Shop" is not the name of a/],
    ['a Go template', { 'a.yaml': 'kind: {{ .Values.kind }}' }, /a\.yaml:1: .*helm template/],
    [
      'a kustomization',
      { 'a.yaml': text, 'kustomization.yaml': '' },
      /is a kustomization; render it with `kubectl kustomize/,
    ],
    [
      'two policies of one name',
      { 'a.yaml': text, 'b.yaml': yamlOf([kubernetesPolicy('shop/db', 'api', {})]) },
      /b\.yaml:1: .* is also at .*a\.yaml:\d+/,
    ],
  ])('with %s is refused, with its place and the fix', async (_, files, message) => {
    expect(await apiToDb(folderOf(files))).toEqual({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
  });

  test('that cannot be read is named beside every answer', async () => {
    const path = fileOf([...SHOP, manifest('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'flux/mesh', {})]);
    expect((await command('map', path)).stderr).toMatch(/^Note: HelmRelease flux\/mesh .* cannot be read/);
    expect((await command('map -o markdown', path)).stdout).toContain('> **Note:** HelmRelease flux/mesh');
    expect(JSON.parse((await command('map -o json', path)).stdout).caveats).toMatchObject([{ id: 'input-not-read' }]);
  });
});

describe('output', () => {
  const json = async (line: string) => JSON.parse((await command(`${line} --output json`)).stdout);

  test('JSON has the shape that the docs give', async () => {
    const ends = { from: 'shop/web', to: 'shop/db', ports: ['TCP 5432'], unknowns: [] };
    const map = await json('map WIDER');
    expect(map).toMatchObject({ version: 1, caveats: [], assumptions: expect.any(Array) });
    expect(map.connections).toContainEqual({ ...ends, verdict: 'allowed' });
    expect(map.peers).toContainEqual({ type: 'outside', name: '0.0.0.0/0 and ::/0', cidrs: ['0.0.0.0/0', '::/0'] });
    expect((await json('diff RIGHT WIDER')).changes).toEqual([
      { ...ends, change: 'opens', before: 'denied', after: 'allowed' },
    ]);

    const policy = { kind: 'NetworkPolicy', namespace: 'shop', name: 'db', location: `${WIDER}:1` };
    const steps = [{ action: 'Allow' }, { place: 'ingress of shop/db', tier: 'default', policy, rule: 'ingress[0]' }];
    expect(await json('reach WIDER --from shop/web --to shop/db --port 5432')).toMatchObject({
      ...ends,
      cases: [{ steps }],
    });
    expect((await json('lint MISTYPED')).findings).toMatchObject([
      { id: 'selector-matches-nothing', hazard: false, object: { name: 'db' } },
    ]);
  });

  test('a large picture shows namespaces in place of workloads', async () => {
    const many = Array.from({ length: 40 }, (_, index) => deployment(`team-${index % 2}/app-${index}`));
    const { stdout } = await command('map -o mermaid', fileOf(many));
    expect(stdout.match(/(?<=<b>).*(?=<\/b>)/g)!.sort()).toEqual([
      'namespace team-0',
      'namespace team-1',
      'outside addresses',
    ]);
    expect(stdout).toContain('|"400 connections"|');
  });

  const NAME = 'a"]|`<img>@ann\x1b[2J\nclick n0';
  const odd = fileOf([deployment(`shop/${NAME}`)]);
  const withOddName = async (line: string) => (await command(line, odd)).stdout;

  test.each(['map', 'diff EMPTY', 'lint'])('a name stays text in each output of %s', async (line) => {
    const table = await withOddName(line);
    expect(table).toContain('@ann\\u001b[2J\\u000aclick n0');
    expect(table).not.toContain('\x1b');
    const markdown = await withOddName(`${line} -o markdown`);
    expect(markdown).toContain('&#124;&#96;&#60;img&#62;&#64;ann');
    expect(markdown).not.toMatch(/<img|@ann|^click/m);
    expect(JSON.stringify(JSON.parse(await withOddName(`${line} -o json`)))).toContain(
      JSON.stringify(NAME).slice(1, -1),
    );
  });

  test('a name stays text in a picture, an explanation and an error', async () => {
    const picture = await withOddName('map -o mermaid');
    expect(picture).toContain('a#34;#93;#124;#96;#60;img#62;#64;ann');
    expect(picture).not.toMatch(/^click/m);
    const { stdout } = await command('reach --from node --port 1 --to', `shop/${NAME}`, odd);
    const { stderr } = await command('reach --from node --port 1 --to other', odd);
    for (const output of [stdout, stderr]) expect(output).toContain('@ann\\u001b[2J\\u000aclick n0');
  });
});

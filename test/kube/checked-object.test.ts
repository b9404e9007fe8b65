import { ApiObject, ApiObjectMetadataDefinition, JsonPatch, Yaml } from 'cdk8s';
import { CalicoGlobalNetworkSet, CalicoNetworkPolicy, CalicoRule, ClusterNetworkProps, NetworkCheck } from '../../src';
import { existingCalico } from '../calico/support';
import { testGateway } from '../openvpn/support';
import { testCluster } from '../support/cluster';

describe('text', () => {
  function annotatedRule(note: string) {
    const { chart, calico, find } = existingCalico();
    const ingress = [CalicoRule.allow({ source: { nets: ['10.0.0.0/8'] }, annotations: { note } })];
    new CalicoNetworkPolicy(chart, 'db', { calico, namespace: 'shop', selector: 'all()', ingress });
    return find('NetworkPolicy').spec.ingress[0].metadata.annotations.note;
  }

  test('a line separator, which would cut an Allow from its source, is refused with its place', () => {
    expect(() => annotatedRule('a\nb\u2028    - action: Log')).toThrow(
      'prod/db: NetworkPolicy db: spec.ingress[0].metadata.annotations.note "a\\nb\\u2028    - action: Log" ' +
        'has the character U+2028, which kubectl would read as a line break',
    );
  });

  test.each([
    ['a\u0085b', 'U+0085'],
    ['a\u2029b', 'U+2029'],
    ['a\u007fb', 'U+007F'],
    ['a\ud800b', 'U+D800'],
    ['a\uffffb', 'U+FFFF'],
    ['\ta\nb', 'starts with white space'],
    [' \n', 'starts with white space'],
    ['a line that is long enough to be folded\r\n \nb', 'has a line of one space'],
    ['<<', 'merge key'],
    ...['0o17', '0O17', '0X1F', '0B1', '1e1_0'].map((text) => [text, 'read by kubectl as a number']),
  ])('%j is refused', (text, message) => {
    expect(() => annotatedRule(text)).toThrow(message);
  });

  test.each(['0755', '1e3', '1.10', '0x1F', '1_000', '.5', '5.', '+1', 'yes'])(
    '%s passes, as cdk8s quotes it',
    (text) => {
      expect(Yaml.stringify({ a: annotatedRule(text) })).toBe(`a: "${text}"\n`);
    },
  );

  test.each(['Zoë 😀', 'a\r\nb', ' a\n\tb\n', '\0'])('%j passes', (text) => {
    expect(annotatedRule(text)).toBe(text);
  });

  test('a lazy object, a JSON patch, a key and the check Job are checked too', () => {
    expect(testGateway({ annotations: { a: '\u2028' } }).synth).toThrow('Deployment vpn: spec.template.metadata');
    const { chart, network, synth } = testCluster();
    const job = new NetworkCheck(chart, 'check', { network }).apiObject('Job');
    job.addJsonPatch(JsonPatch.add('/spec/extra', { '0o17': 1 }));
    expect(synth).toThrow('prod/check: Job check: spec.extra "0o17" would be written without quotes');
  });
});

describe('size', () => {
  const ID = 'object-needs-server-side-apply';
  const SYNC_OPTIONS = 'argocd.argoproj.io/sync-options';

  /** Each address takes 21 bytes of JSON: `"198.100.100.100/32",`. */
  function withSet(count: number, facts: Partial<ClusterNetworkProps> = {}) {
    const cluster = existingCalico({}, facts);
    const octet = (n: number) => 100 + (Math.floor(n) % 100);
    const nets = Array.from({ length: count }, (_, n) => `198.${octet(n / 1e4)}.${octet(n / 100)}.${octet(n)}`);
    return { ...cluster, set: new CalicoGlobalNetworkSet(cluster.chart, 'set', { calico: cluster.calico, nets }) };
  }

  test('12,400 addresses fit in 256 KiB', () => {
    const { find, warningIds } = withSet(12_400);
    expect(find('GlobalNetworkSet').metadata.annotations[SYNC_OPTIONS]).toBeUndefined();
    expect(warningIds()).toEqual([]);
  });

  test("12,500 get one printed warning and Argo CD's option, beside the options that are there", () => {
    const { chart, set, warningIds } = withSet(12_500);
    set.apiObject('GlobalNetworkSet').metadata.addAnnotation(SYNC_OPTIONS, 'Prune=false');
    const warn = jest.spyOn(console, 'warn').mockImplementation(() => {});
    chart.toJson();
    expect(chart.toJson()[0].metadata.annotations[SYNC_OPTIONS]).toBe('Prune=false,ServerSideApply=true');
    expect(warn.mock.calls).toEqual([[expect.stringMatching(/prod\/set: .* 258 KiB.*kubectl apply --server-side/)]]);
    expect(warningIds()).toEqual([ID]);
  });

  test('under strict that is an error, until it is acknowledged', () => {
    const { synth, network, set, warningIds } = withSet(12_500, { strict: true });
    expect(warningIds()).toEqual([ID]);
    expect(synth).toThrow(`[${ID}] (an error, as strict is set)`);
    network.acknowledge(ID, set);
    expect(synth()).toHaveLength(1);
  });

  test.each([
    ['/spec/extra', 'x'.repeat(1536 * 1024), /prod\/set: GlobalNetworkSet set would take 1537 KiB.* etcd/],
    ['/spec/extra', '&'.repeat(256 * 1024), 'would take 1537 KiB'],
    ['/metadata/annotations/a', 'x'.repeat(256 * 1024), 'has annotations that exceed the 256 KiB'],
  ])('what no cluster stores is refused, also from a patch of %s', (path, value, message) => {
    const { synth, set } = withSet(1);
    set.apiObject('GlobalNetworkSet').addJsonPatch(JsonPatch.add(path, value));
    expect(synth).toThrow(message);
  });
});

describe('metadata', () => {
  function synthWith(edit: (metadata: ApiObjectMetadataDefinition) => void) {
    const { chart, calico, find } = existingCalico();
    edit(ApiObject.of(new CalicoGlobalNetworkSet(chart, 'office', { calico, nets: ['192.0.2.0/24'] })).metadata);
    return find('GlobalNetworkSet').metadata;
  }

  test.each([
    ['team', 'x'.repeat(64), 'is not a label value'],
    ['team', 'shop ', 'metadata.labels.team "shop " has white space at an end'],
    ['Example.com/team', 'shop', 'prod/office: GlobalNetworkSet office: metadata.labels "Example.com/team" is not a'],
  ])('the label %s=%s is refused', (key, value, message) => {
    expect(() => synthWith((metadata) => metadata.addLabel(key, value))).toThrow(message);
  });

  test.each(['', 'x'.repeat(63), '${cluster}', '{{ .Release.Name }}'])('the label value %j passes', (value) => {
    expect(synthWith((metadata) => metadata.addLabel('team', value)).labels.team).toBe(value);
  });

  test("an annotation's key may have capitals in its domain, but no other characters", () => {
    const annotate = (key: string) => synthWith((metadata) => metadata.addAnnotation(key, 'a b')).annotations[key];
    expect(annotate('Example.com/note')).toBe('a b');
    expect(() => annotate('example.com$note')).toThrow('metadata.annotations "example.com$note" is not a valid key');
  });
});

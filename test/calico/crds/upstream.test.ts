import { CalicoCrds } from '../../../src';
import { describeWithUpstreamReleases, LINES, upstreamObjects, upstreamPath } from '../../support/calico-releases';
import { testCalico } from '../support';

const LIMITS = ['default', 'pattern', 'required', 'minimum', 'maximum', 'maxLength', 'minItems', 'maxItems'];

/** One line of text for each field, limit and default below a schema, and for each place that has a rule. */
function traitsOf(schema: any, path: string): string[] {
  const isIntOrString = schema['x-kubernetes-int-or-string'];
  const limits = isIntOrString ? [] : LIMITS.filter((keyword) => keyword in schema);
  return [
    `${path} is ${isIntOrString ? 'intOrString' : schema.type}`,
    ...limits.map((keyword) => `${path} ${keyword} ${schema[keyword]}`),
    ...(schema.enum ? [`${path} enum ${schema.enum}`] : []),
    ...(schema['x-kubernetes-validations'] ? [`${path} has rules`] : []),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, field]) => traitsOf(field, `${path}.${name}`)),
    ...(schema.items ? traitsOf(schema.items, `${path}[]`) : []),
  ];
}

function crdTraits({ metadata, spec }: any): string[] {
  const [{ name, subresources, schema }] = spec.versions;
  return [
    `${metadata.name} is ${spec.scope} in ${name}, with ${Object.keys(subresources ?? {})}`,
    ...traitsOf(schema.openAPIV3Schema, spec.names.kind),
  ];
}

const INTENDED = [
  // The API server supplies these.
  /^\w+\.(apiVersion|kind|metadata)\b|^\w+ required metadata,spec/,
  // These keep whatever they are given, and only fill in defaults.
  /^\w+\.status\.|^\w+\.status required|^(BlockAffinity|ClusterInformation|IPAMBlock|IPAMHandle)\.spec\S* (?!default)/,
  // The format `cidr` takes the place of a rule that needs Kubernetes 1.31.
  /^ClusterNetworkPolicy\S+networks\[\] has rules/,
];

describeWithUpstreamReleases("upstream's crds.yaml", () => {
  test.each(LINES)('of %s has no kind, field, limit, default or rule that the built-in CRDs lack', (version) => {
    const ours = new Set(testCalico({ version }).calico.crdChart!.toJson().flatMap(crdTraits));
    const missing = upstreamObjects(version, 'crds.yaml')
      .flatMap(crdTraits)
      .filter((trait) => !ours.has(trait) && !INTENDED.some((pattern) => pattern.test(trait)));
    expect(missing).toEqual([]);
  });

  test.each(LINES)('of %s is taken by an install of that line alone', (line) => {
    const crds = CalicoCrds.fromFile(upstreamPath(line, 'crds.yaml'));
    const otherLine = LINES[LINES.indexOf(line) + 1] ?? LINES[LINES.length - 2];
    expect(testCalico({ version: line, crds }).calico.crdChart).toBeDefined();
    expect(() => testCalico({ version: otherLine, crds })).toThrow(`has the CRDs of Calico ${line}`);
  });
});

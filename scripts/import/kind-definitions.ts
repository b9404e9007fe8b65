// Writes imports/calico/LINE.json, from which the library builds its CRDs.
import { choicesOf, mapSchema, plainSchemaOf, Upstream } from './upstream-schema';
import { KindDefinition, Schema } from '../../src/calico/schemas';

/** The kinds that hold Calico's own state. They keep whatever they are given, so that no patch release loses data. */
const INTERNAL_KINDS = ['BlockAffinity', 'ClusterInformation', 'IPAMBlock', 'IPAMHandle'];

/** Unsigned in Calico, but declared as signed 32-bit integers, which a four-byte AS number or a high mask exceeds. */
const UNSIGNED_FIELDS = ['asNumber', 'localASNumber', 'asPathPrefix', 'prefix', 'iptablesMarkMask', 'nftablesMarkMask'];

const OPEN_OBJECT: Schema = { 'type': 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** The same constraints in fewer keywords, since every synth writes them out. */
function compact(schema: Upstream, field: string): Upstream {
  if (schema['x-kubernetes-int-or-string']) return { 'x-kubernetes-int-or-string': true };
  const isUnsigned = schema.format === 'int32' && UNSIGNED_FIELDS.includes(field);
  const listType = schema['x-kubernetes-list-type'];
  return {
    ...schema,
    ...(isUnsigned && { format: 'int64', minimum: 0, maximum: 2 ** 32 - 1 }),
    'enum': choicesOf(schema),
    'allOf': undefined,
    'x-kubernetes-list-type': listType === 'atomic' ? undefined : listType,
  };
}

/** Upstream checks these CIDRs with a rule that needs Kubernetes 1.31. The format does the same on every version. */
function withCidrFormat(schema: Upstream, field: string): Upstream {
  return field === 'networks' && schema.type === 'string' ? { ...schema, format: 'cidr' } : schema;
}

function writtenSchema(crd: Upstream): Schema {
  const { properties, required } = plainSchemaOf(crd);
  let spec = mapSchema(properties.spec, compact);
  if (crd.spec.names.kind === 'ClusterNetworkPolicy') spec = mapSchema(spec, withCidrFormat);
  return {
    type: 'object',
    required: required?.includes('spec') ? ['spec'] : undefined,
    // Only controllers write a status.
    properties: { spec, status: properties.status && OPEN_OBJECT },
  };
}

/** An open object that still fills in upstream's defaults. */
function internalSchema(crd: Upstream): Schema {
  const fields = Object.entries<Schema>(plainSchemaOf(crd).properties.spec.properties);
  const defaulted = fields.filter(([, field]) => field.default !== undefined);
  if (defaulted.length === 0) return OPEN_OBJECT;
  return { ...OPEN_OBJECT, properties: { spec: { ...OPEN_OBJECT, properties: Object.fromEntries(defaulted) } } };
}

function definitionOf(crd: Upstream): KindDefinition {
  const { group, names, scope, versions } = crd.spec;
  if (versions.length !== 1) throw new Error(`${names.kind} has several versions, and the import task knows of one`);
  const [{ name, subresources, additionalPrinterColumns }] = versions;
  return {
    group,
    version: name,
    plural: names.plural,
    shortNames: names.shortNames,
    scope,
    apiApproval: crd.metadata.annotations?.['api-approved.kubernetes.io'],
    hasStatusSubresource: subresources?.status && true,
    printerColumns: additionalPrinterColumns?.map((column: Upstream) => ({ ...column, description: undefined })),
    schema: INTERNAL_KINDS.includes(names.kind) ? internalSchema(crd) : writtenSchema(crd),
  };
}

const MAX_LINE_LENGTH = 200;

/** JSON with about one line for each field, so that a diff shows which field changed. */
function format(value: unknown, indent: string = ''): string {
  const line = JSON.stringify(value);
  if (typeof value !== 'object' || Array.isArray(value) || line.length <= MAX_LINE_LENGTH) return line;
  const rows = Object.entries(value!)
    .filter(([, each]) => each !== undefined)
    .map(([key, each]) => `${indent} ${JSON.stringify(key)}: ${format(each, `${indent} `)}`);
  return `{\n${rows.join(',\n')}\n${indent}}`;
}

export function kindDefinitionsJson(crds: readonly Upstream[]): string {
  return `${format(Object.fromEntries(crds.map((crd) => [crd.spec.names.kind, definitionOf(crd)])))}\n`;
}

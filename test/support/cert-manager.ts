/** The part of OpenAPI that the schemas below use. */
interface Schema {
  readonly type: 'object' | 'array' | 'string' | 'integer' | 'boolean';
  readonly properties?: Record<string, Schema>;
  readonly required?: string[];
  readonly items?: Schema;
  readonly enum?: unknown[];
  readonly pattern?: string;
}

const text: Schema = { type: 'string' };
const choice = (...words: string[]): Schema => ({ type: 'string', enum: words });
const list = (items: Schema): Schema => ({ type: 'array', items });
const object = (properties: Record<string, Schema>, required?: string[]): Schema => ({
  type: 'object',
  properties,
  required,
});
const goDuration: Schema = { type: 'string', pattern: '^([0-9]+[hms])+$' };

const issuerSpec = object({ selfSigned: object({}), ca: object({ secretName: text }, ['secretName']) });

/**
 * The `spec` of each kind of cert-manager.io/v1: the fields that the library could write, and the limits that
 * cert-manager's webhook adds.
 */
const SPECS: Record<string, Schema> = {
  Issuer: issuerSpec,
  ClusterIssuer: issuerSpec,
  Certificate: object(
    {
      secretName: { type: 'string', pattern: '^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$' },
      commonName: { type: 'string', pattern: '^.{1,64}$' },
      dnsNames: list(text),
      duration: goDuration,
      renewBefore: goDuration,
      isCA: { type: 'boolean' },
      usages: list(choice('digital signature', 'key encipherment', 'cert sign', 'server auth', 'client auth')),
      issuerRef: object({ name: text, kind: text, group: text }, ['name']),
      privateKey: object({
        algorithm: choice('RSA', 'ECDSA', 'Ed25519'),
        size: { type: 'integer' },
        encoding: choice('PKCS1', 'PKCS8'),
        rotationPolicy: choice('Never', 'Always'),
      }),
    },
    ['secretName', 'issuerRef'],
  ),
};

/** The schema of a whole object, for a stand-in CRD that refuses unknown fields. */
export function certManagerSchema(kind: string): object {
  return object({ spec: SPECS[kind] }, ['spec']);
}

/** What cert-manager would refuse in the objects of its own group; the others are skipped. */
export function certManagerProblems(objects: readonly any[]): string[] {
  return objects
    .filter(({ apiVersion }) => apiVersion.startsWith('cert-manager.io/'))
    .flatMap(({ apiVersion, kind, metadata, spec }) => {
      const name = `${kind} ${metadata.name}`;
      return apiVersion === 'cert-manager.io/v1' && SPECS[kind]
        ? problems(spec, SPECS[kind], `${name}: spec`)
        : [`${name}: unknown kind in ${apiVersion}`];
    });
}

function problems(value: any, schema: Schema, path: string): string[] {
  const type = Array.isArray(value) ? 'array' : Number.isInteger(value) ? 'integer' : typeof value;
  if (type !== schema.type) return [`${path} is not of type ${schema.type}`];
  if (schema.enum && !schema.enum.includes(value)) return [`${path} is not one of ${schema.enum.join(', ')}`];
  if (schema.pattern && !new RegExp(schema.pattern).test(value)) return [`${path} does not match ${schema.pattern}`];
  if (schema.items) {
    return value.flatMap((item: unknown, index: number) => problems(item, schema.items!, `${path}[${index}]`));
  }
  const { properties, required = [] } = schema;
  if (!properties) return [];
  return [
    ...required.filter((key) => !(key in value)).map((key) => `${path}.${key} is missing`),
    ...Object.keys(value).flatMap((key) =>
      properties[key] ? problems(value[key], properties[key], `${path}.${key}`) : [`${path}.${key} is unknown`],
    ),
  ];
}

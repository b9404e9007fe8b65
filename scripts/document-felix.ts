// Adds the fields of the `felix` prop to API.md, which otherwise leaves out the generated `crd` types.
import { appendFileSync, readFileSync } from 'fs';
import { join } from 'path';
import { SET_BY_PROPS } from '../src/calico/felix/owned';

/** A type, a property or an enum member of jsii's assembly. */
type Declaration = Record<string, any>;

const ROOT = join(__dirname, '..');
const types: Record<string, Declaration> = JSON.parse(readFileSync(join(ROOT, '.jsii'), 'utf8')).types;
const replacements = new Map(Object.entries(SET_BY_PROPS).map(([field, prop]) => [field.toLowerCase(), prop]));

const textOf = ({ docs }: Declaration): string => [docs.summary, docs.remarks].filter(Boolean).join(' ');

function typeName(type: Declaration): string {
  if (type.primitive) return type.primitive;
  if (type.fqn) return `crd.${types[type.fqn].name}`;
  const element = typeName(type.collection.elementtype);
  return type.collection.kind === 'array' ? `${element}[]` : `{ [key: string]: ${element} }`;
}

function defaultOf({ docs, optional }: Declaration): string {
  if (!optional) return 'required';
  return docs.default.startsWith('- ') ? docs.default.slice(2) : `\`${docs.default}\``;
}

/** The row of a property, and below it those of its own fields. */
function rowsOf(property: Declaration, prefix: string): string[] {
  const name = prefix + property.name;
  const type: Declaration | undefined = types[(property.type.collection?.elementtype ?? property.type).fqn];
  const members = (type?.members ?? []).map((member: Declaration) => `<br>\`${member.name}\`: ${textOf(member)}`);
  const replacement = replacements.get(name.toLowerCase());
  const refusal = replacement ? `<br>**This library's install refuses it; use ${replacement}.**` : '';
  const description = textOf(property) + members.join('') + refusal;
  const fields = type?.datatype ? type.properties : [];
  return [
    `| \`${name}\` | \`${typeName(property.type)}\` | ${description} | ${defaultOf(property)} |`,
    ...fields.flatMap((field: Declaration) => rowsOf(field, `${name}.`)),
  ];
}

const { properties } = types['cdk8s-netfabric.crd.FelixConfigurationSpec'];
appendFileSync(
  join(ROOT, 'API.md'),
  `
## Felix settings

The fields of \`crd.FelixConfigurationSpec\`, which each \`felix\` prop takes, with the newest Calico line's
defaults. The other \`crd\` types follow Calico's resources field by field.

| **Name** | **Type** | **Description** | **Default** |
| --- | --- | --- | --- |
${properties.flatMap((property: Declaration) => rowsOf(property, '')).join('\n')}
`,
);

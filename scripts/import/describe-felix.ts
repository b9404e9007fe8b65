// Gives the generated Felix types the doc comments of felix-descriptions.yaml.
import { join } from 'path';
import { Yaml } from 'cdk8s';

interface Description {
  readonly does: string;
  /** Undefined for a required field. */
  readonly default?: string;
  /** What each value of an enum means. */
  readonly values?: Readonly<Record<string, string>>;
}

const FILE = join(__dirname, 'felix-descriptions.yaml');
/** The generated comment of a field. The name of a nested type ends with the name of the field that has it. */
const FIELD_COMMENT = /^ {3}\* @schema FelixConfigurationSpec(\w*)#(\w+)$/gm;
const ENUM = /^export enum FelixConfigurationSpec(\w+) \{$.*?^\}$/gms;
const MEMBER_COMMENT = /\/\*\* (\w+) \*\//g;

export function describeFelixTypes(source: string): string {
  const [byField]: Record<string, Description>[] = Yaml.load(FILE);
  // The generated names differ from the fields' in their capitals.
  const descriptions = new Map(Object.entries(byField).map(([field, each]) => [field.toLowerCase(), each]));

  const describeField = (comment: string, parent: string, name: string): string => {
    const field = parent ? `${parent}.${name}` : name;
    const { does, default: fallback } = descriptions.get(field.toLowerCase()) ?? missing(field);
    const lines = [does, '', ...(fallback === undefined ? [] : [`@default ${fallback}`])];
    return [...lines.map((line) => `   * ${line}`.trimEnd()), comment].join('\n');
  };
  const describeEnum = (declaration: string, field: string): string =>
    declaration.replace(MEMBER_COMMENT, (_, value: string) => {
      const meaning = descriptions.get(field.toLowerCase())?.values?.[value] ?? missing(`${value} of ${field}`);
      return `/** ${meaning} */`;
    });
  return source.replace(FIELD_COMMENT, describeField).replace(ENUM, describeEnum);
}

function missing(subject: string): never {
  throw new Error(`Felix's ${subject} has no description; add one to ${FILE}`);
}

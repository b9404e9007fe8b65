import { IpAddress } from './address';
import { mapOf, matching, Parser, refine, text, verbatim } from './parse';

const DNS_LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const DNS_SUBDOMAIN = `${DNS_LABEL}(\\.${DNS_LABEL})*`;
const QUALIFIED_NAME = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';

function dnsName(pattern: string, maxLength: number, allowedCharacters: string): Parser<string> {
  const validName = new RegExp(`^${pattern}$`);
  return (value, propPath) => {
    const name = text(value, propPath);
    if (name.length > maxLength) return propPath.invalid(value, `is too long; use at most ${maxLength} characters`);
    if (validName.test(name)) return name;
    const suggestion = toKebabCase(name);
    const example = suggestion ? `, such as "${suggestion}"` : '';
    return propPath.invalid(value, `is not a valid name; use ${allowedCharacters}${example}`);
  };
}

function toKebabCase(name: string): string {
  return name
    .replace(/([a-z0-9])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
}

/** The name of a Namespace or Service. */
export const dnsLabel: Parser<string> = dnsName(DNS_LABEL, 63, 'lower-case letters, digits and "-"');

/** The name of most other objects, Secrets and Nodes among them. */
export const dnsSubdomain: Parser<string> = dnsName(DNS_SUBDOMAIN, 253, 'lower-case letters, digits, "-" and "."');

/** A DNS name. Returns it in lower case and without a trailing dot. */
export const domainName: Parser<string> = (value, propPath) => {
  const normalized = text(value, propPath).toLowerCase().replace(/\.$/, '');
  return dnsSubdomain(normalized, propPath);
};

/** An IP address, with or without brackets, or a DNS name. */
export const host: Parser<IpAddress | string> = (value, propPath) => {
  const given = text(value, propPath);
  const withoutBrackets = given.replace(/^\[(.*:.*)\]$/, '$1');
  const address = IpAddress.tryParse(withoutBrackets);
  if (address) return address;
  const looksLikeAddressOrUrl = /^[\d.]+$|[:/]/.test(given);
  if (looksLikeAddressOrUrl) {
    propPath.invalid(value, 'is neither an IP address nor a host name; give one of them, with no port or scheme');
  }
  return domainName(given, propPath);
};

/** A key of a Secret or ConfigMap. */
export const dataKey: Parser<string> = matching(
  /^(?!\.$|\.\.)[-\w.]{1,253}$/,
  'is not a valid key; use letters, digits, "-", "_" and "."',
);

export const interfaceName: Parser<string> = matching(
  /^(?!\.{1,2}$)[\w.][-\w.]{0,14}$/,
  'is not an interface name; use 1 to 15 letters, digits, "-", "_" and "."',
);

/** An absolute path on a node or in a container, without a final slash. */
export const absolutePath: Parser<string> = refine(
  matching(/^(\/+(?!\.\.?(\/|$))[-\w.@+]+)+\/*$/, 'is not a plain absolute path; write it like "/opt/cni/bin"'),
  (path) => path.replace(/\/+/g, '/').replace(/\/$/, ''),
);

/** The key of a label, annotation or taint. */
export const labelKey: Parser<string> = matching(
  new RegExp(`^((?=[^/]{1,253}/)${DNS_SUBDOMAIN}/)?${QUALIFIED_NAME}$`),
  'is not a valid key; write it like "team" or "example.com/team", with at most 63 characters after the slash',
);

const nonEmptyLabelValue = matching(
  new RegExp(`^${QUALIFIED_NAME}$`),
  'is not a label value; use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
);

export const labelValue: Parser<string> = (value, propPath) =>
  value === '' ? '' : nonEmptyLabelValue(value, propPath);

export const labels: Parser<Record<string, string>> = mapOf(labelKey, labelValue);

export const annotations: Parser<Record<string, string>> = mapOf(labelKey, verbatim);

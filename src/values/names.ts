import { IpAddress } from './address';
import { mapOf, matching, Parser, rawText, refine, text, verbatim } from './parse';

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;
const QUALIFIED = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';

function dnsName(pattern: string, longest: number, characters: string): Parser<string> {
  const whole = new RegExp(`^${pattern}$`);
  return (value, propPath) => {
    const name = text(value, propPath);
    if (name.length > longest) return propPath.invalid(value, `is too long; use at most ${longest} characters`);
    if (whole.test(name)) return name;
    const mended = name
      .replace(/([a-z0-9])([A-Z])/g, '$1-$2')
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .replace(/^-|-$/g, '');
    return propPath.invalid(value, `is not a valid name; use ${characters}${mended ? `, such as "${mended}"` : ''}`);
  };
}

/** The name of a Namespace or Service. */
export const dnsLabel: Parser<string> = dnsName(LABEL, 63, 'lower-case letters, digits and "-"');

/** The name of most other objects, Secrets and Nodes among them. */
export const dnsSubdomain: Parser<string> = dnsName(SUBDOMAIN, 253, 'lower-case letters, digits, "-" and "."');

/** A name in DNS, where letter case and a final dot mean nothing. */
export const domainName: Parser<string> = (value, propPath) =>
  dnsSubdomain(rawText(value, propPath).toLowerCase().replace(/\.$/, ''), propPath);

/** An IP address, with or without brackets, or a name in DNS. */
export const host: Parser<IpAddress | string> = (value, propPath) => {
  const given = rawText(value, propPath);
  const address = IpAddress.tryParse(given.replace(/^\[(.*:.*)\]$/, '$1'));
  if (address) return address;
  if (/^[\d.]+$|[:/]/.test(given)) {
    return propPath.invalid(
      value,
      'is neither an IP address nor a host name; give one of them, with no port or scheme',
    );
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
  new RegExp(`^((?=[^/]{1,253}/)${SUBDOMAIN}/)?${QUALIFIED}$`),
  'is not a valid key; write it like "team" or "example.com/team", with at most 63 characters after the slash',
);

const nonEmptyLabelValue = matching(
  new RegExp(`^${QUALIFIED}$`),
  'is not a label value; use at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
);

export const labelValue: Parser<string> = (value, propPath) =>
  value === '' ? '' : nonEmptyLabelValue(value, propPath);

export const labels: Parser<Record<string, string>> = mapOf(labelKey, labelValue);

export const annotations: Parser<Record<string, string>> = mapOf(labelKey, verbatim);

/** A regular expression for a Go program, whose engine has no look-around and no back-references. */
export const goRegex: Parser<string> = refine(text, (pattern, propPath) => {
  if (/\(\?<?[=!]|\\[1-9]/.test(pattern.replace(/\\\\/g, ''))) {
    propPath.invalid(pattern, 'looks around or refers back, which Go cannot; rewrite it without');
  }
  try {
    new RegExp(pattern.replace(/\(\?[imsU]+\)/g, '').replace(/\(\?[imsU]+:|\(\?P<\w+>/g, '('));
  } catch {
    propPath.invalid(pattern, 'is not a regular expression; write it like "^eth.*"');
  }
  return pattern;
});

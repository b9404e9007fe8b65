import { dataKey, dnsSubdomain } from '../values/names';
import { Parser, struct } from '../values/parse';

/** One key of a Secret that you create yourself, in the construct's namespace. */
export interface SecretKeyRef {
  /** The Secret's name. */
  readonly name: string;
  /** The key in the Secret's data. */
  readonly key: string;
}

const parseFields = struct<SecretKeyRef>()({ name: dnsSubdomain, key: dataKey });

export const secretKeyRef: Parser<SecretKeyRef> = (value, propPath) => {
  if (typeof value === 'string') {
    // The string is probably the secret itself, so the error must not quote it.
    propPath.error('is text, but no secret goes in the YAML; name a Secret, as { name, key }');
  }
  return parseFields(value, propPath);
};

import { dataKey, dnsSubdomain } from '../values/names';
import { Parser, struct } from '../values/parse';

/** One key of a Secret that you create yourself, in the construct's namespace. */
export interface SecretKeyRef {
  /** The Secret's name. */
  readonly name: string;
  /** The key within it. */
  readonly key: string;
}

const fields = struct<SecretKeyRef>()({ name: dnsSubdomain, key: dataKey });

export const secretKeyRef: Parser<SecretKeyRef> = (value, propPath) =>
  // Text here is probably the secret itself, so the error must not repeat it.
  typeof value === 'string'
    ? propPath.error('is text, but no secret goes in the YAML; name a Secret, as { name, key }')
    : fields(value, propPath);

import { labelKey, labelValue } from '../values/names';
import { Parser } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Flux and Helm fill these in before the API server sees them. */
const PLACEHOLDER = /\$\{|\{\{/;

/** Refuses labels and annotations that the API server would. A chart's, or an `addLabel`'s, passed no prop's parser. */
export function checkMetadata({ labels, annotations }: Record<string, object | undefined>, propPath: PropPath): void {
  for (const [key, value] of Object.entries(labels ?? {})) {
    checkAsWritten(labelKey, key, propPath.at('labels'));
    checkAsWritten(labelValue, value, propPath.at('labels').at(key));
  }
  // Kubernetes takes capitals in an annotation's domain.
  for (const key of Object.keys(annotations ?? {})) {
    checkAsWritten(labelKey, key.toLowerCase(), propPath.at('annotations'));
  }
}

function checkAsWritten(parser: Parser<string>, value: string, propPath: PropPath): void {
  if (PLACEHOLDER.test(value)) return;
  if (parser(value, propPath) !== value) propPath.invalid(value, 'has white space at an end; trim it');
}

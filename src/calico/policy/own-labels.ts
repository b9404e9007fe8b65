import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { labels } from '../../values/names';
import { refine } from '../../values/parse';
import { NAMESPACE_LABEL } from '../../values/selector';

/** The labels by which policies select a network set or host endpoint. */
export const endpointLabels = refine(labels, (parsed, propPath) =>
  NAMESPACE_LABEL in parsed
    ? propPath
        .at(NAMESPACE_LABEL)
        .invalid(parsed[NAMESPACE_LABEL], "is Calico's own label, and would make this pass for a pod; remove it")
    : parsed,
);

/**
 * Labels for an object that selectors match, which keep the chart's off it: with `app: api` among them, its addresses
 * would pass for that app's pods. cdk8s lays these over the chart's, and leaves out those that are undefined.
 */
export function withoutChartLabels(
  construct: Construct,
  own: Readonly<Record<string, string>>,
): Record<string, string> {
  const blanks = Object.keys(Chart.of(construct).labels).map((key) => [key, undefined]);
  return { ...Object.fromEntries(blanks), ...own };
}

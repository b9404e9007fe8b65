import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { labels } from '../../values/names';
import { refine } from '../../values/parse';
import { NAMESPACE_LABEL } from '../../values/selector';

/** Parses the labels by which policies select a network set or host endpoint. */
export const endpointLabels = refine(labels, (parsed, propPath) => {
  if (NAMESPACE_LABEL in parsed) {
    const problem = "is Calico's own label, and would make this pass for a pod; remove it";
    propPath.at(NAMESPACE_LABEL).invalid(parsed[NAMESPACE_LABEL], problem);
  }
  return parsed;
});

/**
 * Keeps the chart's labels off an object that selectors match. With `app: api` among them, the object's addresses would
 * be treated as that app's pods. cdk8s merges the result over the chart's labels, and drops those that are undefined.
 */
export function withoutChartLabels(
  construct: Construct,
  objectLabels: Readonly<Record<string, string>>,
): Record<string, string> {
  const chartLabelKeys = Object.keys(Chart.of(construct).labels);
  const unsetChartLabels = Object.fromEntries(chartLabelKeys.map((key) => [key, undefined]));
  return { ...unsetChartLabels, ...objectLabels } as Record<string, string>;
}

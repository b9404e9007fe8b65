import { ApiObject, JsonPatch } from 'cdk8s';
import { labels } from '../../values/names';
import { refine } from '../../values/parse';
import { NAMESPACE_LABEL } from '../../values/selector';

/** The labels by which policies select a network set or host endpoint. */
export const endpointLabels = refine(labels, (parsed, propPath) =>
  (NAMESPACE_LABEL in parsed ? propPath.at(NAMESPACE_LABEL).invalid(parsed[NAMESPACE_LABEL], "is Calico's own label, and would make this pass for a pod; remove it") : parsed));

/** Takes the chart's labels off an object that selectors match: with `app: api` among them, its addresses would pass for that app's pods. */
export function keepOnlyLabels(object: ApiObject, own: Readonly<Record<string, string>>): void {
  if (Object.keys(object.chart.labels).length > 0) object.addJsonPatch(JsonPatch.replace('/metadata/labels', own));
}

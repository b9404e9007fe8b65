import { PodSet } from '../model/claims';
import { dnsLabel, labels as parseLabels } from '../values/names';
import { PropPath } from '../values/prop-path';

/** Pods that may read the network's metrics. */
export class MetricsScraper {
  /**
   * The pods of a namespace that have all of these labels. Prometheus operator gives its pods
   * `app.kubernetes.io/name: prometheus`.
   *
   * @param namespace the pods' namespace
   * @param labels at least one label
   */
  public static pods(namespace: string, labels: Record<string, string>): MetricsScraper {
    const propPath = new PropPath('MetricsScraper.pods');
    const parsed = parseLabels(labels, propPath.at('labels'));
    if (Object.keys(parsed).length === 0) {
      const fix = 'give a label of the scraper, such as { "app.kubernetes.io/name": "prometheus" }';
      propPath.at('labels').invalid(labels, `would mean every pod of the namespace; ${fix}`);
    }
    return new MetricsScraper({ namespace: dnsLabel(namespace, propPath.at('namespace')), labels: parsed });
  }

  /** @internal */
  public readonly _pods: PodSet;

  private constructor(pods: PodSet) {
    this._pods = pods;
  }
}

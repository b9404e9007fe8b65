import { ConstructContext } from './construct-context';
import { k8s } from '../kube/k8s';
import { Declarations } from '../kube/tree';
import { MetricsTargetClaim, PodFlowClaim, PodSet } from '../model/claims';
import { FlowPeer } from '../model/flow-peers';
import { Cidr } from '../values/address';
import { sortedBy, unlessEmpty } from '../values/lists';

/** The name of a container port that serves metrics. A PodMonitor finds only the ports that a pod declares. */
export const METRICS_PORT_NAME = 'metrics';

/** A port of the nodes on which a construct serves metrics. */
export interface MetricsPort {
  readonly port: number;
  /** A few words, such as `Felix metrics`. */
  readonly purpose: string;
  /** The prop that moves the port, if there is one. */
  readonly prop?: string;
  /** The construct's `metrics.scraperCidrs`. */
  readonly scraperCidrs?: readonly Cidr[];
}

/** The scrapers that `NetworkMonitoring` names. They are props, so other constructs' claims may read them. */
class NamedScrapers extends Declarations<PodSet> {}

export function nameScraper(context: ConstructContext, pods: PodSet): void {
  context.cluster.singleton(NamedScrapers).add(context.construct, pods);
}

/** Undefined if nobody has named a scraper. */
export function namedScrapers(context: ConstructContext): PodSet[] | undefined {
  return unlessEmpty(sortedBy(context.cluster.singleton(NamedScrapers).list(), (pods) => JSON.stringify(pods)));
}

/** The `ports` of a container that serves metrics on `port`, if it does. */
export function metricsPorts(port?: number): k8s.ContainerPort[] {
  return port === undefined ? [] : [{ name: METRICS_PORT_NAME, containerPort: port, protocol: 'TCP' }];
}

/** The pod annotations by which a Prometheus without the operator finds `port`. */
export function scrapeAnnotations(port?: number): Record<string, string> {
  return port === undefined ? {} : { 'prometheus.io/scrape': 'true', 'prometheus.io/port': String(port) };
}

/** Tells `NetworkMonitoring` of pods to scrape, and lets the named scrapers through a default-deny at either end. */
export function claimMetricsTarget(
  context: ConstructContext,
  target: Omit<MetricsTargetClaim, 'portName'> & { readonly portName?: string },
): void {
  const { kind, pods, port, hostNetwork, portName = METRICS_PORT_NAME } = target;
  context.claim('metricsTargets', { kind, pods, port, hostNetwork, portName });

  const scrape = { purpose: 'metrics', protocol: 'TCP', ports: [port, port] } as const;
  context.claim('podFlows', () =>
    (namedScrapers(context) ?? []).flatMap((scraper): PodFlowClaim[] => {
      if (hostNetwork) return [{ ...scrape, pods: scraper, direction: 'egress', peers: ['nodes'] }];
      return [
        { ...scrape, pods: scraper, direction: 'egress', peers: [pods] },
        { ...scrape, pods, direction: 'ingress', peers: [scraper] },
      ];
    }),
  );
}

/** Claims a metrics port and its scrapers. Only a firewall limits who reaches it, so `scraperCidrs` needs one. */
export function claimMetricsPort(context: ConstructContext, { scraperCidrs, ...listener }: MetricsPort): void {
  // A pod's packets to another node are usually masqueraded, and so come from its own node.
  const from: FlowPeer[] = ['nodes', 'pods', ...(scraperCidrs ?? [])];
  context.claimListener(() => [{ ...listener, protocol: 'TCP', from, onlyPods: namedScrapers(context) }]);
  if (!scraperCidrs) return;
  context.warn('scraper-cidrs-unenforced', ({ hostFirewalls }) => {
    if (hostFirewalls.some(({ drops }) => drops)) return undefined;
    return (
      'metrics.scraperCidrs limits nobody, as no host firewall drops others; add a HostFirewall without logOnly, ' +
      'or acknowledge this if your own firewall follows network.toNftables() or network.hostFlows'
    );
  });
}

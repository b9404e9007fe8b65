import { ConstructContext } from './construct-context';
import { FlowPeer } from '../model/flow-peers';
import { Cidr } from '../values/address';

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

/** Who may read a construct's metrics. */
export function scrapers(scraperCidrs: readonly Cidr[] = []): FlowPeer[] {
  return ['nodes', 'pods', ...scraperCidrs];
}

/** Claims a metrics port and its scrapers. Only a firewall limits who reaches it, so `scraperCidrs` needs one. */
export function claimMetricsPort(context: ConstructContext, { scraperCidrs, ...listener }: MetricsPort): void {
  context.claimListener({ ...listener, protocol: 'TCP', from: scrapers(scraperCidrs) });
  if (!scraperCidrs) return;
  context.warn('scraper-cidrs-unenforced', ({ hostFirewalls }) => {
    if (hostFirewalls.some(({ drops }) => drops)) return undefined;
    return (
      'metrics.scraperCidrs limits nobody, as no host firewall drops others; add a HostFirewall without logOnly, ' +
      'or acknowledge this if your own firewall follows network.toNftables() or network.hostFlows'
    );
  });
}

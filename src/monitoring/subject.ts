import { MetricsKind, MetricsTargetClaim } from '../model/claims';
import { ClusterModel, Owned } from '../model/cluster-model';
import { WatchedTunnels } from '../wireguard/exporter/tunnels';

/** The pod label that holds the name of a VPN gateway or site client. */
export const VPN_NAME_LABEL = 'app.kubernetes.io/instance';

/** The kinds of which a cluster has any number. Their series get the label `vpn`. */
export const VPN_KINDS: readonly MetricsKind[] = ['vpn-gateway', 'vpn-site-client', 'vpn-updater'];

/** What is installed, and so what there is to alert on and to draw. */
export interface Subject {
  readonly model: ClusterModel;
  readonly tunnels: WatchedTunnels;
}

export function targetsOf({ model }: Subject, kind: MetricsKind): Owned<MetricsTargetClaim>[] {
  return model.metricsTargets.filter((target) => target.kind === kind);
}

export function hasTarget(subject: Subject, kind: MetricsKind): boolean {
  return targetsOf(subject, kind).length > 0;
}

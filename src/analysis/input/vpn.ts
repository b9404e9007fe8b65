import { ClusterModel } from '../../model/cluster-model';
import { grouped } from '../../values/lists';
import { VpnClient, VpnGrant, Workload } from '../cluster';
import { addressesOf } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { ALL_TRAFFIC, trafficOfPort } from '../sets/traffic';

/** The claims from which a VPN's clients are read. Manifests alone do not tell them. */
export type VpnClaims = Pick<ClusterModel, 'neighbours' | 'grants' | 'ranges'>;

/** The clients and sites of every gateway whose pod is among the workloads. */
export function readVpnClients(claims: VpnClaims, workloads: readonly Workload[]): VpnClient[] {
  const peers = claims.neighbours.filter(({ kind }) => kind === 'vpnClient' || kind === 'vpnSite');
  const gateways = grouped(peers, ({ owner }) => owner);
  return gateways.flatMap((ofGateway) => {
    const gatewayPath = ofGateway[0].owner;
    const gateway = workloads.find(({ origin }) => origin!.location.startsWith(`${gatewayPath}/`));
    if (!gateway) return [];
    const sites = claims.ranges.filter(({ owner, role }) => owner === gatewayPath && role === 'remote');
    const siteAddresses = addressesOf(sites.map(({ cidr }) => cidr));
    const grants = grantsByPeer(claims, gatewayPath);
    return ofGateway.map(({ kind, name }): VpnClient => ({
      type: 'vpnClient',
      name: `VPN ${kind === 'vpnSite' ? 'site' : 'client'} ${name}${gateways.length > 1 ? ` of ${gateway.name}` : ''}`,
      clientName: name,
      gatewayPath,
      gateway,
      grants: grants.get(name) ?? [],
      siteAddresses,
    }));
  });
}

function grantsByPeer(claims: VpnClaims, gatewayPath: string): Map<string, VpnGrant[]> {
  const own = claims.grants.filter(({ owner, grantee }) => owner === gatewayPath && grantee.kind === 'peer');
  return new Map(
    grouped(own, ({ grantee }) => grantee.name).map((ofPeer) => [
      ofPeer[0].grantee.name,
      ofPeer.map(({ cidrs, ports }) => ({
        addresses: addressesOf(cidrs),
        traffic: ports.length > 0 ? RangeSet.union(ports.map(trafficOfPort)) : ALL_TRAFFIC,
      })),
    ]),
  );
}

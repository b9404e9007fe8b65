import { InputObject } from './objects';
import { GrantClaim } from '../../model/claims';
import { ClusterModel, vpnPeersOf } from '../../model/cluster-model';
import { grouped } from '../../values/lists';
import { GATEWAY_APP_NAME, gatewayConfigMaps } from '../../values/vpn-names';
import { UnreadObject, VpnClient, VpnGrant, Workload } from '../cluster';
import { addressesOf } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { ALL_TRAFFIC, trafficOfPort } from '../sets/traffic';

/** The claims from which a VPN's clients are read. Manifests alone do not tell them. */
export type VpnClaims = Pick<ClusterModel, 'neighbours' | 'grants' | 'ranges'>;

/** The clients and sites of every gateway whose pod is among the workloads. */
export function readVpnClients(claims: VpnClaims, workloads: readonly Workload[]): VpnClient[] {
  const gateways = grouped(vpnPeersOf(claims), ({ owner }) => owner);
  return gateways.flatMap((ofGateway) => {
    const gatewayPath = ofGateway[0].owner;
    const gateway = workloads.find(({ origin }) => origin!.location.startsWith(`${gatewayPath}/`));
    if (!gateway) return [];
    const sites = claims.ranges.filter(({ owner, role }) => owner === gatewayPath && role === 'remote');
    const siteAddresses = addressesOf(sites.map(({ cidr }) => cidr));
    const grants = grantsByGrantee(claims, gatewayPath);
    return ofGateway.map(({ kind, name, groups }): VpnClient => ({
      type: 'vpnClient',
      name: `VPN ${kind === 'vpnSite' ? 'site' : 'client'} ${name}${gateways.length > 1 ? ` of ${gateway.name}` : ''}`,
      clientName: name,
      gatewayPath,
      gateway,
      grants: [`peer ${name}`, ...groups.map((group) => `group ${group}`)].flatMap((key) => grants.get(key) ?? []),
      siteAddresses,
    }));
  });
}

/** Whether this is the ConfigMap that says whom a gateway lets in, and to where. */
export function isVpnAccessList({ kind, metadata }: Readonly<Record<string, any>>): boolean {
  if (kind !== 'ConfigMap' || metadata?.labels?.['app.kubernetes.io/name'] !== GATEWAY_APP_NAME) return false;
  return metadata.name === gatewayConfigMaps(metadata.labels['app.kubernetes.io/instance']).clients;
}

export function readVpnAccessLists(input: readonly InputObject[]): UnreadObject[] {
  return input
    .filter(({ manifest }) => isVpnAccessList(manifest))
    .map(({ manifest: { kind, metadata, data }, location }) => ({
      origin: { apiGroup: '', kind, namespace: metadata.namespace, name: metadata.name, location },
      content: JSON.stringify(Object.entries(data ?? {}).sort()),
    }));
}

/** A gateway's grants, by keys such as `peer ann` and `group support`. */
function grantsByGrantee(claims: VpnClaims, gatewayPath: string): Map<string, VpnGrant[]> {
  const keyOf = ({ grantee }: GrantClaim): string => `${grantee.kind} ${grantee.name}`;
  const own = claims.grants.filter(({ owner }) => owner === gatewayPath);
  return new Map(grouped(own, keyOf).map((ofGrantee) => [keyOf(ofGrantee[0]), ofGrantee.map(readGrant)]));
}

function readGrant({ grantee, target, cidrs, except = [], ports }: GrantClaim): VpnGrant {
  const service = target.kind === 'service' ? `${target.namespace}/${target.name}` : undefined;
  return {
    addresses: addressesOf(service ? [] : cidrs).minus(addressesOf(except)),
    service,
    group: grantee.kind === 'group' ? grantee.name : undefined,
    traffic: ports.length > 0 ? RangeSet.union(ports.map(trafficOfPort)) : ALL_TRAFFIC,
  };
}

export { NodeAddressDetection } from './address-detection';
export { CalicoApiGroup } from './api-group';
export { Calico } from './calico';
export { CalicoBase, type ICalico } from './calico-base';
export { type CalicoProps, LoadBalancerAssignment } from './calico-props';
export { CalicoCrds } from './crds/calico-crds';
export { CalicoDatastore, type EtcdDatastoreOptions } from './datastore';
export { Encapsulation } from './encapsulation';
export type { CalicoAttributes } from './install/existing';
export { CalicoFelixSettings, type CalicoFelixSettingsProps } from './felix/felix-settings';
export {
  CalicoClient,
  type CalicoIdentities,
  CalicoIdentity,
  type ServiceAccountIdentityOptions,
  type UserIdentityOptions,
} from './identity';
export { CalicoDataplane, type CalicoInstallProps, type CalicoMetricsOptions } from './install-props';
export { type TyphaCertManagerOptions, type TyphaOptions, type TyphaSecretsOptions, TyphaTls } from './typha-options';

export { CalicoIpPool, type CalicoIpPoolProps } from './pools/ip-pool';
export { CalicoIpReservation, type CalicoIpReservationProps } from './pools/ip-reservation';
export type { CalicoIpamOptions } from './pools/ipam-config';
export { CalicoIpamSettings, type CalicoIpamSettingsProps } from './pools/ipam-settings';
export { IpPoolAssignmentMode, IpPoolUse } from './pools/pool-config';

export { CalicoBgpSettings, type CalicoBgpSettingsProps } from './bgp/bgp-settings';
export { CalicoBgpFilter, type CalicoBgpFilterProps } from './bgp/filter';
export {
  type BgpAcceptOptions,
  BgpFilterRule,
  BgpMatchOperator,
  BgpPeerType,
  type BgpRouteMatch,
} from './bgp/filter-rule';
export type { BgpPrefixAdvertisement, CalicoBgpOptions } from './bgp/options';
export { CalicoBgpPeer } from './bgp/peer';
export { BgpNextHopMode, type CalicoBgpPeerProps } from './bgp/peer-props';
export { CalicoRack, type CalicoRackProps } from './bgp/rack';
export { CalicoRouteReflectors, type CalicoRouteReflectorsProps } from './bgp/route-reflectors';

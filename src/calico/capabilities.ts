import { AddOns } from './add-ons';
import { CalicoApiGroup } from './api-group';
import { DefaultObjects } from './default-objects';
import { Encapsulation } from './encapsulation';
import { PoolConfig } from './pools/pool-config';
import { BGP_PORT } from './ports';
import { Spec } from './spec';
import { CalicoVersion } from './version';
import { ClusterFacts } from '../model/facts';
import { ConstructContext } from '../network/construct-context';
import { IpFamily } from '../values/address';

/** The ServiceAccount of calico-node. */
export interface NodeAccount {
  readonly namespace: string;
  readonly name: string;
}

/** Whether BIRD runs. */
export type BgpCapability =
  | { readonly state: 'on'; readonly port: number; readonly families: readonly IpFamily[] }
  | { readonly state: 'off'; readonly howToEnable: string }
  | { readonly state: 'unknown' };

/** Calico's own IPAM, in an install whose pools are all in this app. */
export interface PoolIpam {
  readonly kind: 'pools';
  readonly defaultPools: readonly PoolConfig[];
  /** The encapsulation of a pool that does not set its own. */
  readonly encapsulation: Readonly<Record<IpFamily, Encapsulation>>;
  /** The largest tunnel overhead, in bytes, that the pod MTU allows for. */
  readonly maxTunnelOverhead: number;
  /** Undefined if Felix detects the MTU, which then adapts to the pools. */
  readonly podMtu?: number;
}

/** Where pod addresses come from. `nodePodCidr` means each Node's `podCIDR`; pools are then not used. */
export type IpamCapability = PoolIpam | { readonly kind: 'nodePodCidr' } | { readonly kind: 'unknown' };

/** The names of the environment variables that the user set on Calico's pods. They override every Calico object. */
export type CustomVariables = Readonly<Record<'calicoNode' | 'kubeControllers', readonly string[]>>;

/**
 * All that an add-on, such as a pool, a peer or a policy, may ask of the Calico that it is given. Each member answers
 * one question. `install/` has a provider for the library's own install and one for an install made elsewhere.
 */
export interface CalicoCapabilities {
  /** The context of the `Calico`, the `Canal` or the result of `Calico.fromExisting`. */
  readonly context: ConstructContext;
  /** Undefined for an existing install that was given no network. */
  readonly facts?: ClusterFacts;
  readonly version: CalicoVersion;
  /** Whether policies are named `<tier>.<name>`. */
  readonly tierPrefixedNames: boolean;
  readonly apiGroup: CalicoApiGroup;
  /** With etcd, Calico's resources are not Kubernetes objects. */
  readonly datastore: 'kubernetes' | 'etcd';
  readonly bgp: BgpCapability;
  /** Whether calico-node starts only once the Secrets of `addOns.bgpPasswords` exist. */
  readonly waitsForBgpPasswords: boolean;
  readonly ipam: IpamCapability;
  readonly typha: 'on' | 'off' | 'unknown';
  /** Undefined for an existing install whose namespace was not given. */
  readonly nodeAccount?: NodeAccount;
  /** The namespaces in which Calico's own pods may run. */
  readonly namespaces: readonly string[];
  readonly customVariables: CustomVariables;
  /** Who owns the objects named `default`. If an `installer` does, they hold fields that this app does not know. */
  readonly defaultsOwner: 'app' | 'installer';
  readonly defaults: DefaultObjects;
  /** What the add-ons of this install have declared. */
  readonly addOns: AddOns;

  /** The Felix settings of all nodes, merged from every construct that sets any in its props. */
  felixSettings(): Spec;
}

/** The nodes' BGP port, if they speak BGP. A later `CalicoBgpSettings` can change it, so read it at synth. */
export function bgpPortOf({ bgp, addOns }: CalicoCapabilities): number {
  return bgp.state === 'on' ? bgp.port : (addOns.bgpSettings.first()?.listenPort ?? BGP_PORT);
}

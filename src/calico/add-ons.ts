import { ApiObject } from 'cdk8s';
import { Peering, Rack } from './bgp/topology';
import { TierReference } from './policy/tier-references';
import { PoolConfig } from './pools/pool-config';
import { Spec } from './spec';
import { SecretKeyRef } from '../kube/secret-key-ref';
import { Declarations } from '../kube/tree';
import { NodeSet } from '../model/claims';

/** Felix settings for only some nodes. */
export interface FelixOverride {
  readonly path: string;
  readonly nodes: NodeSet;
  readonly spec: Spec;
}

/** What the add-ons of one install declare, for each other and for the install to read. All of it comes from props. */
export class AddOns {
  public readonly pools = new Declarations<PoolConfig>();
  public readonly racks = new Declarations<Rack>();
  public readonly peerings = new Declarations<Peering>();
  /** The `CalicoBgpSettings` of an existing install. */
  public readonly bgpSettings = new Declarations<{ readonly path: string; readonly listenPort?: number }>();
  public readonly bgpPasswords = new Declarations<SecretKeyRef>();
  public readonly felixOverrides = new Declarations<FelixOverride>();
  /** Each construct that switches WireGuard on for all nodes. */
  public readonly wireguardModes = new Declarations<{ readonly path: string; readonly failsClosed: boolean }>();
  public readonly tierReferences = new Declarations<TierReference>();
  /** The path of the `HostFirewall`. */
  public readonly firewalls = new Declarations<string>();
  /** The objects that calico-node reads at startup, and which are therefore applied before it. */
  public readonly startupObjects = new Declarations<ApiObject>();
}

import { ApiObject, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { CalicoApiGroup } from './api-group';
import { BgpTopology } from './bgp/topology';
import { DefaultObjects } from './default-objects';
import { Tunnel } from './encapsulation';
import { InstallConfig } from './install/config';
import { PoolConfig } from './pools/pool';
import { KEEP_ON_PRUNE, Manifest } from '../kube/manifest';
import { ClusterFacts } from '../network/facts';
import { Ledger } from '../network/ledger';
import { ConstructContext } from '../network/construct-context';

/** Where calico-node runs, and as whom. */
export interface NodeAccount {
  readonly namespace: string;
  readonly name: string;
}

export interface CalicoSite {
  readonly apiGroup: CalicoApiGroup;
  /** Undefined for an existing install that was given no network. */
  readonly facts?: ClusterFacts;
  /** Undefined for an install made elsewhere. */
  readonly install?: InstallConfig;
  /** Undefined for an existing install whose namespace was not given. */
  readonly nodeAccount?: NodeAccount;
}

/** What the constructs that configure one Calico share, whether the library installs it or not. */
export class CalicoContext {
  public readonly ledger: Ledger;
  public readonly defaults: DefaultObjects;
  public readonly pools: PoolConfig[] = [];
  public readonly tunnels = new Set<Tunnel>();
  public readonly bgp = new BgpTopology();
  /** The install's settings. In the tree, and so in the file, they come before its workloads. */
  private readonly settings: Construct;

  /** @param home the page of the Calico construct itself */
  constructor(public readonly home: ConstructContext, public readonly site: CalicoSite) {
    this.ledger = home.ledger;
    this.settings = new Construct(home.construct, 'settings');
    this.defaults = new DefaultObjects(home, (kind, spec) => {
      // Another installer's `default` object holds more than our fields.
      const metadata = { name: 'default', annotations: site.install ? undefined : KEEP_ON_PRUNE };
      return home.addLazyObject(() => ({ apiVersion: site.apiGroup, kind, metadata, spec: spec() }), this.settings);
    });
  }

  /** Opens the page of a construct that emits Calico objects, and refuses it where those cannot be Kubernetes objects. */
  public context(owner: Construct): ConstructContext {
    const context = new ConstructContext(this.ledger, owner);
    if (this.site.install?.etcd) {
      context.propPath.at('calico').invalid(this.home.path, 'keeps its data in etcd, where this cannot be a Kubernetes object; use calicoctl, or the Kubernetes datastore');
    }
    return context;
  }

  /** Where to emit what calico-node reads at its start: before the install's workloads, if the construct shares their chart. */
  public earlyScope(context: ConstructContext): Construct {
    return this.site.install && Chart.of(context.construct) === Chart.of(this.settings) ? this.settings : context.construct;
  }

  /** Emits a Calico object in the install's API group. A namespaced one keeps its place, as its Namespace may come just before it. */
  public addResource(context: ConstructContext, manifest: Manifest): ApiObject {
    return context.addObject({ ...manifest, apiVersion: this.site.apiGroup }, manifest.metadata.namespace ? context.construct : this.earlyScope(context));
  }
}

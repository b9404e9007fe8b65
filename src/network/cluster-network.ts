import { Construct, IConstruct } from 'constructs';
import { ClusterNetworkProps } from './cluster-network-props';
import { ClusterFacts, resolveFacts } from './facts';
import { HostFlow, completeHostPortRules, toHostFlow } from './host-flows';
import { Ledger } from './ledger';
import { nftablesFile, NftablesOptions } from './nftables';
import { keepOutputApart } from './outputs';
import { ConstructContext } from './construct-context';
import { renderReport } from './report';
import { NetworkWarning } from './warnings';
import { renderedWorkloads } from './workloads';
import { propPathOf } from '../kube/component';
import { instanceOf, Parser } from '../values/parse';

/**
 * The facts of one cluster, and the ledger on which its constructs enter their ranges, ports and objects.
 *
 * It emits nothing. At synth it reports every clash between them, whatever the order in which they were made.
 */
export class ClusterNetwork extends Construct {
  /** The pod ranges, in their canonical spelling. */
  public readonly podCidrs: string[];
  /** The Service ranges, in their canonical spelling. */
  public readonly serviceCidrs: string[];
  /** The nodes' ranges, if they were given. */
  public readonly nodeCidrs?: string[];

  /** @internal */
  public readonly _facts: ClusterFacts;
  /** @internal */
  public readonly _ledger: Ledger;

  constructor(scope: Construct, id: string, props: ClusterNetworkProps) {
    super(scope, id);
    const facts = resolveFacts(props, propPathOf(this));
    this._facts = facts;
    this._ledger = new Ledger(this, facts);
    this._ledger.addCheck(keepOutputApart(this, this._ledger.charts));
    this.podCidrs = facts.podCidrs.map(String);
    this.serviceCidrs = facts.serviceCidrs.map(String);
    this.nodeCidrs = facts.nodeCidrs?.map(String);

    const context = this._contextOf(this);
    facts.podCidrs.forEach((cidr, index) => context.enter('ranges', { prop: `podCidrs[${index}]`, cidr, role: 'pods' }));
    facts.serviceCidrs.forEach((cidr, index) => context.enter('ranges', { prop: `serviceCidrs[${index}]`, cidr, role: 'services' }));
    facts.nodeCidrs?.forEach((cidr, index) => context.enter('ranges', { prop: `nodeCidrs[${index}]`, cidr, role: 'nodes', mayOverlap: ['nodes'] }));
    context.enter('hostPorts', { protocol: 'TCP', port: 10250, purpose: 'kubelet' });
  }

  /** The warnings that hold and are not acknowledged. */
  public get warnings(): NetworkWarning[] {
    return this._ledger.warnings.list();
  }

  /** Exactly the images that the YAML pulls, sorted: the list to copy for an offline install. */
  public get images(): string[] {
    return [...new Set(renderedWorkloads(this._ledger).flatMap(({ containers }) => containers.map(({ image }) => image!)))].sort();
  }

  /** What the nodes must accept for the constructs made so far, port by port: the rules for a firewall that is managed elsewhere. */
  public get hostFlows(): HostFlow[] {
    return completeHostPortRules(this._ledger, this._facts, propPathOf(this).at('hostFlows')).map(toHostFlow);
  }

  /** A file for `nft -f` that limits the ports of `hostFlows` to their sources, and leaves all others alone. */
  public toNftables(options?: NftablesOptions): string {
    return nftablesFile(this._ledger, this._facts, options, propPathOf(this).at('toNftables'));
  }

  /**
   * The network as Markdown for a pull request: a diagram, the address plan, MTUs, encryption, ports, VPN access,
   * privileges, images and warnings. Call it once all constructs exist.
   */
  public report(): string {
    return renderReport({ path: this.node.path, facts: this._facts, ledger: this._ledger });
  }

  /**
   * Silences one kind of warning for a construct and those below it.
   *
   * @param id the id in brackets at the end of the warning
   * @param construct the construct that the warning names, or a scope above it
   */
  public acknowledge(id: string, construct: IConstruct): void {
    this._ledger.warnings.acknowledge(id, construct, propPathOf(this).at('acknowledge'));
  }

  /**
   * Opens a construct's page of the ledger.
   *
   * @internal
   */
  public _contextOf(owner: Construct): ConstructContext {
    return new ConstructContext(this._ledger, owner);
  }
}

/** A `network` prop. */
export const clusterNetwork: Parser<ClusterNetwork> = instanceOf(() => ClusterNetwork, "the cluster's ClusterNetwork");

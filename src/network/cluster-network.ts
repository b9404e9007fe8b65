import { Construct, IConstruct } from 'constructs';
import { AppClusters } from './app-clusters';
import { apiObjectsOfCluster, renderForAnalysis, statedOptions } from './cluster-input';
import { ClusterNetworkProps } from './cluster-network-props';
import { ModelCollector } from './collector';
import { ConstructContext } from './construct-context';
import { annotateWithFacts } from './facts-annotation';
import { resolveFacts } from './resolve-facts';
import { toNetworkWarning } from './warning-log';
import { readCluster } from '../analysis/input/read-cluster';
import { propPathOf } from '../kube/component';
import { ClusterFacts } from '../model/facts';
import { NetworkWarning } from '../model/warnings';
import { instanceOf } from '../values/instance';
import { Parser } from '../values/parse';
import { completeHostPortRules, HostFlow, toHostFlow } from '../views/host-flows';
import { nftablesFile, NftablesOptions } from '../views/nftables';
import { renderReport } from '../views/report';
import { imagesOf, toWorkload, WORKLOAD_KINDS } from '../views/workloads';

/**
 * The facts of one cluster, and the place where its constructs meet.
 *
 * It emits nothing. At synth it reports every clash between the constructs, whatever the order in which they were made.
 */
export class ClusterNetwork extends Construct {
  /** The pod CIDRs, in their canonical spelling. */
  public readonly podCidrs: string[];
  /** The Service CIDRs, in their canonical spelling. */
  public readonly serviceCidrs: string[];
  /** The nodes' CIDRs, if they were given. */
  public readonly nodeCidrs?: string[];

  /** @internal */
  public readonly _facts: ClusterFacts;
  /** @internal */
  public readonly _collector: ModelCollector;
  private readonly context: ConstructContext;

  constructor(scope: Construct, id: string, props: ClusterNetworkProps) {
    super(scope, id);
    const facts = resolveFacts(props, propPathOf(this));
    this._facts = facts;
    this.podCidrs = facts.podCidrs.map(String);
    this.serviceCidrs = facts.serviceCidrs.map(String);
    this.nodeCidrs = facts.nodeCidrs?.map(String);

    this._collector = new ModelCollector(this, { acknowledger: 'network', pullSecrets: facts.pullSecrets });
    AppClusters.of(this).networks.add(this, this._collector);
    this.context = new ConstructContext(this._collector, this, { strict: facts.strict });
    claimFacts(this.context, facts);
    annotateWithFacts(this.context, facts);
    if (facts.podsInNodeCidrs) sharePodAndNodeCidrs(this.context);
  }

  /** The warnings and hazards that hold and are not acknowledged. */
  public get warnings(): NetworkWarning[] {
    return this._collector.warnings().open.map(toNetworkWarning);
  }

  /** Exactly the images that the YAML pulls, sorted: the list to copy for an offline install. */
  public get images(): string[] {
    this._collector.updateObjects();
    return imagesOf(this._collector.render(WORKLOAD_KINDS));
  }

  /**
   * The traffic that the nodes must accept for the constructs made so far, port by port.
   *
   * Use it for the rules of a firewall that is managed elsewhere.
   */
  public get hostFlows(): HostFlow[] {
    const rules = completeHostPortRules(this._collector.model(), this._facts, propPathOf(this).at('hostFlows'));
    return rules.map(toHostFlow);
  }

  /** A file for `nft -f` that limits the ports of `hostFlows` to their sources, and leaves all others alone. */
  public toNftables(options?: NftablesOptions): string {
    return nftablesFile(this._collector.model(), this._facts, options, propPathOf(this).at('toNftables'));
  }

  /**
   * The network as Markdown for a pull request: a diagram, the address plan, MTUs, encryption, ports, policy, VPN
   * access, privileges, images and warnings. Call it once all constructs exist.
   */
  public report(): string {
    this._collector.updateObjects();
    const model = this._collector.model();
    const { open, acknowledged } = this._collector.warnings(model);
    const input = renderForAnalysis(apiObjectsOfCluster(this._collector));
    return renderReport({
      path: this.node.path,
      facts: this._facts,
      model,
      workloads: this._collector.render(WORKLOAD_KINDS).map(toWorkload),
      roles: this._collector.render(['Role', 'ClusterRole']),
      readCluster: () => readCluster(input, { ...statedOptions(this._facts, model), vpn: model }),
      warnings: open.map(toNetworkWarning),
      acceptedHazards: acknowledged.map(toNetworkWarning).filter(({ hazard }) => hazard),
    });
  }

  /**
   * Accepts one kind of warning or hazard for a construct and those below it.
   *
   * @param id the id in brackets in the message
   * @param construct the construct that the message names, or a scope above it
   */
  public acknowledge(id: string, construct: IConstruct): void {
    this._collector.warningLog.acknowledge(id, construct, propPathOf(this).at('acknowledge'));
  }

  /**
   * The context of a construct that was given this network as its `network` prop.
   *
   * @internal
   */
  public _contextOf(construct: Construct): ConstructContext {
    return this.context.forDependent(construct, 'network');
  }
}

function claimFacts(context: ConstructContext, { podCidrs, serviceCidrs, nodeCidrs = [] }: ClusterFacts): void {
  podCidrs.forEach((cidr, index) => context.claim('ranges', { prop: `podCidrs[${index}]`, cidr, role: 'pods' }));
  serviceCidrs.forEach((cidr, index) =>
    context.claim('ranges', { prop: `serviceCidrs[${index}]`, cidr, role: 'services' }),
  );
  nodeCidrs.forEach((cidr, index) =>
    context.claim('ranges', { prop: `nodeCidrs[${index}]`, cidr, role: 'nodes', mayOverlap: ['nodes'] }),
  );
  context.claim('hostPorts', { protocol: 'TCP', port: 10250, purpose: 'kubelet' });
}

/** Only a pod network installed elsewhere, such as a cloud's, can give pods addresses of the nodes' network. */
function sharePodAndNodeCidrs(context: ConstructContext): void {
  context.claim('overlapPermits', { roles: ['pods', 'nodes'] });
  context.check(({ podNetworks }) =>
    podNetworks
      .filter(({ datapath }) => datapath)
      .map(
        ({ name, owner }) =>
          `podsInNodeCidrs is true, but ${name} of ${owner} needs pod CIDRs of its own; remove one of the two`,
      ),
  );
}

/** A `network` prop. */
export const clusterNetwork: Parser<ClusterNetwork> = instanceOf(() => ClusterNetwork, "the cluster's ClusterNetwork");

import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { configureBgp } from './bgp/configuration';
import { CalicoBase, ICalico } from './calico-base';
import { CalicoProps, parseCalicoProps } from './calico-props';
import { CalicoCapabilities } from './capabilities';
import { MODES } from './encapsulation';
import { CalicoClient } from './identity';
import { InstallConfig, resolveInstall } from './install/config';
import { CalicoAttributes, ExistingCalico } from './install/existing';
import { kubeconfigOf } from './install/identities';
import { install } from './install/manifest';
import { CALICO_NAMES } from './install/names';
import { addDefaultPools } from './pools/default-pools';
import { resolveRouting } from './routing';
import { propPathOf } from '../kube/component';
import { unique } from '../values/lists';

/** A complete install of Calico, with no operator: pod networking, network policy and, on request, WireGuard and BGP. */
export class Calico extends CalicoBase {
  /** A Calico that the operator, kops or a cloud installed, to add pools, peers and policies to without touching the install. */
  public static fromExisting(scope: Construct, id: string, attributes: CalicoAttributes): ICalico {
    return new ExistingCalico(scope, id, attributes);
  }

  /** The chart with the CRDs, `<chart>-crds`, if any are emitted. Apply its file first. */
  public readonly crdChart?: Chart;
  /** The namespace of its pods. */
  public readonly namespace: string;
  /** The pods' MTU; undefined where Felix detects it, as the network has no `mtu`. */
  public readonly podMtu?: number;

  /** @internal */
  public readonly _capabilities: CalicoCapabilities;
  private readonly config: InstallConfig;

  constructor(scope: Construct, id: string, props: CalicoProps) {
    super(scope, id);
    const parsed = parseCalicoProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const facts = parsed.network._facts;
    const routing = resolveRouting(context, parsed);
    const podMtu = routing.mtuLayers.at(-1)!.mtu;
    const config = resolveInstall(context, parsed, {
      names: CALICO_NAMES,
      podMtu,
      routing,
      assignIps: parsed.loadBalancerAssignment,
    });
    const { calico, crdChart } = install(context, config);
    addDefaultPools(calico, facts.families, routing);
    configureBgp(calico, facts, routing.bgp);
    const encapsulations = unique(facts.families.map((family) => MODES[routing.encapsulation[family]].label));
    context.claim('podNetworks', {
      name: 'Calico',
      enforcesPolicy: true,
      blocksPerNode: 'many',
      datapath: { encapsulations, mtuLayers: routing.mtuLayers },
    });

    this._capabilities = calico;
    this.config = config;
    this.crdChart = crdChart;
    this.namespace = config.namespace;
    this.podMtu = podMtu;
  }

  /** The kubeconfig of one of `identities`. It names certificate and token files, holds no key, and needs the network's `apiServer`. */
  public kubeconfig(client: CalicoClient): string {
    return kubeconfigOf(this.config, client, propPathOf(this).at('kubeconfig'));
  }
}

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
import { install } from './install/manifest-install';
import { CALICO_NAMES } from './install/names';
import { GUARD_READY_FILE, guardCompanion, guardInstall } from './install/wireguard-guard';
import { addDefaultPools } from './pools/default-pools';
import { addIpamConfig } from './pools/ipam-config';
import { resolveRouting, Routing } from './routing';
import { declareWireguardMode } from './wireguard/mode';
import { propPathOf } from '../kube/component';
import { ConstructContext } from '../network/construct-context';
import { IpFamily } from '../values/address';
import { unique } from '../values/lists';

/** Installs Calico without the operator: pod networking, network policy and, optionally, WireGuard and BGP. */
export class Calico extends CalicoBase {
  /**
   * References a Calico that the operator, kops or a cloud provider installed. Use the result to add pools, BGP peers
   * and policies without changing the install.
   */
  public static fromExisting(scope: Construct, id: string, attributes: CalicoAttributes): ICalico {
    return new ExistingCalico(scope, id, attributes);
  }

  /** The chart with the CRDs, `<chart>-crds`, if any are emitted. Apply its file first. */
  public readonly crdChart?: Chart;
  /** The namespace of Calico's pods. */
  public readonly namespace: string;
  /** The pod MTU. Undefined with neither the prop `podMtu` nor the network's `mtu`, in which case Felix detects it. */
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
    const { podMtu } = routing;
    const wireguardEnabled = parsed.wireguardEnabled ?? false;
    const failsClosed = wireguardEnabled && !parsed.allowUnencryptedFallback;
    const config = resolveInstall(context, parsed, {
      names: CALICO_NAMES,
      podMtu,
      routing,
      readyFile: failsClosed ? GUARD_READY_FILE : undefined,
      assignIps: parsed.loadBalancerAssignment,
      migratePolicyNames: parsed.migratePolicyNames,
    });

    const { calico, crdChart } = install(context, config, wireguardEnabled ? guardCompanion(config, failsClosed) : {});
    if (wireguardEnabled) declareWireguardMode(calico, context, failsClosed, parsed.calicoNode);
    if (failsClosed) guardInstall(calico, config, parsed.wireguardGuard);
    addDefaultPools(calico, facts.families, routing);
    configureBgp(calico, routing.bgp);
    if (parsed.ipam) addIpamConfig(calico, context, parsed.ipam, context.propPath.at('ipam'));
    claimPodNetwork(context, facts.families, routing);

    this._capabilities = calico;
    this.config = config;
    this.crdChart = crdChart;
    this.namespace = config.namespace;
    this.podMtu = podMtu;
  }

  /**
   * Returns the kubeconfig of a client in `identities`. The kubeconfig refers to certificate and token files, and
   * contains no key. Requires the network's `apiServer`.
   */
  public kubeconfig(client: CalicoClient): string {
    return kubeconfigOf(this.config, client, propPathOf(this).at('kubeconfig'));
  }
}

function claimPodNetwork(context: ConstructContext, families: readonly IpFamily[], routing: Routing): void {
  const encapsulations = unique(families.map((family) => MODES[routing.encapsulation[family]].label));
  context.claim('podNetworks', {
    name: 'Calico',
    enforcesPolicy: true,
    blocksPerNode: 'many',
    datapath: { encapsulations, mtuLayers: routing.mtuLayers },
  });
}

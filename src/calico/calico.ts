import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { configureBgp } from './bgp/configuration';
import { CalicoBase, ICalico } from './calico-base';
import { CalicoProps, parseCalicoProps } from './calico-props';
import { CalicoContext } from './context';
import { MODES } from './encapsulation';
import { CalicoAttributes, ExistingCalico } from './existing';
import { CalicoClient } from './identity';
import { CALICO_NAMES, resolveInstall } from './install/config';
import { kubeconfigOf } from './install/identities';
import { install } from './install/install';
import { addDefaultPools } from './pools/default-pools';
import { claimTunnel } from './pools/pool';
import { resolveRouting } from './routing';
import { claimWireGuard } from './wireguard';
import { propPathOf } from '../kube/component';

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
  public readonly _context: CalicoContext;

  constructor(scope: Construct, id: string, props: CalicoProps) {
    super(scope, id);
    const parsed = parseCalicoProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const routing = resolveRouting(context, parsed);
    const podMtu = routing.mtuLayers.at(-1)!.mtu;
    const config = resolveInstall(context, parsed, { names: CALICO_NAMES, podMtu, routing, assignIps: parsed.loadBalancerAssignment });
    const { calico, crdChart } = install(context, config);
    addDefaultPools(calico, routing);
    configureBgp(calico, routing);
    claimWireGuard(context, routing.wireguard, config.felix);
    if (routing.nodePortTunnel) claimTunnel(calico, 'VXLAN');
    const transport = [...new Set(config.facts.families.map((family) => MODES[routing.encapsulation[family]].label))].join(' and ');
    context.enter('cni', { name: 'Calico', transport, mtuLayers: routing.mtuLayers, enforcesPolicy: true });

    this._context = calico;
    this.crdChart = crdChart;
    this.namespace = config.namespace;
    this.podMtu = podMtu;
  }

  /** The kubeconfig of one of `identities`. It names certificate and token files, holds no key, and needs the network's `apiServer`. */
  public kubeconfig(client: CalicoClient): string {
    return kubeconfigOf(this._context, client);
  }
}

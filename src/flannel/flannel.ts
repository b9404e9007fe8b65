import { Construct } from 'constructs';
import { addWorkloads, SERVICE_ACCOUNT } from './daemon-set';
import { FlannelProps, parseFlannelProps } from './flannel-props';
import { FLANNELD_RULES } from './flanneld';
import { resolveFlanneld } from './flanneld-config';
import { warnOfIgnoredPolicies } from './ignored-policies';
import { policyController } from './policy-controller';
import { CniProvider, resolveChain } from '../cni/chain';
import { Component, propPathOf } from '../kube/component';
import { addClusterRole, addServiceAccount } from '../kube/rbac';
import { resolveNamespace } from '../network/namespace';
import { confineOnMesh } from '../wireguard/mesh/admission';

const CNI_PROVIDER: CniProvider = { type: 'flannel', confName: 'flannel', binaries: ['portmap'] };

/**
 * Flannel as the cluster's pod network.
 *
 * The hosts need the `br_netfilter` module and the CNI binaries `bridge`, `host-local`, `portmap` and `loopback`.
 */
export class Flannel extends Component {
  /** The namespace of the pods. */
  public readonly namespace: string;
  /** The pods' MTU. Undefined if flanneld detects the MTU on each node. */
  public readonly podMtu?: number;

  constructor(scope: Construct, id: string, props: FlannelProps) {
    super(scope, id);
    const parsed = parseFlannelProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const chain = resolveChain(parsed, CNI_PROVIDER, context.propPath);
    const flanneld = resolveFlanneld(context, parsed.network, parsed, {
      name: 'Flannel',
      enforcesPolicy: parsed.networkPolicy,
      guardsPolicy: parsed.networkPolicy && !parsed.networkPolicyOptions?.failOpen,
      podInterfaces: ['cni0'],
      nodes: parsed,
      container: parsed,
    });
    const policy = policyController(context, parsed);
    if (!parsed.networkPolicy) warnOfIgnoredPolicies(context);
    this.podMtu = flanneld.mtu.pods;
    this.namespace = resolveNamespace(context, {
      given: parsed.namespace,
      own: 'kube-flannel',
      followsChart: false,
      level: 'privileged',
    });

    const account = addServiceAccount(context, SERVICE_ACCOUNT, this.namespace);
    confineOnMesh(context, flanneld.underlay.mesh, account);
    addClusterRole(context, SERVICE_ACCOUNT, [...FLANNELD_RULES, ...policy.rules], [account]);
    addWorkloads(context, { namespace: this.namespace, flanneld, chain, policy, workload: parsed });
  }
}

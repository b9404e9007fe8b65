import { Construct } from 'constructs';
import { ACCOUNT, addWorkloads } from './daemon-set';
import { FlannelProps, parseFlannelProps } from './flannel-props';
import { FLANNELD_RULES } from './flanneld';
import { resolveFlanneld } from './flanneld-config';
import { policyController } from './policy-controller';
import { CniProvider, resolveChain } from '../cni/chain';
import { Component, propsOf } from '../kube/component';
import { addClusterRole, addServiceAccount } from '../kube/rbac';
import { settleNamespace } from '../network/namespace';
import { confineOnMesh } from '../wireguard/admission';

const PROVIDER: CniProvider = { type: 'flannel', confName: 'flannel', binaries: ['portmap'] };

/**
 * Flannel as the cluster's pod network.
 *
 * The hosts need the `br_netfilter` module and the CNI binaries `bridge`, `host-local`, `portmap` and `loopback`.
 */
export class Flannel extends Component {
  /** The namespace of the pods. */
  public readonly namespace: string;
  /** The pods' MTU; undefined where flanneld detects it on the node. */
  public readonly podMtu?: number;

  constructor(scope: Construct, id: string, props: FlannelProps) {
    super(scope, id);
    const parsed = parseFlannelProps(props, propsOf(this));
    const page = parsed.network._page(this);
    const chain = resolveChain(parsed, PROVIDER, page.where);
    const flanneld = resolveFlanneld(page, parsed.network, parsed, {
      name: 'Flannel',
      enforcesPolicy: parsed.networkPolicy,
      podInterfaces: ['cni0'],
      nodeSelector: parsed.nodeSelector,
      container: parsed,
    });
    const policy = policyController(page, parsed);
    this.podMtu = flanneld.mtu.pods;
    this.namespace = settleNamespace(page, { given: parsed.namespace, own: 'kube-flannel', followsChart: false, level: 'privileged' });

    const account = addServiceAccount(page, ACCOUNT, this.namespace);
    confineOnMesh(page, flanneld.underlay.mesh, account);
    addClusterRole(page, ACCOUNT, [...FLANNELD_RULES, ...policy.rules], [account]);
    addWorkloads(page, { namespace: this.namespace, flanneld, chain, policy, workload: parsed });
  }
}

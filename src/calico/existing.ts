import { Construct } from 'constructs';
import { CalicoApiGroup } from './api-group';
import { CalicoBase } from './calico-base';
import { CalicoContext } from './context';
import { propPathOf } from '../kube/component';
import { ClusterNetwork, clusterNetwork } from '../network/cluster-network';
import { Ledger } from '../network/ledger';
import { ConstructContext } from '../network/construct-context';
import { dnsLabel, dnsSubdomain } from '../values/names';
import { bool, memberOf, optional, struct, withDefault } from '../values/parse';

/** What the library must know of a Calico that the operator, kops or a cloud installed. */
export interface CalicoAttributes {
  /** The API group to write. `kubectl api-versions | grep projectcalico` shows which are served. */
  readonly apiGroup: CalicoApiGroup;
  /**
   * The cluster's network.
   *
   * @default - none: nothing is checked against the cluster's ranges
   */
  readonly network?: ClusterNetwork;
  /**
   * The namespace of calico-node: `calico-system` under the operator, else mostly `kube-system`.
   *
   * @default - unknown: a BGP password asks for it
   */
  readonly namespace?: string;
  /**
   * The ServiceAccount of calico-node.
   *
   * @default "calico-node"
   */
  readonly serviceAccountName?: string;
  /**
   * Without a network, makes every warning that is not acknowledged an error.
   *
   * @default false
   */
  readonly strict?: boolean;
}

const parseAttributes = struct<CalicoAttributes>()({
  apiGroup: memberOf(CalicoApiGroup, 'CalicoApiGroup'),
  network: optional(clusterNetwork),
  namespace: optional(dnsLabel),
  serviceAccountName: withDefault(dnsSubdomain, 'calico-node'),
  strict: optional(bool),
});

/** A Calico that was installed elsewhere. It emits nothing of its own. */
export class ExistingCalico extends CalicoBase {
  public readonly _context: CalicoContext;

  constructor(scope: Construct, id: string, attributes: CalicoAttributes) {
    super(scope, id);
    const { apiGroup, network, namespace, serviceAccountName, strict } = parseAttributes(attributes, propPathOf(this));
    if (network && strict !== undefined) propPathOf(this).at('strict').invalid(strict, 'is decided by the network; set it there');
    const context = new ConstructContext(network?._ledger ?? new Ledger(this, { strict }), this);
    const nodeAccount = namespace === undefined ? undefined : { namespace, name: serviceAccountName };
    this._context = new CalicoContext(context, { apiGroup, facts: network?._facts, nodeAccount });

    context.enter('cni', { name: 'Calico', transport: 'installed elsewhere', mtuLayers: [], enforcesPolicy: true });
    // Under a cloud's CNI, pods take their addresses from the nodes' own network.
    context.enter('overlapPermits', { roles: ['pods', 'nodes'] });
    context.enter('overlapPermits', { roles: ['pool', 'nodes'] });
  }
}

import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { dnsRules } from './dns';
import { policyName } from './network-policy';
import { podFlowRules } from './pod-flows';
import { namespaceOf, PolicyConfig, policyManifest, policyTypes, TYPE_OF } from './policy-config';
import { CalicoPolicyType } from './policy-props';
import { selectsNamespace } from './probe';
import { dnsAllowances } from './risks';
import { resolvers } from './rule';
import { Direction, DIRECTIONS, Rule } from './rule-model';
import { DEFAULT_TIER } from './tier-config';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { PodFlowClaim } from '../../model/claims';
import { ClusterModel, Owned } from '../../model/cluster-model';
import { ConstructContext } from '../../network/construct-context';
import { Cidr } from '../../values/address';
import { unique } from '../../values/lists';
import { dnsLabel } from '../../values/names';
import { distinct, nonEmptyListOf, optional, struct } from '../../values/parse';
import { NAME_LABELS, namespaceSelector, Selector } from '../../values/selector';
import { labelsIn } from '../../values/selector-tree';
import { missingNodeCidr } from '../../views/host-flows';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addOnContext, addResource } from '../resources';

/** Props of `CalicoDefaultDeny`. */
export interface CalicoDefaultDenyProps {
  /** The Calico that enforces it. */
  readonly calico: ICalico;
  /**
   * The namespaces to close. Each gets a namespaced policy, so an app team can use it.
   *
   * @default - the chart's, unless `namespaceSelector` is given
   */
  readonly namespaces?: string[];
  /**
   * The namespaces to close, now and later, with one global policy. kube-system and Calico's own are always left open.
   *
   * @default - those of `namespaces`
   */
  readonly namespaceSelector?: string;
  /**
   * The name of the policies.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The directions to close.
   *
   * @default - both
   */
  readonly types?: CalicoPolicyType[];
  /**
   * Further resolvers that pods may ask, such as a node-local cache.
   *
   * @default - only the cluster's DNS pods and the network's `dnsIp`
   */
  readonly dnsCidrs?: string[];
}

const parseProps = struct<CalicoDefaultDenyProps>()({
  calico: calicoCapabilities,
  namespaces: optional(distinct(nonEmptyListOf(dnsLabel, 'name at least one namespace'))),
  namespaceSelector: optional(namespaceSelector),
  name: optional(policyName),
  types: policyTypes,
  dnsCidrs: resolvers,
});

type Props = ReturnType<typeof parseProps>;

/** The pods that one policy closes. */
interface Scope extends Pick<PolicyConfig, 'namespace' | 'namespaceSelector'> {
  readonly mayHold: (namespace: string) => boolean;
}

/**
 * Drops all traffic of some namespaces' pods that no policy allows.
 *
 * DNS keeps working, and so do the pods that this library runs there. It comes last in the `default` tier and holds no
 * Deny, so every Calico or Kubernetes policy can allow more.
 */
export class CalicoDefaultDeny extends Component {
  constructor(scope: Construct, id: string, props: CalicoDefaultDenyProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, types, dnsCidrs = [] } = parsed;
    const { facts } = calico;
    const context = addOnContext(calico, this);
    const name = nameOf(this, parsed.name, policyName);
    const directions = DIRECTIONS.filter((direction) => types?.includes(TYPE_OF[direction]) ?? true);
    if (parsed.dnsCidrs && !directions.includes('egress')) {
      context.propPath.at('dnsCidrs').invalid(dnsCidrs, 'has no use, as egress stays open; leave it out');
    }
    // A node-local cache takes over the Service's address, so that queries to it are never translated.
    const dnsIp: Cidr[] =
      facts?.dnsIp && !dnsCidrs.some((range) => range.contains(facts.dnsIp!)) ? [facts.dnsIp.toCidr()] : [];
    const dns = dnsRules([...dnsIp, ...dnsCidrs]);
    const scopes = resolveScopes(context, parsed);
    const flowsIn = (model: ClusterModel, mayHold: Scope['mayHold']): Owned<PodFlowClaim>[] =>
      model.podFlows.filter(({ pods, direction }) => directions.includes(direction) && mayHold(pods.namespace));

    const objects = scopes.map(({ mayHold, ...place }) => {
      const policy: PolicyConfig = { name, ...place, tier: DEFAULT_TIER, selector: Selector.ALL, rules: {} };
      if (directions.includes('egress')) {
        calico.addOns.policies.add(this, { allowances: dnsAllowances(policy), risks: [] });
      }
      return addResource(
        calico,
        context,
        context.lazyManifest((model) => {
          const flows = flowsIn(model, mayHold);
          const rulesFor = (direction: Direction): Rule[] => [
            ...(direction === 'egress' ? dns : []),
            ...flows
              .filter((flow) => flow.direction === direction)
              .flatMap((flow) => podFlowRules(flow, facts!, model, place.namespace)),
          ];
          return policyManifest({
            ...policy,
            rules: Object.fromEntries(directions.map((direction) => [direction, rulesFor(direction)])),
          });
        }),
      );
    });
    if (objects.length === 1) this.node.defaultChild = objects[0];

    context.check((model) => {
      const flows = flowsIn(model, (namespace) => scopes.some(({ mayHold }) => mayHold(namespace)));
      const withNodes = flows.find(({ peers }) => peers.includes('nodes'));
      const problem = withNodes && missingNodeCidr(facts!, [], withNodes);
      return problem ? [problem] : [];
    });
  }
}

function resolveScopes(context: ConstructContext, { calico, namespaces, namespaceSelector: chosen }: Props): Scope[] {
  const system = unique(['kube-system', ...calico.namespaces]).sort();
  if (!chosen) {
    if (!namespaces && Chart.of(context.construct).namespace === undefined) {
      context.propPath
        .at('namespaces')
        .error('is required, as the chart has no namespace; name the namespaces to close, or give a namespaceSelector');
    }
    return (namespaces ?? [namespaceOf(context)]).map((namespace, index) => {
      if (system.includes(namespace)) {
        context.propPath
          .at('namespaces')
          .at(index)
          .invalid(
            namespace,
            "runs the cluster's own pods, which this would cut off; remove it, and write policies for them one by one",
          );
      }
      return { namespace, mayHold: (other) => other === namespace };
    });
  }
  if (namespaces) {
    context.propPath.at('namespaces').invalid(namespaces, 'cannot go with namespaceSelector; keep one of them');
  }
  const exempt = { op: 'not in', label: NAME_LABELS[0], values: system } as const;
  const byNameAlone = labelsIn(chosen.tree).every((label) => NAME_LABELS.includes(label));
  return [
    {
      namespaceSelector: new Selector(
        chosen.tree.op === 'all' ? exempt : { op: '&&', operands: [chosen.tree, exempt] },
      ),
      mayHold: (namespace) => !system.includes(namespace) && (!byNameAlone || selectsNamespace(chosen, namespace)),
    },
  ];
}

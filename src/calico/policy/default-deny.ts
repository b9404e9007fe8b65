import { ApiObject, Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { dnsRules } from './dns';
import { policyObjectName } from './line-rules';
import { mergeAllowRules } from './merge';
import { policyName } from './network-policy';
import { podFlowRules } from './pod-flows';
import { namespaceOf, PolicyConfig, policyManifest, policyTypes, POLICY_TYPES } from './policy-config';
import { CalicoPolicyType } from './policy-props';
import { resolverCidrs } from './rule';
import { Direction, DIRECTIONS, Rule } from './rule-model';
import { SystemNamespaces } from './system-namespaces';
import { DEFAULT_TIER } from './tier-config';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { PodFlowClaim, PodIsolationClaim } from '../../model/claims';
import { ClusterModel, Owned } from '../../model/cluster-model';
import { ConstructContext } from '../../network/construct-context';
import { dnsLabel } from '../../values/names';
import { absentMeans, distinct, nonEmptyListOf, optional, struct } from '../../values/parse';
import { NAME_LABELS, namespaceSelector, Selector } from '../../values/selector';
import { labelsIn, SelectorTree, selects } from '../../values/selector-tree';
import { missingNodeCidr } from '../../views/host-flows';
import { calicoCapabilities, ICalico } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';
import { addOnContext, addResource } from '../resources';

/** Props of `CalicoDefaultDeny`. */
export interface CalicoDefaultDenyProps {
  /** The Calico that enforces the policies. */
  readonly calico: ICalico;
  /**
   * The namespaces in which to deny by default. Each gets a namespaced policy, so an app team can use this prop.
   *
   * @default - the chart's namespace, unless `namespaceSelector` is given
   */
  readonly namespaces?: string[];
  /**
   * Selects the namespaces in which to deny by default, including those created later, with one global policy.
   * kube-system, Calico's namespaces and the network's `systemNamespaces` are always exempt.
   *
   * @default - the namespaces in `namespaces`
   */
  readonly namespaceSelector?: string;
  /**
   * The name of the policies.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The directions in which to deny by default.
   *
   * @default - ingress and egress
   */
  readonly types?: CalicoPolicyType[];
  /**
   * The addresses or CIDRs of additional DNS resolvers that pods may query, such as a node-local cache.
   *
   * @default - only the cluster's DNS pods and the network's `dnsIp`
   */
  readonly dnsCidrs?: string[];
}

const parseProps = struct<CalicoDefaultDenyProps>()({
  calico: calicoCapabilities,
  namespaces: absentMeans(
    "only the chart's namespace",
    optional(distinct(nonEmptyListOf(dnsLabel, 'name at least one namespace'))),
  ),
  namespaceSelector: absentMeans("only namespaces, or the chart's namespace", optional(namespaceSelector)),
  name: optional(policyName),
  types: policyTypes,
  dnsCidrs: resolverCidrs,
});

type ParsedProps = ReturnType<typeof parseProps>;

/** The namespaces that one policy applies to. */
interface PolicyScope extends Pick<PolicyConfig, 'namespace' | 'namespaceSelector'> {
  readonly includes: PodIsolationClaim['includes'];
}

interface DefaultDenyConfig {
  readonly calico: CalicoCapabilities;
  readonly name: string;
  readonly directions: readonly Direction[];
  readonly dnsRules: readonly Rule[];
  /** One for each policy. */
  readonly scopes: readonly PolicyScope[];
}

/**
 * Drops all pod traffic in the given namespaces that no policy allows.
 *
 * DNS keeps working, and so do the pods that this library runs in those namespaces. The policies come last in the
 * `default` tier and have no Deny rule, so any Calico or Kubernetes policy can allow more.
 */
export class CalicoDefaultDeny extends Component {
  constructor(scope: Construct, id: string, props: CalicoDefaultDenyProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const context = addOnContext(parsed.calico, this);
    const config = resolveConfig(context, parsed);

    const policies = config.scopes.map((policyScope) => addPolicy(context, config, policyScope));
    if (policies.length === 1) this.node.defaultChild = policies[0];
    context.check((model) => checkNodeCidrs(config, model));
    for (const { includes } of config.scopes) {
      context.claim('podIsolations', { directions: config.directions, includes });
    }
  }
}

function resolveConfig(context: ConstructContext, props: ParsedProps): DefaultDenyConfig {
  const { calico, types, dnsCidrs } = props;
  const givenName = nameOf(context.construct, props.name, policyName);
  const name = policyObjectName(calico, givenName, DEFAULT_TIER.name, context.propPath);
  const directions = DIRECTIONS.filter((direction) => !types || types.includes(POLICY_TYPES[direction]));
  if (dnsCidrs && !directions.includes('egress')) {
    context.propPath.at('dnsCidrs').invalid(dnsCidrs, 'has no use, as egress stays open; leave it out');
  }
  return {
    calico,
    name,
    directions,
    dnsRules: dnsRules(dnsCidrs ?? [], calico.facts),
    scopes: resolveScopes(context, props),
  };
}

function resolveScopes(context: ConstructContext, props: ParsedProps): PolicyScope[] {
  const systemNamespaces = new SystemNamespaces(props.calico);
  const propPath = context.propPath.at('namespaces');
  if (props.namespaceSelector) {
    if (props.namespaces) propPath.invalid(props.namespaces, 'cannot go with namespaceSelector; keep one of them');
    return [globalScope(props.namespaceSelector, systemNamespaces)];
  }

  if (!props.namespaces && Chart.of(context.construct).namespace === undefined) {
    propPath.error(
      'is required, as the chart has no namespace; name the namespaces to close, or give a namespaceSelector',
    );
  }
  const namespaces = props.namespaces ?? [namespaceOf(context)];
  return namespaces.map((namespace, index) => {
    if (systemNamespaces.includes(namespace)) {
      const problem =
        "runs the cluster's own pods, which this would cut off; remove it, and write policies for them one by one";
      propPath.at(index).invalid(namespace, problem);
    }
    return { namespace, includes: (other) => other === namespace };
  });
}

/** The namespaces that the selector matches, except for the system's. */
function globalScope(selector: Selector, systemNamespaces: SystemNamespaces): PolicyScope {
  const operands = [...(selector.tree.op === 'all' ? [] : [selector.tree]), ...systemNamespaces.exclusions()];
  const tree: SelectorTree = operands.length === 1 ? operands[0] : { op: '&&', operands };
  const selectsByNameOnly = labelsIn(selector.tree).every((label) => NAME_LABELS.includes(label));
  return {
    namespaceSelector: new Selector(tree),
    includes: (namespace, labels) => {
      if (systemNamespaces.includes(namespace)) return false;
      const nameLabels = Object.fromEntries(NAME_LABELS.map((label) => [label, namespace]));
      return selectsByNameOnly || labels ? selects(selector.tree, { ...labels, ...nameLabels }) : undefined;
    },
  };
}

function addPolicy(context: ConstructContext, config: DefaultDenyConfig, scope: PolicyScope): ApiObject {
  const { calico } = config;
  const policy: PolicyConfig = {
    name: config.name,
    namespace: scope.namespace,
    namespaceSelector: scope.namespaceSelector,
    tier: DEFAULT_TIER,
    selector: Selector.ALL,
    rules: {},
  };
  const manifest = context.lazyManifest((model) =>
    policyManifest({ ...policy, rules: allowRules(config, scope, model) }),
  );
  return addResource(calico, context, manifest);
}

/** The rules that allow DNS, and the traffic that this library's pods need. */
function allowRules(config: DefaultDenyConfig, scope: PolicyScope, model: ClusterModel): PolicyConfig['rules'] {
  const flows = affectedFlows(config, [scope], model);
  const rules: Partial<Record<Direction, Rule[]>> = {};
  for (const direction of config.directions) {
    const flowRules = flows
      .filter((flow) => flow.direction === direction)
      .flatMap((flow) => podFlowRules(flow, config.calico.facts!, model, scope.namespace));
    const mergedRules = mergeAllowRules(flowRules, direction);
    rules[direction] = direction === 'egress' ? [...config.dnsRules, ...mergedRules] : mergedRules;
  }
  return rules;
}

/** The claimed pod flows that the policies of these scopes would drop without a rule. */
function affectedFlows(
  { directions }: DefaultDenyConfig,
  scopes: readonly PolicyScope[],
  model: ClusterModel,
): Owned<PodFlowClaim>[] {
  return model.podFlows.filter(
    (flow) =>
      directions.includes(flow.direction) && scopes.some((scope) => scope.includes(flow.pods.namespace) !== false),
  );
}

/** A flow to or from the nodes can be allowed only if the nodes' CIDRs are known. */
function checkNodeCidrs(config: DefaultDenyConfig, model: ClusterModel): string[] {
  const flowWithNodes = affectedFlows(config, config.scopes, model).find(({ peers }) => peers.includes('nodes'));
  const problem = flowWithNodes && missingNodeCidr(config.calico.facts!, [], flowWithNodes);
  return problem ? [problem] : [];
}

import { Construct } from 'constructs';
import { HostFirewallProps } from './host-firewall-props';
import { failsafeFlows, lockdownOptions } from './lockdown';
import { FirewallConfig, inboundFailsafes, nodePortRules, nodeRules, NODES, podRules } from './rules';
import * as crd from '../../../imports/crd.projectcalico.org';
import { applyInSequence } from '../../kube/apply-order';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { HostFlowClaim } from '../../model/claims';
import { ClusterModel, Owned } from '../../model/cluster-model';
import { ClusterFacts } from '../../model/facts';
import { ConstructContext } from '../../network/construct-context';
import { bool, finiteNumber, optional, struct, withDefault } from '../../values/parse';
import { Selector } from '../../values/selector';
import { firstMissingNodeCidr, ROUTER_FIELDS, routersOf } from '../../views/host-flows';
import { calicoCapabilities } from '../calico-base';
import { bgpPortOf, CalicoCapabilities } from '../capabilities';
import { felixVariable } from '../felix/owned';
import { FAILSAFE_FIELD } from '../policy/failsafes';
import { PolicyConfig, policyManifest } from '../policy/policy-config';
import { calicoRules, resolveRules } from '../policy/rule';
import { newTierName } from '../policy/tier';
import { CalicoTierAction } from '../policy/tier-config';
import { KUBE_CONTROLLERS_METRICS_PORT, TYPHA_PORT } from '../ports';
import { addOnContext, addResource } from '../resources';
import { Spec } from '../spec';

const parseProps = struct<HostFirewallProps>()({
  calico: calicoCapabilities,
  name: optional(newTierName),
  ...ROUTER_FIELDS,
  lockdown: optional(lockdownOptions),
  ingress: calicoRules,
  logOnly: withDefault(bool, false),
  tierOrder: withDefault(finiteNumber, 100),
  overwriteDefaults: withDefault(bool, false),
});

type Props = ReturnType<typeof parseProps>;

/**
 * Limits the nodes' ports to those who need them. Its rules come from the other constructs of the network, so they follow
 * when one is added or a port is moved.
 */
export class HostFirewall extends Component {
  /** The selector of the nodes' host endpoints, for policies of your own. */
  public readonly nodeSelector: string = String(NODES);

  constructor(scope: Construct, id: string, props: HostFirewallProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, tierOrder: order } = parsed;
    const context = addOnContext(calico, this);
    const name = nameOf(this, parsed.name, newTierName);
    const configOf = resolveConfig(context, parsed);
    const { lockdown } = parsed;

    // In a tier of its own that passes, it shuts out no policy of the user's.
    const tier = { name, order, defaultAction: CalicoTierAction.PASS };
    const objects = [
      addResource(
        calico,
        context,
        crd.Tier.manifest({ metadata: { name }, spec: { order, defaultAction: tier.defaultAction } }),
      ),
    ];
    const addPolicy = (render: (config: FirewallConfig) => Omit<PolicyConfig, 'tier'>): void => {
      objects.push(
        addResource(
          calico,
          context,
          context.lazyManifest((model) => policyManifest({ ...render(configOf(model)), tier })),
        ),
      );
    };
    addPolicy((config) => ({ name, selector: NODES, rules: { ingress: nodeRules(config) } }));
    addPolicy((config) => ({
      name: `${name}-pods`,
      selector: Selector.ALL,
      namespaceSelector: Selector.ALL,
      rules: { egress: podRules(config) },
    }));
    if (lockdown) {
      addPolicy((config) => ({
        name: `${name}-node-ports`,
        selector: NODES,
        preDnat: true,
        applyOnForward: true,
        rules: { ingress: nodePortRules(config, lockdown) },
      }));
    }

    const { felix, kubeControllers } = calico.defaults;
    felix.set(calico, context, (model) => ({ [FAILSAFE_FIELD.ingress]: inboundFailsafes(configOf(model)) }));
    kubeControllers.set(calico, context, automaticHostEndpoints(calico));
    // The rules come before the failsafes that they replace, and the host endpoints last.
    context.arrange(() => applyInSequence([...objects, felix.object!, kubeControllers.object!]));
  }
}

/** The fields of the `default` KubeControllersConfiguration that give every node a host endpoint. */
function automaticHostEndpoints({ defaultsOwner }: CalicoCapabilities): Spec {
  const hostEndpoint = { autoCreate: 'Enabled', createDefaultHostEndpoint: 'Enabled' };
  if (defaultsOwner === 'app') return { controllers: { node: { hostEndpoint } } };
  // Only Calico's own client fills in the other two, and without the grace period leaked addresses are never reclaimed.
  return {
    controllers: { node: { hostEndpoint, leakGracePeriod: '15m' } },
    prometheusMetricsPort: KUBE_CONTROLLERS_METRICS_PORT,
  };
}

/** Checks the props and claims the firewall's own flows. Returns the function that adds the other constructs' claims. */
function resolveConfig(context: ConstructContext, props: Props): (model: ClusterModel) => FirewallConfig {
  const { calico, lockdown, logOnly } = props;
  const facts = checkInstall(context, props);
  const accessFlows = lockdown ? failsafeFlows(lockdown, facts, context.propPath.at('lockdown')) : [];
  const ingress = resolveIngress(context, props, facts);

  const bgp: HostFlowClaim = { protocol: 'TCP', port: bgpPortOf(calico), purpose: 'BGP', from: ['nodes'], bgp: true };
  const typha: HostFlowClaim = { protocol: 'TCP', port: TYPHA_PORT, purpose: 'Typha', from: ['nodes'] };
  const routers: HostFlowClaim = { ...bgp, from: routersOf(props) };
  // Felix's failsafes open both ports to all, so the firewall limits them even where nothing of this app listens.
  // Only where something may listen are they ports for other firewalls to open.
  const unclaimedFlows: Owned<HostFlowClaim>[] = [];
  for (const [flow, state] of [
    [bgp, calico.bgp.state],
    [typha, calico.typha],
    [routers, calico.bgp.state],
  ] as const) {
    if (state === 'off') unclaimedFlows.push({ ...flow, owner: context.path });
    else context.claim('hostFlows', flow);
  }
  context.claim('hostFlows', () => accessFlows);

  const flowsOf = (model: ClusterModel): Owned<HostFlowClaim>[] => [...model.hostFlows, ...unclaimedFlows];
  context.check((model) => {
    const problem = firstMissingNodeCidr(flowsOf(model), model, facts);
    return problem ? [problem] : [];
  });
  calico.addOns.firewalls.add(context.construct, context.path);
  calico.addOns.hostEndpoints.add(context.construct, []);
  // Routers get no failsafe: Felix restarts on every node when that list changes.
  const config = { facts, lockdown, failsafeFlows: [bgp, typha, ...accessFlows], ingress, logOnly };
  return (model) => ({ ...config, flows: flowsOf(model), hostPorts: model.hostPorts });
}

function resolveIngress(
  context: ConstructContext,
  { ingress = [] }: Props,
  { families }: ClusterFacts,
): FirewallConfig['ingress'] {
  ingress.forEach(({ _parts: [{ action, http }] }, index) => {
    const propPath = context.propPath.at('ingress').at(index);
    if (action === 'Deny' || action === 'Pass') {
      propPath.error(
        `is a ${action}, and the firewall only takes what else to allow; put it in a CalicoGlobalNetworkPolicy on nodeSelector`,
      );
    }
    if (http) propPath.at('http').error('is never enforced on a host; remove it');
  });
  return resolveRules(context, ingress, { direction: 'ingress', families });
}

function checkInstall({ propPath }: ConstructContext, { calico, overwriteDefaults }: Props): ClusterFacts {
  const { facts } = calico;
  const refuse = (problem: string): never => propPath.at('calico').invalid(calico.context.path, problem);
  if (calico.defaultsOwner === 'installer' && !overwriteDefaults) {
    refuse(
      'was installed elsewhere, and the firewall rewrites its default FelixConfiguration and KubeControllersConfiguration; set overwriteDefaults to true, or use network.toNftables()',
    );
  }
  if (!facts) {
    return refuse('has no network, so the nodes are unknown; give Calico.fromExisting a network with nodeCidrs');
  }
  if (!facts.nodeCidrs) {
    refuse(
      "has a network with no nodeCidrs, so the firewall cannot tell nodes from strangers; set the network's nodeCidrs",
    );
  }
  for (const [prop, variable] of [
    ['calicoNode', felixVariable(FAILSAFE_FIELD.ingress)],
    ['kubeControllers', 'AUTO_HOST_ENDPOINTS'],
  ] as const) {
    if (calico.customVariables[prop].some((key) => key.toUpperCase() === variable)) {
      refuse(`sets ${variable} in ${prop}.env, which would override the firewall; remove it there`);
    }
  }
  const other = calico.addOns.firewalls.first();
  if (other) refuse(`already has the firewall ${other}; keep one, and add rules to its ingress`);
  return facts;
}

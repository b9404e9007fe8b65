import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { FAILSAFE_FIELD } from '../policy/failsafes';
import { FirewallConfig, inboundFailsafes, nodePortRules, nodeRules, NODES, podRules } from './rules';
import { HostFirewallProps } from './host-firewall-props';
import { failsafeFlows, lockdownOptions } from './lockdown';
import { PolicyConfig, policyManifest } from '../policy/policy-config';
import { registerOf } from '../policy/register';
import { calicoRules, resolveRules } from '../policy/rule';
import { CalicoTierAction, newTierName } from '../policy/tier';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { lazyManifest } from '../../kube/objects';
import { HostFlowClaim } from '../../network/claims';
import { ClusterFacts } from '../../network/facts';
import { missingNodeRanges, ROUTER_FIELDS, routersOf } from '../../network/host-flows';
import { ConstructContext } from '../../network/construct-context';
import { bool, finiteNumber, optional, struct, withDefault } from '../../values/parse';
import { Selector } from '../../values/selector';
import { BGP_PORT } from '../bgp/values';
import { calicoContext } from '../calico-base';
import { felixVariable } from '../felix/owned';
import { TYPHA_PORT } from '../install/typha';
import { KUBE_CONTROLLERS_METRICS_PORT } from '../install-props';

const parseProps = struct<HostFirewallProps>()({
  calico: calicoContext,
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
 * Limits the nodes' ports to those who need them. Its rules come from the network's ledger, so they follow when a construct
 * is added or a port moved.
 */
export class HostFirewall extends Component {
  /** The selector of the nodes' host endpoints, for policies of your own. */
  public readonly nodeSelector: string = String(NODES);

  constructor(scope: Construct, id: string, props: HostFirewallProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico, tierOrder: order } = parsed;
    const context = calico.context(this);
    const name = nameOf(this, parsed.name, newTierName);
    const config = resolveConfig(context, parsed);
    const { lockdown } = config;

    // In a tier of its own that passes, it shuts out no policy of the user's.
    const tier = { name, order, defaultAction: CalicoTierAction.PASS };
    const objects = [calico.addResource(context, crd.Tier.manifest({ metadata: { name }, spec: { order, defaultAction: tier.defaultAction } }))];
    const addPolicy = (render: () => Omit<PolicyConfig, 'tier'>): void => {
      objects.push(calico.addResource(context, lazyManifest(() => policyManifest({ ...render(), tier }))));
    };
    addPolicy(() => ({ name, selector: NODES, rules: { ingress: nodeRules(config) } }));
    addPolicy(() => ({ name: `${name}-pods`, selector: Selector.ALL, namespaceSelector: Selector.ALL, rules: { egress: podRules(config) } }));
    if (lockdown) {
      addPolicy(() => ({ name: `${name}-node-ports`, selector: NODES, preDnat: true, applyOnForward: true, rules: { ingress: nodePortRules(config, lockdown) } }));
    }

    calico.defaults.set(context, 'FelixConfiguration', () => ({ [FAILSAFE_FIELD.ingress]: inboundFailsafes(config) }));
    calico.defaults.set(context, 'KubeControllersConfiguration', () => {
      const hostEndpoint = { autoCreate: 'Enabled', createDefaultHostEndpoint: 'Enabled' };
      // Only Calico's own client fills in the other two, and without the grace period leaked addresses are never reclaimed.
      return calico.site.install
        ? { controllers: { node: { hostEndpoint } } }
        : { controllers: { node: { hostEndpoint, leakGracePeriod: '15m' } }, prometheusMetricsPort: KUBE_CONTROLLERS_METRICS_PORT };
    });
    applyInOrder([...objects, this.apiObject('FelixConfiguration'), this.apiObject('KubeControllersConfiguration')]);
  }
}

/** The rules come before the failsafes that they replace, and the host endpoints last. A dependency across charts would rename every file. */
function applyInOrder(objects: readonly ApiObject[]): void {
  const together = objects.filter(({ chart }) => chart === objects[0].chart);
  together.slice(1).forEach((object, index) => object.addDependency(together[index]));
}

function resolveConfig(context: ConstructContext, props: Props): FirewallConfig {
  const { calico, lockdown, logOnly } = props;
  const facts = checkSite(context, props);
  const register = registerOf(calico);
  if (register.firewall) context.propPath.at('calico').invalid(calico.home.path, `already has the firewall ${register.firewall}; keep one, and add rules to its ingress`);

  // Both have a failsafe that is open to all, and another installer's use of them is not on the ledger.
  const bgp = { protocol: 'TCP', port: calico.site.install?.routing?.bgp?.listenPort ?? BGP_PORT, purpose: 'BGP', tag: 'bgp' } as const;
  const essential: HostFlowClaim[] = [
    { ...bgp, from: ['nodes'] },
    { protocol: 'TCP', port: TYPHA_PORT, purpose: 'Typha', from: ['nodes'], tag: 'typha' },
    ...lockdown ? failsafeFlows(lockdown, facts, context.propPath.at('lockdown')) : [],
  ];
  const ingress = resolveIngress(context, props, facts);
  // Routers get no failsafe: Felix restarts on every node when that list changes.
  for (const flow of [...essential, { ...bgp, from: routersOf(props) }]) context.enter('hostFlows', flow);
  context.check(() => missingNodeRanges(calico.ledger, facts));
  register.firewall = context.path;
  register.enterHosts([]);
  return { facts, ledger: calico.ledger, lockdown, failsafeFlows: essential, ingress, logOnly };
}

function resolveIngress(context: ConstructContext, { ingress = [] }: Props, { families }: ClusterFacts): FirewallConfig['ingress'] {
  ingress.forEach(({ _parts: [{ action, http }] }, index) => {
    const propPath = context.propPath.at('ingress').at(index);
    if (action === 'Deny' || action === 'Pass') propPath.error(`is a ${action}, and the firewall only takes what else to allow; put it in a CalicoGlobalNetworkPolicy on nodeSelector`);
    if (http) propPath.at('http').error('is never enforced on a host; remove it');
  });
  return resolveRules(context, ingress, { direction: 'ingress', families });
}

function checkSite({ propPath }: ConstructContext, { calico, overwriteDefaults }: Props): ClusterFacts {
  const { facts, install } = calico.site;
  const refuse = (problem: string): never => propPath.at('calico').invalid(calico.home.path, problem);
  if (!install && !overwriteDefaults) {
    refuse('was installed elsewhere, and the firewall rewrites its default FelixConfiguration and KubeControllersConfiguration; set overwriteDefaults to true, or use network.toNftables()');
  }
  if (!facts) return refuse('has no network, so the nodes are unknown; give Calico.fromExisting a network with nodeCidrs');
  if (!facts.nodeCidrs) refuse("has a network with no nodeCidrs, so the firewall cannot tell nodes from strangers; set the network's nodeCidrs");
  for (const [prop, variable] of [['calicoNode', felixVariable(FAILSAFE_FIELD.ingress)], ['kubeControllers', 'AUTO_HOST_ENDPOINTS']] as const) {
    if (Object.keys(install?.[prop].env ?? {}).some((key) => key.toUpperCase() === variable)) refuse(`sets ${variable} in ${prop}.env, which would override the firewall; remove it there`);
  }
  return facts;
}

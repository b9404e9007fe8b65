import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { FAILSAFE_FIELD } from './failsafes';
import { FirewallConfig, inboundFailsafes, nodePortRules, nodeRules, NODES, podRules } from './firewall-rules';
import { HostFirewallProps } from './host-firewall-props';
import { lifelines, lockdownOptions } from './lockdown';
import { PolicyConfig, policyManifest } from './policy-config';
import { registerOf } from './register';
import { calicoRules, settleRules } from './rule';
import { CalicoTierAction, newTierName } from './tier';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propsOf } from '../../kube/component';
import { lazyManifest } from '../../kube/objects';
import { HostFlowClaim } from '../../network/claims';
import { ClusterFacts } from '../../network/facts';
import { missingNodeRanges, ROUTER_FIELDS, routersOf } from '../../network/host-flows';
import { LedgerPage } from '../../network/page';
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
    const parsed = parseProps(props, propsOf(this));
    const { calico, tierOrder: order } = parsed;
    const page = calico.page(this);
    const name = nameOf(this, parsed.name, newTierName);
    const config = resolveConfig(page, parsed);
    const { lockdown } = config;

    // In a tier of its own that passes, it shuts out no policy of the user's.
    const tier = { name, order, defaultAction: CalicoTierAction.PASS };
    const objects = [calico.addResource(page, crd.Tier.manifest({ metadata: { name }, spec: { order, defaultAction: tier.defaultAction } }))];
    const addPolicy = (render: () => Omit<PolicyConfig, 'tier'>): void => {
      objects.push(calico.addResource(page, lazyManifest(() => policyManifest({ ...render(), tier }))));
    };
    addPolicy(() => ({ name, selector: NODES, rules: { ingress: nodeRules(config) } }));
    addPolicy(() => ({ name: `${name}-pods`, selector: Selector.ALL, namespaceSelector: Selector.ALL, rules: { egress: podRules(config) } }));
    if (lockdown) {
      addPolicy(() => ({ name: `${name}-node-ports`, selector: NODES, preDnat: true, applyOnForward: true, rules: { ingress: nodePortRules(config, lockdown) } }));
    }

    calico.defaults.set(page, 'FelixConfiguration', () => ({ [FAILSAFE_FIELD.ingress]: inboundFailsafes(config) }));
    calico.defaults.set(page, 'KubeControllersConfiguration', () => {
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

function resolveConfig(page: LedgerPage, props: Props): FirewallConfig {
  const { calico, lockdown, logOnly } = props;
  const facts = checkSite(page, props);
  const register = registerOf(calico);
  if (register.firewall) page.where.at('calico').fail(calico.home.where.owner, `already has the firewall ${register.firewall}; keep one, and add rules to its ingress`);

  // Both have a failsafe that is open to all, and another installer's use of them is not on the ledger.
  const bgp = { protocol: 'TCP', port: calico.site.install?.routing?.bgp?.listenPort ?? BGP_PORT, purpose: 'BGP', tag: 'bgp' } as const;
  const essential: HostFlowClaim[] = [
    { ...bgp, from: ['nodes'] },
    { protocol: 'TCP', port: TYPHA_PORT, purpose: 'Typha', from: ['nodes'], tag: 'typha' },
    ...lockdown ? lifelines(lockdown, facts, page.where.at('lockdown')) : [],
  ];
  const ingress = settleIngress(page, props, facts);
  // Routers get no failsafe: Felix restarts on every node when that list changes.
  for (const flow of [...essential, { ...bgp, from: routersOf(props) }]) page.enter('hostFlows', flow);
  page.check(() => missingNodeRanges(calico.ledger, facts));
  register.firewall = page.where.owner;
  register.enterHosts([]);
  return { facts, ledger: calico.ledger, lockdown, lifelines: essential, ingress, logOnly };
}

function settleIngress(page: LedgerPage, { ingress = [] }: Props, { families }: ClusterFacts): FirewallConfig['ingress'] {
  ingress.forEach(({ _parts: [{ action, http }] }, index) => {
    const where = page.where.at('ingress').at(index);
    if (action === 'Deny' || action === 'Pass') where.refuse(`is a ${action}, and the firewall only takes what else to allow; put it in a CalicoGlobalNetworkPolicy on nodeSelector`);
    if (http) where.at('http').refuse('is never enforced on a host; remove it');
  });
  return settleRules(page, ingress, { direction: 'ingress', families });
}

function checkSite({ where }: LedgerPage, { calico, overwriteDefaults }: Props): ClusterFacts {
  const { facts, install } = calico.site;
  const refuse = (problem: string): never => where.at('calico').fail(calico.home.where.owner, problem);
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

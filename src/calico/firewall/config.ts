import { HostFirewallProps } from './host-firewall-props';
import { closedNodePortWarning, Lockdown, lockdownFlows, lockdownOptions } from './lockdown';
import { ORCHESTRATOR_LABEL } from '../../analysis/labels';
import { HostFlowClaim, HostPortClaim } from '../../model/claims';
import { ClusterModel, Owned, podNetworkOf } from '../../model/cluster-model';
import { ClusterFacts } from '../../model/facts';
import { FAILSAFE_FIELD } from '../../model/failsafes';
import { ConstructContext } from '../../network/construct-context';
import { dnsLabel } from '../../values/names';
import { absentMeans, bool, finiteNumber, optional, struct, withDefault } from '../../values/parse';
import { Selector } from '../../values/selector';
import { firstMissingNodeCidr, ROUTER_FIELDS, routersOf } from '../../views/host-flows';
import { calicoCapabilities } from '../calico-base';
import { bgpPortOf } from '../capabilities';
import { felixVariable } from '../felix/owned';
import { calicoRules, resolveRule } from '../policy/rule';
import { Entity, Rule } from '../policy/rule-model';
import { TYPHA_PORT } from '../ports';

export const parseFirewallProps = struct<HostFirewallProps>()({
  calico: calicoCapabilities,
  name: optional(dnsLabel),
  ...ROUTER_FIELDS,
  lockdown: absentMeans('that all other ports stay open', optional(lockdownOptions)),
  ingress: calicoRules,
  logOnly: withDefault(bool, false),
  tierOrder: withDefault(finiteNumber, 100),
  overwriteDefaults: withDefault(bool, false),
});

type ParsedProps = ReturnType<typeof parseFirewallProps>;

/** `HostFirewallProps`, resolved against the cluster's claims. */
export interface FirewallConfig {
  readonly facts: ClusterFacts;
  /** The cluster's claimed flows, and those that only the firewall's own rules need. */
  readonly flows: readonly HostFlowClaim[];
  readonly hostPorts: readonly HostPortClaim[];
  /** The addresses that nodes have besides those of their host endpoints. */
  readonly otherNodeAddresses: readonly Entity[];
  readonly lockdown?: Lockdown;
  /** The flows that get a failsafe, so that no policy can block them. */
  readonly failsafeFlows: readonly HostFlowClaim[];
  /** The user's rules, after `splitRule`. */
  readonly ingress: readonly Rule[];
  readonly logOnly: boolean;
}

/**
 * Checks the props and claims the firewall's own flows. Other constructs can still add claims, so this returns a
 * function that completes the config from the model.
 */
export function resolveConfig(context: ConstructContext, props: ParsedProps): (model: ClusterModel) => FirewallConfig {
  const { calico, lockdown, logOnly } = props;
  const facts = checkInstall(context, props);
  const accessFlows = lockdown ? lockdownFlows(lockdown, facts, context.propPath.at('lockdown')) : [];
  const ingress = resolveIngress(context, props);

  const routers = routersOf(props);
  const bgp = (from: HostFlowClaim['from']): HostFlowClaim => ({
    protocol: 'TCP',
    port: bgpPortOf(calico),
    purpose: 'BGP',
    from,
    bgp: true,
  });
  const typha: HostFlowClaim = { protocol: 'TCP', port: TYPHA_PORT, purpose: 'Typha', from: ['nodes'] };

  // Felix's default failsafes open both ports to everyone, so the firewall restricts them even if nothing of this app
  // listens there. A claim also tells other firewalls to open the port, so it is made only if something may listen.
  const unclaimedFlows: Owned<HostFlowClaim>[] = [];
  const addFlow = (flow: () => HostFlowClaim, listener: 'on' | 'off' | 'unknown'): void => {
    if (listener === 'off') unclaimedFlows.push({ ...flow(), owner: context.path });
    else context.claim('hostFlows', () => [flow()]);
  };
  addFlow(() => bgp(['nodes']), calico.bgp.state);
  addFlow(() => typha, calico.typha);
  addFlow(() => bgp(routers), calico.bgp.state);
  context.claim('hostFlows', () => accessFlows);

  const allFlows = (model: ClusterModel): Owned<HostFlowClaim>[] => [...model.hostFlows, ...unclaimedFlows];
  context.check((model) => {
    const problem = firstMissingNodeCidr(allFlows(model), model, facts);
    return problem ? [problem] : [];
  });
  context.claim('hostFirewalls', { drops: !logOnly });
  if (lockdown) context.warn('host-firewall-closes-node-port', closedNodePortWarning);
  calico.addOns.firewalls.add(context.construct, context.path);

  return (model) => ({
    facts,
    flows: allFlows(model),
    hostPorts: model.hostPorts,
    otherNodeAddresses: otherNodeAddresses(facts, model, calico.defaultsOwner === 'installer'),
    lockdown,
    // Routers get no failsafe: Felix restarts on every node when that list changes.
    failsafeFlows: [bgp(['nodes']), typha, ...accessFlows],
    ingress,
    logOnly,
  });
}

/** A host endpoint has its Node's addresses and Calico's own tunnels', but not a mesh's or Flannel's. */
function otherNodeAddresses(facts: ClusterFacts, model: ClusterModel, isExisting: boolean): Entity[] {
  const meshes = model.meshes.map(({ cidrs }): Entity => ({ nets: cidrs }));
  const mayBeCanal = isExisting ? !facts.podsInNodeCidrs : podNetworkOf(model)?.blocksPerNode === 'one';
  if (!mayBeCanal) return meshes;
  // Flannel gives each node the first address of its subnet. No CIDR names those, but no pod has them.
  // Pods are told by this label because a NetworkSet, which may cover those addresses, has a namespace label too.
  return [...meshes, { nets: facts.podCidrs, notSelector: Selector.of(`has(${ORCHESTRATOR_LABEL})`) }];
}

function resolveIngress(context: ConstructContext, { calico, ingress = [] }: ParsedProps): Rule[] {
  return ingress.flatMap((rule, index) => {
    // All parts of a rule have the same action and HTTP match.
    const { action, http } = rule._partsFor()[0];
    const propPath = context.propPath.at('ingress').at(index);
    if (action === 'Deny' || action === 'Pass') {
      propPath.error(
        `is a ${action}, and the firewall only takes what else to allow; ` +
          'put it in a CalicoGlobalNetworkPolicy on nodeSelector',
      );
    }
    if (http) propPath.at('http').error('is never enforced on a host; remove it');
    return resolveRule(context, rule, { direction: 'ingress', index, version: calico.version });
  });
}

/** Refuses a Calico on which the firewall cannot work. Returns the facts of its network, which include `nodeCidrs`. */
function checkInstall({ propPath }: ConstructContext, { calico, overwriteDefaults }: ParsedProps): ClusterFacts {
  const { facts } = calico;
  const refuse = (problem: string): never => propPath.at('calico').invalid(calico.context.path, problem);
  if (calico.defaultsOwner === 'installer' && !overwriteDefaults) {
    refuse(
      'was installed elsewhere, and the firewall rewrites its default FelixConfiguration and ' +
        'KubeControllersConfiguration; set overwriteDefaults to true, or use network.toNftables()',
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

  const overridingVariables = [
    { prop: 'calicoNode', variable: felixVariable(FAILSAFE_FIELD.ingress) },
    { prop: 'kubeControllers', variable: 'AUTO_HOST_ENDPOINTS' },
  ] as const;
  for (const { prop, variable } of overridingVariables) {
    if (calico.customVariables[prop].some((name) => name.toUpperCase() === variable)) {
      refuse(`sets ${variable} in ${prop}.env, which would override the firewall; remove it there`);
    }
  }

  const otherFirewall = calico.addOns.firewalls.first();
  if (otherFirewall) refuse(`already has the firewall ${otherFirewall}; keep one, and add rules to its ingress`);
  return facts;
}

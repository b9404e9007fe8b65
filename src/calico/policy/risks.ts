import { Failsafe, FAILSAFE_FIELD, failsafesOf } from './failsafes';
import { PolicyConfig } from './policy-config';
import { Allowance, PolicyEffects, PolicyIndex, Rank, Risk } from './policy-index';
import { appliesTo, matchesPort, matchesProtocol, Probe, verdict } from './probe';
import { PROTOCOLS } from './protocols';
import { dnsClientProbe, NODE_ENDPOINT, RequiredTraffic, requiredTraffic } from './required-traffic';
import { Direction, DIRECTIONS, PEER_END, Rule } from './rule-model';
import { CalicoTierAction } from './tier-config';
import { ClusterModel } from '../../model/cluster-model';
import { ConstructContext } from '../../network/construct-context';
import { RaisedWarning } from '../../network/warning-log';
import { Cidr } from '../../values/address';
import { unique } from '../../values/lists';
import { NAME_LABELS, NAMESPACE_LABEL, Selector } from '../../values/selector';
import { labelsIn, requiredValues } from '../../values/selector-tree';
import { CalicoCapabilities } from '../capabilities';

// Warnings about policies that drop traffic which the cluster needs, or whose Deny a failsafe overrides.

/** The labels that nodes have, and pods usually do not. */
const NODE_LABEL =
  /^(projectcalico\.org\/created-by$|kubernetes\.io\/(hostname|os|arch)$|node(-role)?\.kubernetes\.io\/)/;

const ANY_NAMESPACE = '*';

/** The warnings about all enforced policies of one Calico. */
export function policyWarnings({ addOns, defaults }: CalicoCapabilities, model: ClusterModel): RaisedWarning[] {
  const policies = addOns.policies.list();
  if (policies.length === 0) return [];
  const index = new PolicyIndex(policies, addOns.hostEndpoints.list(), defaults.felix.merge(model).spec);
  const risks = policies.flatMap((policy) => policy.risks);
  return risks.flatMap((risk) => risk(index) ?? []);
}

/** Works out what an enforced policy allows and what it would break. */
export function effectsOf(calico: CalicoCapabilities, context: ConstructContext, policy: PolicyConfig): PolicyEffects {
  const allowances: Allowance[] = [];
  const risks: Risk[] = [];

  const affectedTraffic = requiredTraffic(calico).filter(({ endpoint }) => appliesTo(policy, endpoint));
  for (const traffic of affectedTraffic) {
    if (verdict(policy, traffic.probe) === 'Allow') allowances.push({ key: traffic.message, rank: rankOf(policy) });
    else risks.push(...requiredTrafficRisks(context, policy, traffic));
  }

  const dnsProbe = dnsClientProbe(calico.facts);
  if (allowsDns(policy, dnsProbe)) allowances.push(...dnsAllowances(policy));
  else risks.push(...dnsRisks(context, policy, dnsProbe));

  for (const direction of DIRECTIONS) risks.push(...failsafeRisks(context, policy, direction));
  return { allowances, risks };
}

/** Records that a policy lets its pods reach DNS, so that other policies for the same pods need not. */
export function dnsAllowances(policy: PolicyConfig): Allowance[] {
  const pods = selectedPodsKey(policy);
  return selectedNamespaces(policy).map((namespace) => ({ key: dnsKey(namespace, pods), rank: rankOf(policy) }));
}

function requiredTrafficRisks(context: ConstructContext, policy: PolicyConfig, traffic: RequiredTraffic): Risk[] {
  const { endpoint, probe, warningId, message } = traffic;
  const dropRank = rankOfDrop(policy, probe);
  if (!dropRank) return [];

  const risk: Risk = (index) => {
    const endpointExists = endpoint !== NODE_ENDPOINT || index.hasHostEndpoints;
    if (!endpointExists || isMeantForHosts(policy, index) || index.isAllowedBefore(message, dropRank)) return undefined;
    return context.warning(warningId, message);
  };
  return [risk];
}

function dnsRisks(context: ConstructContext, policy: PolicyConfig, probe: Probe): Risk[] {
  const dropRank = rankOfDrop(policy, probe);
  if (!dropRank) return [];

  const pods = selectedPodsKey(policy);
  const keysByNamespace = selectedNamespaces(policy).map((namespace) => coveringDnsKeys(namespace, pods));
  const risk: Risk = (index) => {
    const isAllowedEarlier = (key: string): boolean => index.isAllowedBefore(key, dropRank);
    const everyNamespaceHasDns = keysByNamespace.every((keys) => keys.some(isAllowedEarlier));
    if (everyNamespaceHasDns || isMeantForHosts(policy, index)) return undefined;
    return context.warning(
      'calico-policy-cuts-dns',
      'leaves its pods no way to DNS; put CalicoRule.allowDns() first in egress, ' +
        'unless a policy of another app allows it',
    );
  };
  return [risk];
}

function allowsDns(policy: PolicyConfig, probe: Probe): boolean {
  return verdict(policy, probe) === 'Allow' || (policy.rules.egress?.some(allowsResolver) ?? false);
}

/** A rule that allows port 53 of some addresses is meant for a resolver, such as a node-local cache. */
function allowsResolver({ action, destination }: Rule): boolean {
  if (action !== 'Allow' || !destination?.nets) return false;
  return destination.ports?.some(({ first, last }) => first === 53 && last === 53) ?? false;
}

function dnsKey(namespace: string, pods: string): string {
  return `DNS for ${namespace} ${pods}`;
}

/** The keys of the allowances that would give these pods DNS: for the same pods or all, in this namespace or all. */
function coveringDnsKeys(namespace: string, pods: string): string[] {
  const allPods = String(Selector.ALL);
  return [
    dnsKey(namespace, pods),
    dnsKey(namespace, allPods),
    dnsKey(ANY_NAMESPACE, pods),
    dnsKey(ANY_NAMESPACE, allPods),
  ];
}

function failsafeRisks(context: ConstructContext, policy: PolicyConfig, direction: Direction): Risk[] {
  const allDenyRules = policy.rules[direction]?.filter((rule) => rule.action === 'Deny') ?? [];
  if (allDenyRules.length === 0 || !canSelectHosts(policy)) return [];

  const risk: Risk = (index) => {
    // Policies for pods often end with a Deny of all ports, so such a rule counts only if the policy is for hosts.
    const denyRules = isMeantForHosts(policy, index)
      ? allDenyRules
      : allDenyRules.filter((rule) => rule.destination?.ports);
    const overriding = failsafesOf(index.felix, direction).filter((failsafe) =>
      denyRules.some((rule) => overridesRule(failsafe, rule, direction)),
    );
    if (overriding.length === 0) return undefined;
    const ports = unique(overriding.map(({ protocol, port }) => `${protocol} ${port}`));
    return context.warning(
      'calico-failsafe-overrides-deny',
      `${direction} denies ${ports.join(', ')}, which on a host a failsafe accepts first; ` +
        `use HostFirewall or set felix.${FAILSAFE_FIELD[direction]}, ` +
        'or add namespaceSelector "all()" if the policy is for pods',
    );
  };
  return [risk];
}

/** Whether the failsafe accepts some packet that the rule matches. */
function overridesRule({ protocol, port, net }: Failsafe, rule: Rule, direction: Direction): boolean {
  if (!matchesProtocol(rule, PROTOCOLS[protocol]) || !matchesPort(rule.destination ?? {}, port, false)) return false;
  if (net === undefined) return true;

  const failsafeCidr = Cidr.of(net);
  const { nets, notNets } = rule[PEER_END[direction]] ?? {};
  const ruleFamily = rule.ipVersion ?? notNets?.[0].family;
  if (ruleFamily && ruleFamily !== failsafeCidr.family) return false;
  if (notNets?.some((cidr) => cidr.contains(failsafeCidr))) return false;
  return nets?.some((cidr) => cidr.overlaps(failsafeCidr)) ?? true;
}

/** A tier that is known only by name is assumed to run before `default`, as nearly all do. */
function rankOf({ tier, order }: PolicyConfig): Rank {
  return { tier: tier.order ?? 0, order: order ?? Number.MAX_VALUE };
}

/** Where the probe is dropped because of the policy: at one of its rules, at the end of its tier, or not at all. */
function rankOfDrop(policy: PolicyConfig, probe: Probe): Rank | undefined {
  if (!policy.rules[probe.direction]) return undefined;
  const action = verdict(policy, probe);
  if (action === 'Deny') return rankOf(policy);
  if (action || policy.tier.defaultAction === CalicoTierAction.PASS) return undefined;
  return { ...rankOf(policy), order: Infinity };
}

/** Equal for policies that select the same pods within a namespace. */
function selectedPodsKey({ selector, serviceAccountSelector }: PolicyConfig): string {
  return serviceAccountSelector ? `${selector} as ${serviceAccountSelector}` : String(selector);
}

/** The namespaces to which a policy is limited by name, or else `ANY_NAMESPACE`. */
function selectedNamespaces({ namespace, namespaceSelector, selector }: PolicyConfig): readonly string[] {
  if (namespace) return [namespace];
  const fromNamespaceSelector = namespaceSelector && requiredValues(namespaceSelector.tree, NAME_LABELS);
  return fromNamespaceSelector ?? requiredValues(selector.tree, [NAMESPACE_LABEL]) ?? [ANY_NAMESPACE];
}

function canSelectHosts(policy: PolicyConfig): boolean {
  if (policy.namespaceSelector || policy.serviceAccountSelector) return false;
  return selectedNamespaces(policy)[0] === ANY_NAMESPACE;
}

function isMeantForHosts(policy: PolicyConfig, { hostLabels }: PolicyIndex): boolean {
  if (!canSelectHosts(policy)) return false;
  if (policy.applyOnForward) return true;
  return labelsIn(policy.selector.tree).some((label) => NODE_LABEL.test(label) || hostLabels.has(label));
}

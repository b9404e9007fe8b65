import { DNS_PODS } from './dns';
import { Failsafe, FAILSAFE_FIELD, failsafesOf } from './failsafes';
import { PolicyConfig } from './policy-config';
import { appliesTo, covers, Endpoint, pod, Probe, verdict } from './probe';
import { Rank, rankOf, registerOf } from './register';
import { Direction, DIRECTIONS, PEER_END, Rule } from './rule-model';
import { CalicoTierAction } from './tier';
import { ClusterFacts } from '../../network/facts';
import { ANYWHERE } from '../../network/host-flows';
import { ConstructContext } from '../../network/construct-context';
import { defineWarning } from '../../network/warnings';
import { Cidr, IpAddress } from '../../values/address';
import { NAME_LABELS, NAMESPACE_LABEL, Selector } from '../../values/selector';
import { labelsIn, requiredValues } from '../../values/selector-tree';
import { CalicoContext } from '../context';

const CUTS_DNS = defineWarning('calico-policy-cuts-dns', "A policy governs its pods' egress, and no policy in the app lets them reach the cluster's DNS.");
const CUTS_SYSTEM = defineWarning('calico-policy-cuts-kube-system', 'A policy also selects the DNS pods or kube-controllers, and would cut them off from their clients or the API server.');
const CUTS_NODES = defineWarning('calico-policy-cuts-nodes', 'A global policy also selects the nodes, as the app has host endpoints, and would cut off the kubelet or image pulls.');
const FAILSAFE_WINS = defineWarning('calico-failsafe-overrides-deny', "A Deny names one of Felix's failsafe ports, which stay open on host endpoints whatever a policy says.");

/** The label of the host endpoints that kube-controllers makes. */
export const AUTOMATIC_HOST_LABELS = { 'projectcalico.org/created-by': 'calico-kube-controllers' };
const NODE_LABEL = /^(projectcalico\.org\/created-by$|kubernetes\.io\/(hostname|os|arch)$|node(-role)?\.kubernetes\.io\/)/;

const PRIVATE = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'].map(Cidr.of);
const DNS_POD: Endpoint = { ...pod(DNS_PODS.namespace, DNS_PODS.labels), services: ['kube-dns', 'coredns'] };
const NODE: Endpoint = { labels: AUTOMATIC_HOST_LABELS };

function probesOf(facts?: ClusterFacts): Record<'dns' | 'dnsClients' | 'apiServer' | 'kubelet' | 'registry', Probe> {
  const pods = facts?.podCidrs ?? PRIVATE;
  const api = facts?.apiServer;
  const controlPlane = facts?.nodeCidrs && api?.host instanceof IpAddress ? [...facts.nodeCidrs, api.host.toCidr()] : ANYWHERE;
  const host = { labels: {} };
  return {
    dns: { direction: 'egress', protocol: 'UDP', ports: [53], peer: DNS_POD, ranges: pods },
    dnsClients: { direction: 'ingress', protocol: 'UDP', ports: [53], peer: pod('default'), ranges: pods },
    apiServer: { direction: 'egress', protocol: 'TCP', ports: [6443, api?.port ?? 443], peer: { ...host, services: ['kubernetes'] }, ranges: controlPlane },
    kubelet: { direction: 'ingress', protocol: 'TCP', ports: [10250], peer: host, ranges: controlPlane },
    registry: { direction: 'egress', protocol: 'TCP', ports: [443], peer: host, ranges: ANYWHERE },
  };
}

/** Warns of what an enforced policy would break, unless another policy of the app, made earlier or later, keeps it working. */
export function warnOfRisks(calico: CalicoContext, context: ConstructContext, policy: PolicyConfig): void {
  const { facts, nodeAccount } = calico.site;
  const register = registerOf(calico);
  const probes = probesOf(facts);
  const meantForHosts = (): boolean => canSelectHosts(policy)
    && (!!policy.applyOnForward || labelsIn(policy.selector.tree).some((label) => NODE_LABEL.test(label) || register.hostLabels?.has(label)));

  /** Notes the policy if it allows the probe; if it stops it, gives a test of whether that still holds. */
  const weigh = (key: string, endpoint: Endpoint, probe: Probe): (() => boolean) | undefined => {
    if (!appliesTo(policy, endpoint)) return undefined;
    if (verdict(policy, probe) === 'Allow') register.enterAllowed(key, rankOf(policy));
    const stop = stopsAt(policy, probe);
    return stop && (() => !meantForHosts() && !register.isAllowedBefore(key, stop));
  };
  const controllers = pod(nodeAccount?.namespace ?? 'kube-system', { 'k8s-app': 'calico-kube-controllers' });
  for (const [endpoint, probe, loss] of [
    [DNS_POD, probes.dnsClients, 'the DNS pods in kube-system, which could then answer no query'],
    [DNS_POD, probes.apiServer, 'the DNS pods in kube-system, which could then not reach the API server'],
    [controllers, probes.apiServer, `calico-kube-controllers in ${controllers.namespace}, which could then not reach the API server`],
  ] as const) {
    const cut = weigh(loss, endpoint, probe);
    if (cut) context.warn(CUTS_SYSTEM, () => (cut() ? `selects ${loss}; allow that traffic, or keep the policy off those pods` : undefined));
  }
  for (const [probe, loss] of [[probes.kubelet, 'whose kubelets nothing could then reach'], [probes.registry, 'which could then pull no image']] as const) {
    const cut = weigh(loss, NODE, probe);
    if (cut) context.warn(CUTS_NODES, () => (register.hostLabels && cut() ? `also selects the nodes, ${loss}; add namespaceSelector "all()" to keep it to pods` : undefined));
  }

  if (allowsDns(policy, probes.dns)) {
    enterDnsAllowed(calico, policy);
  } else {
    const stop = stopsAt(policy, probes.dns);
    const cut = (rank: Rank): boolean => !meantForHosts() && scopesOf(policy).some((namespace) =>
      ![namespace, '*'].some((scope) => [podsOf(policy), String(Selector.ALL)].some((pods) => register.isAllowedBefore(dnsKey(scope, pods), rank))));
    if (stop) context.warn(CUTS_DNS, () => (cut(stop) ? 'leaves its pods no way to DNS; put CalicoRule.allowDns() first in egress, unless a policy of another app allows it' : undefined));
  }

  for (const direction of canSelectHosts(policy) ? DIRECTIONS : []) {
    const denials = policy.rules[direction]?.filter((rule) => rule.action === 'Deny' && rule.destination?.ports) ?? [];
    if (denials.length > 0) context.warn(FAILSAFE_WINS, () => overridden(denials, direction, failsafesOf(register.felix(), direction)));
  }
}

/** Notes that a policy lets its pods reach DNS, so that others for the same pods need not. */
export function enterDnsAllowed(calico: CalicoContext, policy: PolicyConfig): void {
  for (const namespace of scopesOf(policy)) registerOf(calico).enterAllowed(dnsKey(namespace, podsOf(policy)), rankOf(policy));
}

function allowsDns(policy: PolicyConfig, probe: Probe): boolean {
  // A rule that names port 53 is meant for some resolver, such as a node-local cache.
  const forResolver = ({ action, destination }: Rule): boolean => action === 'Allow' && !!destination?.nets && !!destination.ports?.some(({ first, last }) => first === 53 && last === 53);
  return verdict(policy, probe) === 'Allow' || (policy.rules.egress?.some(forResolver) ?? false);
}

function dnsKey(namespace: string, pods: string): string {
  return `DNS for ${namespace} ${pods}`;
}

function podsOf({ selector, serviceAccountSelector }: PolicyConfig): string {
  return serviceAccountSelector ? `${selector} as ${serviceAccountSelector}` : String(selector);
}

/** The namespaces that a policy names, or `*`. */
function scopesOf({ namespace, namespaceSelector, selector }: PolicyConfig): readonly string[] {
  if (namespace) return [namespace];
  return (namespaceSelector && requiredValues(namespaceSelector.tree, NAME_LABELS)) ?? requiredValues(selector.tree, [NAMESPACE_LABEL]) ?? ['*'];
}

function canSelectHosts(policy: PolicyConfig): boolean {
  return !policy.namespaceSelector && !policy.serviceAccountSelector && scopesOf(policy)[0] === '*';
}

/** Where the policy has the probe dropped: at one of its rules, or at the end of its tier. */
function stopsAt(policy: PolicyConfig, probe: Probe): Rank | undefined {
  if (!policy.rules[probe.direction]) return undefined;
  const action = verdict(policy, probe);
  if (action === 'Deny') return rankOf(policy);
  return action || policy.tier.defaultAction === CalicoTierAction.PASS ? undefined : { ...rankOf(policy), order: Infinity };
}

function overridden(denials: readonly Rule[], direction: Direction, failsafes: readonly Failsafe[]): string | undefined {
  const beats = ({ protocol, port, net }: Failsafe, rule: Rule): boolean => {
    if (!rule.destination!.ports!.some((each) => each.protocol === protocol && covers(each, port))) return false;
    const { nets, notNets } = rule[PEER_END[direction]] ?? {};
    const open = net === undefined ? undefined : Cidr.of(net);
    return !open || ((rule.ipVersion ?? notNets?.[0].family ?? open.family) === open.family
      && (nets?.some((each) => each.overlaps(open)) ?? true) && !notNets?.some((each) => each.contains(open)));
  };
  const ports = new Set(failsafes.filter((failsafe) => denials.some((rule) => beats(failsafe, rule))).map(({ protocol, port }) => `${protocol} ${port}`));
  if (ports.size === 0) return undefined;
  return `${direction} denies ${[...ports].join(', ')}, which on a host a failsafe accepts first; use HostFirewall or set felix.${FAILSAFE_FIELD[direction]}, `
    + 'or add namespaceSelector "all()" if the policy is for pods';
}

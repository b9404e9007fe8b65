import { DNS_PODS } from './dns';
import { Failsafe, FAILSAFE_FIELD, failsafesOf } from './failsafes';
import { PolicyConfig } from './policy-config';
import { Allowance, PolicyEffects, PolicyIndex, Rank } from './policy-index';
import { appliesTo, covers, Endpoint, pod, Probe, verdict } from './probe';
import { Direction, DIRECTIONS, PEER_END, Rule } from './rule-model';
import { CalicoTierAction } from './tier-config';
import { ClusterModel } from '../../model/cluster-model';
import { ClusterFacts } from '../../model/facts';
import { ANYWHERE } from '../../model/flow-peers';
import { ConstructContext } from '../../network/construct-context';
import { RaisedWarning } from '../../network/warning-log';
import { Cidr, IpAddress } from '../../values/address';
import { NAME_LABELS, NAMESPACE_LABEL, Selector } from '../../values/selector';
import { labelsIn, requiredValues } from '../../values/selector-tree';
import { CalicoCapabilities } from '../capabilities';

/** The label of the host endpoints that kube-controllers makes. */
export const AUTOMATIC_HOST_LABELS = { 'projectcalico.org/created-by': 'calico-kube-controllers' };
const NODE_LABEL =
  /^(projectcalico\.org\/created-by$|kubernetes\.io\/(hostname|os|arch)$|node(-role)?\.kubernetes\.io\/)/;

const PRIVATE = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'].map(Cidr.of);
const DNS_POD: Endpoint = { ...pod(DNS_PODS.namespace, DNS_PODS.labels), services: ['kube-dns', 'coredns'] };
const NODE: Endpoint = { labels: AUTOMATIC_HOST_LABELS };

function probesOf(facts?: ClusterFacts): Record<'dns' | 'dnsClients' | 'apiServer' | 'kubelet' | 'registry', Probe> {
  const pods = facts?.podCidrs ?? PRIVATE;
  const api = facts?.apiServer;
  const controlPlane =
    facts?.nodeCidrs && api?.host instanceof IpAddress ? [...facts.nodeCidrs, api.host.toCidr()] : ANYWHERE;
  const host = { labels: {} };
  return {
    dns: { direction: 'egress', protocol: 'UDP', ports: [53], peer: DNS_POD, ranges: pods },
    dnsClients: { direction: 'ingress', protocol: 'UDP', ports: [53], peer: pod('default'), ranges: pods },
    apiServer: {
      direction: 'egress',
      protocol: 'TCP',
      ports: [6443, api?.port ?? 443],
      peer: { ...host, services: ['kubernetes'] },
      ranges: controlPlane,
    },
    kubelet: { direction: 'ingress', protocol: 'TCP', ports: [10250], peer: host, ranges: controlPlane },
    registry: { direction: 'egress', protocol: 'TCP', ports: [443], peer: host, ranges: ANYWHERE },
  };
}

/** Traffic that an endpoint of the cluster's own needs, and what to say of a policy that drops it. */
interface Need {
  readonly id: 'calico-policy-cuts-kube-system' | 'calico-policy-cuts-nodes';
  readonly endpoint: Endpoint;
  readonly probe: Probe;
  readonly message: string;
}

function needsOf({ facts, nodeAccount }: CalicoCapabilities): Need[] {
  const probes = probesOf(facts);
  const controllers = pod(nodeAccount?.namespace ?? 'kube-system', { 'k8s-app': 'calico-kube-controllers' });
  const podNeed = (endpoint: Endpoint, probe: Probe, loss: string): Need => ({
    id: 'calico-policy-cuts-kube-system',
    endpoint,
    probe,
    message: `selects ${loss}; allow that traffic, or keep the policy off those pods`,
  });
  const nodeNeed = (probe: Probe, loss: string): Need => ({
    id: 'calico-policy-cuts-nodes',
    endpoint: NODE,
    probe,
    message: `also selects the nodes, ${loss}; add namespaceSelector "all()" to keep it to pods`,
  });
  return [
    podNeed(DNS_POD, probes.dnsClients, 'the DNS pods in kube-system, which could then answer no query'),
    podNeed(DNS_POD, probes.apiServer, 'the DNS pods in kube-system, which could then not reach the API server'),
    podNeed(
      controllers,
      probes.apiServer,
      `calico-kube-controllers in ${controllers.namespace}, which could then not reach the API server`,
    ),
    nodeNeed(probes.kubelet, 'whose kubelets nothing could then reach'),
    nodeNeed(probes.registry, 'which could then pull no image'),
  ];
}

/** The warnings about all enforced policies of one Calico. */
export function policyWarnings({ addOns, defaults }: CalicoCapabilities, model: ClusterModel): RaisedWarning[] {
  const policies = addOns.policies.list();
  if (policies.length === 0) return [];
  const index = new PolicyIndex(policies, addOns.hostEndpoints.list(), defaults.felix.merge(model).spec);
  return policies.flatMap(({ risks }) => risks.flatMap((risk) => risk(index) ?? []));
}

/** Works out what an enforced policy allows and what it would break. */
export function effectsOf(calico: CalicoCapabilities, context: ConstructContext, policy: PolicyConfig): PolicyEffects {
  const needs = needsOf(calico).filter(({ endpoint }) => appliesTo(policy, endpoint));
  const allowedNeeds = needs.filter(({ probe }) => verdict(policy, probe) === 'Allow');
  const dnsProbe = probesOf(calico.facts).dns;
  const hasDns = allowsDns(policy, dnsProbe);
  return {
    allowances: [
      ...allowedNeeds.map(({ message }) => ({ key: message, rank: rankOf(policy) })),
      ...(hasDns ? dnsAllowances(policy) : []),
    ],
    risks: [
      ...needs.flatMap((need) => riskToNeed(context, policy, need)),
      ...(hasDns ? [] : riskToDns(context, policy, dnsProbe)),
      ...DIRECTIONS.flatMap((direction) => riskOfFailsafes(context, policy, direction)),
    ],
  };
}

/** Says that a policy lets its pods reach DNS, so that other policies for the same pods need not. */
export function dnsAllowances(policy: PolicyConfig): Allowance[] {
  return scopesOf(policy).map((namespace) => ({ key: dnsKey(namespace, podsOf(policy)), rank: rankOf(policy) }));
}

function riskToNeed(
  context: ConstructContext,
  policy: PolicyConfig,
  { id, endpoint, probe, message }: Need,
): PolicyEffects['risks'] {
  const droppedAt = stopsAt(policy, probe);
  if (!droppedAt) return [];
  return [
    (index) => {
      const endpointExists = endpoint !== NODE || index.hasHostEndpoints;
      const isCut = endpointExists && !isMeantForHosts(policy, index) && !index.isAllowedBefore(message, droppedAt);
      return isCut ? context.warning(id, message) : undefined;
    },
  ];
}

function riskToDns(context: ConstructContext, policy: PolicyConfig, probe: Probe): PolicyEffects['risks'] {
  const droppedAt = stopsAt(policy, probe);
  if (!droppedAt) return [];
  // For each of the policy's namespaces, the keys under which another policy would cover the same pods.
  const coveringKeys = scopesOf(policy).map((namespace) =>
    [namespace, '*'].flatMap((scope) => [dnsKey(scope, podsOf(policy)), dnsKey(scope, String(Selector.ALL))]),
  );
  const message =
    'leaves its pods no way to DNS; put CalicoRule.allowDns() first in egress, unless a policy of another app allows it';
  return [
    (index) => {
      const isCovered = coveringKeys.every((keys) => keys.some((key) => index.isAllowedBefore(key, droppedAt)));
      return isCovered || isMeantForHosts(policy, index)
        ? undefined
        : context.warning('calico-policy-cuts-dns', message);
    },
  ];
}

function riskOfFailsafes(
  context: ConstructContext,
  policy: PolicyConfig,
  direction: Direction,
): PolicyEffects['risks'] {
  const denials = policy.rules[direction]?.filter((rule) => rule.action === 'Deny' && rule.destination?.ports) ?? [];
  if (denials.length === 0 || !canSelectHosts(policy)) return [];
  return [
    ({ felix }) => {
      const message = overridden(denials, direction, failsafesOf(felix, direction));
      return message === undefined ? undefined : context.warning('calico-failsafe-overrides-deny', message);
    },
  ];
}

function isMeantForHosts(policy: PolicyConfig, { hostLabels }: PolicyIndex): boolean {
  if (!canSelectHosts(policy)) return false;
  return (
    !!policy.applyOnForward ||
    labelsIn(policy.selector.tree).some((label) => NODE_LABEL.test(label) || hostLabels.has(label))
  );
}

/** A tier that is only known by name is taken to run before `default`, as nearly all do. */
function rankOf({ tier, order }: PolicyConfig): Rank {
  return { tier: tier.order ?? 0, order: order ?? Number.MAX_VALUE };
}

function allowsDns(policy: PolicyConfig, probe: Probe): boolean {
  // A rule that names port 53 is meant for some resolver, such as a node-local cache.
  const forResolver = ({ action, destination }: Rule): boolean =>
    action === 'Allow' &&
    !!destination?.nets &&
    !!destination.ports?.some(({ first, last }) => first === 53 && last === 53);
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
  return (
    (namespaceSelector && requiredValues(namespaceSelector.tree, NAME_LABELS)) ??
    requiredValues(selector.tree, [NAMESPACE_LABEL]) ?? ['*']
  );
}

function canSelectHosts(policy: PolicyConfig): boolean {
  return !policy.namespaceSelector && !policy.serviceAccountSelector && scopesOf(policy)[0] === '*';
}

/** Where the policy has the probe dropped: at one of its rules, or at the end of its tier. */
function stopsAt(policy: PolicyConfig, probe: Probe): Rank | undefined {
  if (!policy.rules[probe.direction]) return undefined;
  const action = verdict(policy, probe);
  if (action === 'Deny') return rankOf(policy);
  return action || policy.tier.defaultAction === CalicoTierAction.PASS
    ? undefined
    : { ...rankOf(policy), order: Infinity };
}

function overridden(
  denials: readonly Rule[],
  direction: Direction,
  failsafes: readonly Failsafe[],
): string | undefined {
  const beats = ({ protocol, port, net }: Failsafe, rule: Rule): boolean => {
    if (!rule.destination!.ports!.some((each) => each.protocol === protocol && covers(each, port))) return false;
    const { nets, notNets } = rule[PEER_END[direction]] ?? {};
    const open = net === undefined ? undefined : Cidr.of(net);
    return (
      !open ||
      ((rule.ipVersion ?? notNets?.[0].family ?? open.family) === open.family &&
        (nets?.some((each) => each.overlaps(open)) ?? true) &&
        !notNets?.some((each) => each.contains(open)))
    );
  };
  const ports = new Set(
    failsafes
      .filter((failsafe) => denials.some((rule) => beats(failsafe, rule)))
      .map(({ protocol, port }) => `${protocol} ${port}`),
  );
  if (ports.size === 0) return undefined;
  return (
    `${direction} denies ${[...ports].join(', ')}, which on a host a failsafe accepts first; use HostFirewall or set felix.${FAILSAFE_FIELD[direction]}, ` +
    'or add namespaceSelector "all()" if the policy is for pods'
  );
}

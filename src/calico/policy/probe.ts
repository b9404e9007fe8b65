import { PolicyConfig } from './policy-config';
import { PROTOCOLS } from './protocols';
import { Action, Direction, Entity, LOCAL_END, PEER_END, Rule } from './rule-model';
import { Cidr } from '../../values/address';
import { Port } from '../../values/port';
import { NAME_LABELS, NAMESPACE_LABEL, Selector } from '../../values/selector';
import { selects } from '../../values/selector-tree';

// Evaluates a policy against a sample connection at synth. Not every field of a rule can be decided then, so the
// functions here take `ifUnknown`: the answer to give where a match is possible but not certain.

/** A typical endpoint of some kind, such as a DNS pod. */
export interface Endpoint {
  /** Undefined for a host. */
  readonly namespace?: string;
  readonly labels: Readonly<Record<string, string>>;
  /** The names of the Services that lead to the endpoint. */
  readonly services?: readonly string[];
}

/** A connection that the cluster needs, seen from the endpoint that a policy selects. */
export interface Probe {
  readonly direction: Direction;
  readonly protocol: 'TCP' | 'UDP';
  /** The destination port is one of these. */
  readonly ports: readonly number[];
  readonly peer: Endpoint;
  /** The peer's address is in one of these CIDRs. */
  readonly peerCidrs: readonly Cidr[];
}

/** A pod, with the labels that Calico adds to every pod. */
export function podEndpoint(namespace: string, labels: Readonly<Record<string, string>> = {}): Endpoint {
  return { namespace, labels: { ...labels, [NAMESPACE_LABEL]: namespace, 'projectcalico.org/orchestrator': 'k8s' } };
}

/** Whether a namespace selector matches a namespace that has no labels but its name. */
export function selectsNamespace({ tree }: Selector, namespace: string): boolean {
  const namespaceLabels = Object.fromEntries(NAME_LABELS.map((label) => [label, namespace]));
  return selects(tree, namespaceLabels);
}

/** Whether the policy selects the endpoint. A pod's ServiceAccount is assumed to have no labels. */
export function appliesTo(policy: PolicyConfig, { namespace, labels }: Endpoint): boolean {
  const { namespaceSelector, serviceAccountSelector } = policy;
  if (!selects(policy.selector.tree, labels)) return false;
  if (namespace === undefined) return !policy.namespace && !namespaceSelector && !serviceAccountSelector;
  if (policy.namespace && policy.namespace !== namespace) return false;
  if (namespaceSelector && !selectsNamespace(namespaceSelector, namespace)) return false;
  return !serviceAccountSelector || selects(serviceAccountSelector.tree, {});
}

/**
 * The action of the first rule that decides on the probe, if any does. To avoid false warnings, an Allow or Pass counts
 * if it may match, and a Deny only if it must.
 */
export function verdict(policy: PolicyConfig, probe: Probe): Action | undefined {
  const decidingRule = policy.rules[probe.direction]?.find((rule) => {
    const ifUnknown = rule.action !== 'Deny';
    return rule.action !== 'Log' && matchesRule(rule, probe, policy.namespace, ifUnknown);
  });
  return decidingRule?.action;
}

/** Whether a port or port range includes the port number. */
export function includesPort({ first, last }: Port, port: number): boolean {
  return first === undefined || (first <= port && port <= last!);
}

function matchesRule(rule: Rule, probe: Probe, policyNamespace: string | undefined, ifUnknown: boolean): boolean {
  if (!matchesProtocol(rule, PROTOCOLS[probe.protocol])) return false;
  if (!probe.ports.some((port) => matchesPort(rule.destination ?? {}, port, ifUnknown))) return false;
  if (!ifUnknown && hasUndecidableFields(rule, probe.direction)) return false;

  const peer = rule[PEER_END[probe.direction]] ?? {};
  const peerCidrs = probe.peerCidrs.filter(({ family }) => !rule.ipVersion || rule.ipVersion === family);
  return (
    peerCidrs.some((cidr) => matchesAddress(peer, cidr, ifUnknown)) &&
    matchesEndpoint(peer, probe.peer, policyNamespace, ifUnknown)
  );
}

export function matchesProtocol(rule: Rule, protocol: number): boolean {
  if (rule.notProtocol === protocol) return false;
  return rule.protocol === undefined || rule.protocol === protocol;
}

export function matchesPort({ ports, notPorts, namedPorts }: Entity, port: number, ifUnknown: boolean): boolean {
  if (notPorts?.some((range) => includesPort(range, port))) return false;
  if (ports?.some((range) => includesPort(range, port))) return true;
  // A named port may have any number.
  if (namedPorts) return ifUnknown;
  return !ports;
}

/** A probe says nothing about the selected endpoint itself, or about the source port. */
function hasUndecidableFields(rule: Rule, direction: Direction): boolean {
  const { nets, notNets, selector, notSelector, namespaceSelector, serviceAccounts } = rule[LOCAL_END[direction]] ?? {};
  const restrictsEndpoint = nets ?? notNets ?? selector ?? notSelector ?? namespaceSelector ?? serviceAccounts;
  return Boolean(restrictsEndpoint ?? rule.source?.ports);
}

/** Whether `nets` and `notNets` match an unknown address in `cidr`. */
function matchesAddress({ nets, notNets }: Entity, cidr: Cidr, ifUnknown: boolean): boolean {
  const mayInclude = (net: Cidr): boolean => net.overlaps(cidr);
  const mustInclude = (net: Cidr): boolean => net.contains(cidr);
  const isIncluded = nets?.some(ifUnknown ? mayInclude : mustInclude) ?? true;
  const isExcluded = notNets?.some(ifUnknown ? mustInclude : mayInclude) ?? false;
  return isIncluded && !isExcluded;
}

function matchesEndpoint(
  entity: Entity,
  endpoint: Endpoint,
  policyNamespace: string | undefined,
  ifUnknown: boolean,
): boolean {
  const { selector, notSelector, serviceAccounts, services } = entity;
  if (services) {
    // The only Service that leads to a host here is the API server's, in `default`.
    const isSameNamespace = (services.namespace ?? policyNamespace) === (endpoint.namespace ?? 'default');
    return isSameNamespace && (endpoint.services?.includes(services.name) ?? false);
  }

  const isHost = !endpoint.namespace;
  // A host has no ServiceAccount, and a pod's is unknown.
  if (serviceAccounts && (isHost || !ifUnknown)) return false;
  if (!matchesNamespace(entity, endpoint, policyNamespace)) return false;
  // A host, or a network set that holds its address, may have any labels.
  if (isHost && (selector || notSelector)) return ifUnknown;
  if (selector && !selects(selector.tree, endpoint.labels)) return false;
  return !notSelector || !selects(notSelector.tree, endpoint.labels);
}

function matchesNamespace(entity: Entity, { namespace }: Endpoint, policyNamespace: string | undefined): boolean {
  const { selector, notSelector, namespaceSelector, serviceAccounts } = entity;
  if (namespaceSelector) {
    return namespace ? selectsNamespace(namespaceSelector, namespace) : namespaceSelector.tree.op === 'global';
  }
  const isLimitedToPolicyNamespace = policyNamespace && (selector || notSelector || serviceAccounts);
  return !isLimitedToPolicyNamespace || namespace === policyNamespace;
}

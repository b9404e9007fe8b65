import { PolicyConfig } from './policy-config';
import { PROTOCOLS } from './protocols';
import { Direction, Entity, OWN_END, PEER_END, Rule } from './rule-model';
import { Cidr } from '../../values/address';
import { Port } from '../../values/port';
import { NAME_LABELS, NAMESPACE_LABEL, Selector } from '../../values/selector';
import { selects } from '../../values/selector-tree';

/** An endpoint that stands for its kind, such as a DNS pod. */
export interface Endpoint {
  /** Undefined for a host. */
  readonly namespace?: string;
  readonly labels: Readonly<Record<string, string>>;
  /** The names of the Services that it is behind. */
  readonly services?: readonly string[];
}

/** A connection that the cluster needs, seen from the endpoint that a policy selects. */
export interface Probe {
  readonly direction: Direction;
  readonly protocol: 'TCP' | 'UDP';
  /** The destination port is one of these. */
  readonly ports: readonly number[];
  readonly peer: Endpoint;
  /** The peer's address lies in one of these. */
  readonly ranges: readonly Cidr[];
}

export function pod(namespace: string, labels: Readonly<Record<string, string>> = {}): Endpoint {
  return { namespace, labels: { ...labels, [NAMESPACE_LABEL]: namespace, 'projectcalico.org/orchestrator': 'k8s' } };
}

/** Whether a namespace selector takes a namespace that has no labels but its name. */
export function selectsNamespace({ tree }: Selector, namespace: string): boolean {
  return selects(tree, Object.fromEntries(NAME_LABELS.map((label) => [label, namespace])));
}

export function appliesTo(policy: PolicyConfig, { namespace, labels }: Endpoint): boolean {
  const { namespaceSelector, serviceAccountSelector } = policy;
  if (!selects(policy.selector.tree, labels)) return false;
  if (namespace === undefined) return !policy.namespace && !namespaceSelector && !serviceAccountSelector;
  return (
    (policy.namespace ?? namespace) === namespace &&
    (!namespaceSelector || selectsNamespace(namespaceSelector, namespace)) &&
    (!serviceAccountSelector || selects(serviceAccountSelector.tree, {}))
  );
}

/**
 * What a policy's rules do with a probe. What cannot be known at synth counts in the policy's favour: an Allow or Pass
 * that may match does, and a Deny only if it must.
 */
export function verdict(policy: PolicyConfig, probe: Probe): Rule['action'] | undefined {
  return policy.rules[probe.direction]?.find(
    (rule) => rule.action !== 'Log' && matches(rule, probe, policy.namespace, rule.action !== 'Deny'),
  )?.action;
}

export function covers({ first, last }: Port, port: number): boolean {
  return first === undefined || (first <= port && port <= last!);
}

function matches(rule: Rule, probe: Probe, policyNamespace: string | undefined, inDoubt: boolean): boolean {
  const protocol = PROTOCOLS[probe.protocol];
  if ((rule.protocol ?? protocol) !== protocol || rule.notProtocol === protocol) return false;
  const { ports, notPorts, namedPorts } = rule.destination ?? {};
  const onPort = (port: number): boolean =>
    (ports || namedPorts ? ports?.some((each) => covers(each, port)) || (inDoubt && !!namedPorts) : true) &&
    !notPorts?.some((each) => covers(each, port));
  const own = rule[OWN_END[probe.direction]] ?? {};
  const unknowable =
    own.nets ??
    own.notNets ??
    own.selector ??
    own.notSelector ??
    own.namespaceSelector ??
    own.serviceAccounts ??
    rule.source?.ports;
  const peer = rule[PEER_END[probe.direction]] ?? {};
  const ranges = probe.ranges.filter(({ family }) => (rule.ipVersion ?? family) === family);
  return (
    probe.ports.some(onPort) &&
    (inDoubt || !unknowable) &&
    matchesAddress(peer, ranges, inDoubt) &&
    matchesEndpoint(peer, probe.peer, policyNamespace, inDoubt)
  );
}

function matchesAddress({ nets, notNets }: Entity, ranges: readonly Cidr[], inDoubt: boolean): boolean {
  const touches = (list: readonly Cidr[], range: Cidr, partly: boolean): boolean =>
    list.some((net) => (partly ? net.overlaps(range) : net.contains(range)));
  return ranges.some(
    (range) => (!nets || touches(nets, range, inDoubt)) && (!notNets || !touches(notNets, range, !inDoubt)),
  );
}

function matchesEndpoint(
  entity: Entity,
  endpoint: Endpoint,
  policyNamespace: string | undefined,
  inDoubt: boolean,
): boolean {
  const { selector, notSelector, namespaceSelector, serviceAccounts, services } = entity;
  if (services) {
    return (
      (services.namespace ?? policyNamespace) === (endpoint.namespace ?? 'default') &&
      (endpoint.services?.includes(services.name) ?? false)
    );
  }
  if (serviceAccounts && !(inDoubt && endpoint.namespace)) return false;
  if (namespaceSelector) {
    if (
      !(endpoint.namespace
        ? selectsNamespace(namespaceSelector, endpoint.namespace)
        : namespaceSelector.tree.op === 'global')
    ) {
      return false;
    }
  } else if (
    policyNamespace &&
    (selector || notSelector || serviceAccounts) &&
    endpoint.namespace !== policyNamespace
  ) {
    return false;
  }
  // A host, or a network set that holds its address, may have any labels.
  if (!endpoint.namespace && (selector || notSelector)) return inDoubt;
  return (
    (!selector || selects(selector.tree, endpoint.labels)) &&
    !(notSelector && selects(notSelector.tree, endpoint.labels))
  );
}

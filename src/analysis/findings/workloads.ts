import { Subjects } from './subjects';
import { decidedBy } from './trace';
import { check, describeCause } from '../check';
import { Service, Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { AppliedPolicy } from '../engine/chains';
import { podParty } from '../engine/ends';
import { evaluate, Question } from '../engine/evaluate';
import { targetOf, trafficOfPorts } from '../engine/rule-match';
import { finding, Finding } from '../finding';
import { matches } from '../labels';
import { Direction, mostTrafficOf, peerEndOf, Policy, Rule, rulesOf } from '../policy';
import { portTraffic, trafficText } from '../sets/traffic';

// Findings that compare the policies with the input's workloads and Services.

/** A rule with more pairs of pods than this is for a whole group, and no promise to each pair. */
const MAX_PAIRS_OF_A_RULE = 100;

/** Whether no policy can deny any of the pod's ingress. */
export function isUnprotected(analyzer: Analyzer, pod: Workload): boolean {
  const hasDeny = ({ policy }: AppliedPolicy): boolean => policy.rules.ingress!.some(({ action }) => action === 'Deny');
  return !analyzer.chains
    .of(pod, 'ingress')
    .some(({ tier, policies }) => tier.defaultAction === 'Deny' || policies.some(hasDeny));
}

/** The cluster's own pods are left out, since a default-deny must spare their namespaces. */
export function unprotectedFindings({ analyzer }: Subjects): Finding[] {
  const { workloads, system } = analyzer.cluster;
  const message = 'no policy limits its ingress, so anything can reach it; add a policy for it, or a default-deny';
  return workloads
    .filter(
      ({ hostNetwork, namespace }) => !hostNetwork && !['kube-system', system.calicoNamespace].includes(namespace),
    )
    .filter((pod) => isUnprotected(analyzer, pod))
    .map(({ origin }) => finding('workload-unprotected', origin!, message));
}

export function ruleFindings(subjects: Subjects): Finding[] {
  const { analyzer } = subjects;
  return analyzer.cluster.policies.flatMap((policy) =>
    rulesOf(policy).flatMap(({ rule, direction }) => {
      const own = subjects.podsOf(policy).filter(({ origin }) => origin);
      const peers = peersOf(analyzer, rule, direction);
      const wrongPort = servicePortFindings(analyzer, policy, rule, direction === 'ingress' ? own : peers);
      const isSpecific = rule.action === 'Allow' && own.length * peers.length <= MAX_PAIRS_OF_A_RULE;
      if (wrongPort.length > 0 || !isSpecific) return wrongPort;
      return oneEndFindings(analyzer, policy, rule, direction, own, peers);
    }),
  );
}

function peersOf(analyzer: Analyzer, rule: Rule, direction: Direction): readonly Workload[] {
  const { selector, service } = peerEndOf(rule, direction);
  if (selector) return analyzer.podsOf(selector);
  const known = service === undefined ? undefined : analyzer.cluster.services.get(service);
  return known ? analyzer.backendsOf(known).filter(({ hostNetwork }) => !hostNetwork) : [];
}

function servicePortFindings(analyzer: Analyzer, policy: Policy, rule: Rule, servers: readonly Workload[]): Finding[] {
  const { ports } = rule.destination;
  if (!ports || servers.length > MAX_PAIRS_OF_A_RULE) return [];
  const isDeclared = servers.some((pod) => trafficOfPorts(pod.ports).contains(ports.numbers));
  if (isDeclared) return [];

  for (const pod of servers) {
    const services = analyzer.servicesIn(pod.namespace).filter((service) => leadsTo(analyzer, service, pod));
    const inUse = services.flatMap((service) => service.ports.map((port) => targetOf(port, pod)));
    for (const service of services) {
      for (const port of service.ports) {
        const dialled = portTraffic(port.protocol, port.port);
        const target = targetOf(port, pod);
        const hasTarget = ports.numbers.contains(target) || ports.names.includes(String(port.targetPort));
        const isListening = [trafficOfPorts(pod.ports), ...inUse].some((listening) => listening.contains(dialled));
        if (!ports.numbers.contains(dialled) || hasTarget || isListening) continue;
        const written = `${rule.path} has ${trafficText(dialled)}, the port of Service ${service.name}`;
        const problem = `${written}, but policy sees the port of ${pod.name}`;
        return [
          finding(
            'rule-names-service-port',
            policy.origin,
            `${problem}; write ${trafficText(target)}`,
            rule.action === 'Deny',
          ),
        ];
      }
    }
  }
  return [];
}

function leadsTo(analyzer: Analyzer, service: Service, pod: Workload): boolean {
  return service.selector !== undefined && matches(analyzer.selectorOf(service), pod) === true;
}

/** An Allow that names its peers, and yet opens no connection with any of them. */
function oneEndFindings(
  analyzer: Analyzer,
  policy: Policy,
  rule: Rule,
  direction: Direction,
  own: readonly Workload[],
  peers: readonly Workload[],
): Finding[] {
  const blocked: Question[] = [];
  for (const pod of own) {
    for (const peer of peers.filter((each) => each !== pod && each.origin)) {
      const [source, destination] = direction === 'ingress' ? [peer, pod] : [pod, peer];
      const checkpoint = { endpoint: pod, name: pod.name, direction, stage: 'normal' } as const;
      const packet = { client: podParty(source), server: podParty(destination) };
      const traffic = decidedBy(analyzer, rule, { checkpoint, packet, traffic: mostTrafficOf(rule) });
      if (traffic.isEmpty) continue;
      if (!evaluate(analyzer, { source, destination, traffic }).allowed.isEmpty) return [];
      blocked.push({ source, destination, traffic });
    }
  }
  if (blocked.length === 0) return [];

  const { source, destination, traffic } = blocked[0];
  const denials = check(analyzer, blocked[0]).traces.flatMap(({ steps }) =>
    steps.filter(({ action }) => action === 'Deny'),
  );
  const denial = denials.find(({ cause }) => cause.kind !== 'other');
  if (!denial) return [];
  const connection = `${source.name} to ${destination.name} on ${trafficText(traffic)}`;
  const otherEnd = `the ${denial.place} is denied by ${describeCause(denial.cause)}`;
  const problem = `${rule.path} allows ${connection}, but ${otherEnd}`;
  return [finding('allow-at-one-end', policy.origin, `${problem}; allow it there too, or remove this rule`)];
}

import { Subjects } from './subjects';
import { decidedBy, policiesOfStep } from './trace';
import { Cidr } from '../../values/address';
import { someOf, unique } from '../../values/lists';
import { check } from '../check';
import { Outside, Service, Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { outsideParty, podParty } from '../engine/ends';
import { evaluate } from '../engine/evaluate';
import { addTo } from '../engine/label-index';
import { Step, TripOptions } from '../engine/trip';
import { finding, Finding } from '../finding';
import { Policy, Rule } from '../policy';
import { addressesOf, NO_ADDRESSES } from '../sets/addresses';
import { portTraffic, PROTOCOL_NUMBERS } from '../sets/traffic';

const DNS_QUERY = portTraffic(PROTOCOL_NUMBERS.UDP, 53);

const PRIVATE_ADDRESSES = addressesOf(
  ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'].map(Cidr.of),
);

export function dnsFindings(subjects: Subjects): Finding[] {
  const { analyzer } = subjects;
  const { policies, workloads } = analyzer.cluster;
  const server = dnsServer(analyzer);
  const options = withPrivateBackend(analyzer, server);
  const governed = policies.filter(({ rules }) => rules.egress).flatMap((policy) => subjects.podsOf(policy));
  const pods = unique([...workloads, ...governed]).filter((pod) => pod.usesClusterDns && !pod.hostNetwork);

  const cutAtClient = new Map<Policy, string[]>();
  const cutAtServer = new Map<Policy, string[]>();
  for (const pod of pods) {
    const question = { source: pod, destination: server, traffic: DNS_QUERY };
    if (!evaluate(analyzer, question, options).allowed.isEmpty || reachesOwnResolver(analyzer, pod)) continue;
    const denial = check(analyzer, question, options).traces[0].steps.find(({ action }) => action === 'Deny');
    if (!denial) continue;
    const isAtClient = denial.cause.kind !== 'other' && denial.cause.direction === 'egress';
    // The DNS pods may admit a real pod by a label that an example lacks.
    if (!isAtClient && subjects.isExample(pod)) continue;
    for (const policy of policiesToChange(subjects, denial, pod)) {
      addTo(isAtClient ? cutAtClient : cutAtServer, policy, pod.name);
    }
  }

  const toFindings = (cutOff: Map<Policy, string[]>, fix: string): Finding[] =>
    [...cutOff].map(([{ origin }, names]) =>
      finding('dns-cut', origin, `leaves ${someOf(unique(names))} no way to DNS; ${fix}`),
    );
  return [
    ...toFindings(cutAtClient, `allow UDP and TCP 53 to ${server.name} before any Deny, as CalicoRule.allowDns() does`),
    ...toFindings(cutAtServer, 'allow port 53 into the DNS pods'),
  ];
}

/** An example pod is blamed on the policy that it was made for, since another may be for only some pods like it. */
function policiesToChange(subjects: Subjects, denial: Step, pod: Workload): readonly Policy[] {
  const policies = policiesOfStep(denial);
  const own = subjects.isExample(pod) ? policies.find((policy) => subjects.podsOf(policy).includes(pod)) : undefined;
  return own ? [own] : policies.slice(0, 1);
}

/** A DNS address outside the Service range is a cache on each node. */
function dnsServer({ cluster }: Analyzer): Service | Outside {
  const { dnsIp, services } = cluster.plan;
  const addresses = dnsIp && addressesOf([dnsIp.toCidr()]);
  const isNodeLocal = addresses && services && !services.contains(addresses);
  return isNodeLocal ? { type: 'outside', name: String(dnsIp), addresses } : cluster.system.dnsService;
}

/** Where the pod range is unknown, a rule for a public CIDR is not taken to be one for the DNS pods. */
function withPrivateBackend(analyzer: Analyzer, server: Service | Outside): TripOptions {
  const [backend] = server.type === 'service' && !analyzer.cluster.plan.pods ? analyzer.backendsOf(server) : [];
  const addresses = backend?.addresses.and(PRIVATE_ADDRESSES);
  return addresses && !addresses.isEmpty ? { backend: { ...backend, addresses } } : {};
}

/** A rule that allows port 53 of some addresses is meant for a resolver, if the rule is reached. */
function reachesOwnResolver(analyzer: Analyzer, pod: Workload): boolean {
  const policies = analyzer.chains.of(pod, 'egress').flatMap((tier) => tier.policies);
  const allowsPort53 = ({ action, destination }: Rule): boolean =>
    action === 'Allow' && destination.ports !== undefined && destination.ports.numbers.contains(DNS_QUERY);
  const rules = policies.flatMap(({ policy }) => policy.rules.egress!).filter(allowsPort53);

  const checkpoint = { endpoint: pod, name: pod.name, direction: 'egress', stage: 'normal' } as const;
  return rules.some((rule) => {
    const single = addressesOf(rule.destination.nets?.filter(({ size }) => size === 1n) ?? []);
    const server = outsideParty('the resolver', single.minus(analyzer.cluster.plan.services ?? NO_ADDRESSES));
    const packet = { client: podParty(pod), server };
    return !decidedBy(analyzer, rule, { checkpoint, packet, traffic: DNS_QUERY }).isEmpty;
  });
}

import { Subjects } from './subjects';
import { decidedBy } from './trace';
import { Cidr } from '../../values/address';
import { outsideParty, podParty } from '../engine/ends';
import { evaluate } from '../engine/evaluate';
import { finding, Finding } from '../finding';
import { anyNode } from '../peers';
import { mostTrafficOf, Policy, Rule, rulesOf } from '../policy';
import { Addresses, addressesOf } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { PORT_PROTOCOLS, portTraffic, trafficText } from '../sets/traffic';

// Rules whose nets name an address that the packets do not have by the time policy sees them.

const PORT_53 = RangeSet.union(PORT_PROTOCOLS.map((protocol) => portTraffic(protocol, 53)));

export function addressFindings(subjects: Subjects): Finding[] {
  const { policies, plan, services } = subjects.analyzer.cluster;
  const clusterIps = RangeSet.union(
    [plan.services, ...[...services.values()].map((each) => each.clusterIps)].flatMap((set) => set ?? []),
  );
  return policies.flatMap((policy) =>
    rulesOf(policy).flatMap(({ rule, direction }) => [
      ...clusterIpFindings(policy, rule, clusterIps),
      ...(direction === 'ingress' ? tunnelFindings(subjects, policy, rule) : []),
    ]),
  );
}

/** The nets that lie wholly within the addresses. */
export function netsWithin(nets: readonly Cidr[] | undefined, addresses: Addresses | undefined): Cidr[] {
  return addresses ? (nets ?? []).filter((net) => addresses.contains(addressesOf([net]))) : [];
}

function clusterIpFindings({ origin, stage }: Policy, rule: Rule, clusterIps: Addresses): Finding[] {
  const [net] = netsWithin(rule.destination.nets, clusterIps);
  // A node-local DNS cache may listen on the cluster IP itself.
  const isForDns = rule.action === 'Allow' && PORT_53.contains(mostTrafficOf(rule));
  if (!net || isForDns || stage === 'preDnat' || stage === 'doNotTrack') return [];
  const problem = `${rule.path} is for ${net}, a cluster IP, but policy runs after DNAT, so it never matches`;
  return [
    finding('rule-names-cluster-ip', origin, `${problem}; use services, or select the pods`, rule.action === 'Deny'),
  ];
}

function tunnelFindings(subjects: Subjects, policy: Policy, rule: Rule): Finding[] {
  const { analyzer } = subjects;
  const { plan, datapath } = analyzer.cluster;
  const [net] = netsWithin(rule.source.nets, plan.nodes);
  if (!datapath.hasTunnel || rule.action !== 'Allow' || !net || net.size === 1n) return [];

  const traffic = mostTrafficOf(rule);
  const client = outsideParty('a node', addressesOf([net]));
  const isCutOff = subjects.podsOf(policy).some((pod) => {
    const checkpoint = { endpoint: pod, name: pod.name, direction: 'ingress', stage: 'normal' } as const;
    const meant = decidedBy(analyzer, rule, { checkpoint, packet: { client, server: podParty(pod) }, traffic });
    const question = { source: anyNode(analyzer.cluster), destination: pod, traffic: meant };
    return !meant.isEmpty && evaluate(analyzer, question, { isSurvey: true }).allowed.isEmpty;
  });
  if (!isCutOff) return [];
  const admitted = `${rule.path} admits ${net} on ${trafficText(traffic)}`;
  const problem = `${admitted}, but other nodes arrive from their tunnel addresses, in the pod range`;
  const fix = "select the nodes' automatic host endpoints, which have those addresses, or admit the pod range";
  return [finding('rule-misses-tunnel-address', policy.origin, `${problem}; ${fix}`)];
}

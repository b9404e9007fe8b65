import { exampleHost, HostSubject, withKnownLabels } from '../examples';
import { Subjects } from './subjects';
import { droppedBy, Trial } from './trace';
import { API_SERVICE, Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { outsideParty, podParty } from '../engine/ends';
import { partyOf } from '../engine/placement';
import { targetsOf } from '../engine/rule-match';
import { Party } from '../engine/trip';
import { finding, Finding } from '../finding';
import { Direction } from '../policy';
import { NO_ADDRESSES, UNICAST_ADDRESSES } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';
import { portTraffic, PROTOCOL_NUMBERS, protocolTraffic, Traffic } from '../sets/traffic';

// Policies that drop traffic without which the cluster itself stops working.

const KUBE_CONTROLLERS_LABELS = new Map([['k8s-app', 'calico-kube-controllers']]);
const USUAL_API_SERVER_PORTS = [443, 6443];
const ALL_UDP = protocolTraffic(PROTOCOL_NUMBERS.UDP);

const tcp = (port: number): Traffic => portTraffic(PROTOCOL_NUMBERS.TCP, port);

export function systemPodFindings({ analyzer }: Subjects): Finding[] {
  const { describePod, system, datapath } = analyzer.cluster;
  const apiServer = controlPlane(analyzer);
  const apiPorts = RangeSet.union([...USUAL_API_SERVER_PORTS, ...system.apiServerPorts].map(tcp));
  const findCuts = (pod: Workload, direction: Direction, peer: Party, traffic: Traffic, problem: string): Finding[] => {
    const message = `selects ${problem}; allow that traffic, or keep the policy off those pods`;
    const policies = droppedBy(analyzer, trialAt(podParty(withKnownLabels(pod)), direction, peer, traffic));
    return policies.map(({ origin }) => finding('system-pods-cut', origin, message));
  };

  const client = podParty(describePod({ namespace: 'default' }));
  const dnsPods = analyzer.backendsOf(system.dnsService).filter(({ hostNetwork }) => !hostNetwork);
  const findings = dnsPods.flatMap((pod) => [
    ...findCuts(
      pod,
      'ingress',
      client,
      targetsOf(system.dnsService, pod).and(ALL_UDP),
      'the DNS pods, which could then answer no query',
    ),
    ...findCuts(pod, 'egress', apiServer, apiPorts, 'the DNS pods, which could then not reach the API server'),
  ]);
  if (datapath.enforcer !== 'calico') return findings;

  const namespace = system.calicoNamespace;
  const controllers = describePod({
    namespace,
    labels: KUBE_CONTROLLERS_LABELS,
    serviceAccount: 'calico-kube-controllers',
  });
  const problem = `calico-kube-controllers in ${namespace}, which could then not reach the API server`;
  return [...findings, ...findCuts(controllers, 'egress', apiServer, apiPorts, problem)];
}

/** A global policy that was written for pods selects host endpoints too. */
export function nodeFindings(subjects: Subjects): Finding[] {
  const { analyzer } = subjects;
  const findCuts = (
    host: HostSubject,
    direction: Direction,
    peer: Party,
    traffic: Traffic,
    problem: string,
  ): Finding[] => {
    const own = { ...partyOf({ name: 'the node', node: host.node }), endpoint: host.endpoint };
    const message = `also selects the nodes, ${problem}; add namespaceSelector "all()" to keep it to pods`;
    return droppedBy(analyzer, trialAt(own, direction, peer, traffic))
      .filter((policy) => !subjects.isMeantForHosts(policy))
      .map(({ origin }) => finding('nodes-cut', origin, message, true));
  };
  const apiServer = controlPlane(analyzer);
  const registry = outsideParty('a registry', UNICAST_ADDRESSES);
  return subjects.hosts.flatMap((host) => [
    ...findCuts(host, 'ingress', apiServer, tcp(10250), 'whose kubelets nothing could then reach'),
    ...findCuts(host, 'egress', registry, tcp(443), 'which could then pull no image'),
  ]);
}

/** It may be on a node with any labels, or on a machine elsewhere. */
function controlPlane({ cluster }: Analyzer): Party {
  const { endpoint } = exampleHost(cluster, { op: 'all' })!;
  const labels = { ...endpoint.labels, mayHave: (key: string) => !key.startsWith('projectcalico.org/') };
  const { pods = NO_ADDRESSES, services = NO_ADDRESSES, nodes = NO_ADDRESSES } = cluster.plan;
  const addresses = UNICAST_ADDRESSES.minus(pods).minus(services).or(nodes);
  return { ...outsideParty('the API server', addresses, API_SERVICE), kind: 'node', endpoint: { ...endpoint, labels } };
}

function trialAt(own: Party, direction: Direction, peer: Party, traffic: Traffic): Trial {
  const packet = direction === 'ingress' ? { client: peer, server: own } : { client: own, server: peer };
  return { checkpoint: { endpoint: own.endpoint!, name: own.name, direction, stage: 'normal' }, packet, traffic };
}

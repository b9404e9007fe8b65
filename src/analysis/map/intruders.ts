import { outsideNarrower } from './connections';
import { MapPeer, Pair } from './pairs';
import { insideAddresses, mapPeers, surveyPair } from './survey';
import { requireGrantedServices, servicesLeadingTo, withUnseenServices } from './vpn-services';
import { grouped, unique } from '../../values/lists';
import { SelectorTree } from '../../values/selector-tree';
import { Answer, check } from '../check';
import { Cluster, Endpoint, Node, Peer, Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { Question } from '../engine/evaluate';
import { trafficOfPorts } from '../engine/rule-match';
import { TripOptions } from '../engine/trip';
import { examplePod } from '../examples';
import { ACCOUNT_LABEL, matches } from '../labels';
import { Direction, peerEndOf } from '../policy';
import { Addresses } from '../sets/addresses';
import { RangeSet } from '../sets/range-set';

/** A connection of the subject with a peer that is not among the permitted ones. */
export interface Intruder {
  readonly question: Question;
  /** Works out the explanation, which only the first few need. */
  readonly answer: () => Answer;
}

/** Who else reaches the subject, or may; for `egress`, whom else the subject reaches. */
export function findIntruders(
  analyzer: Analyzer,
  subject: Peer,
  direction: Direction,
  permitted: readonly Peer[],
): Intruder[] {
  const subjects = expand(analyzer, subject);
  if (subjects.length === 0) throw new Error(`The addresses behind Service ${subject.name} are not in the input`);
  const covered = [...subjects, ...permitted.flatMap((peer) => expand(analyzer, peer))];
  const services = new Set(permitted.filter(({ type }) => type === 'service').map(({ name }) => name));
  const notThrough = direction === 'egress' ? services : undefined;
  const options: TripOptions = { isSurvey: true, notBehind: services, notThrough };
  const narrow = outsideNarrower(insideAddresses(analyzer));
  const candidates = [...everyone(analyzer), ...podsOfOtherApps(analyzer, subjects, direction)];
  if (subject.type === 'vpnClient') {
    requireGrantedServices(analyzer, subject);
    candidates.push(...hostNetworkBackends(analyzer, covered));
  }
  const others = candidates.flatMap((peer) => uncoveredPart(analyzer.cluster, peer, covered));

  return subjects.flatMap((own) =>
    others.flatMap((other) => {
      const [client, destination] = direction === 'ingress' ? [other, own] : [own, other];
      const meetsOtherApp = client.type === 'vpnClient' && isOfOtherApp(analyzer.cluster, destination);
      const source = meetsOtherApp ? withUnseenServices(analyzer, client) : client;
      if (destination.type === 'vpnClient' || (source.type === 'outside' && destination.type === 'outside')) return [];
      return surveyPair(analyzer, [source, destination] as Pair, options).map(({ addresses, allowed, depends }) => {
        const ends = { source: narrow(source, addresses), destination: narrow(destination, addresses) };
        const question = { ...ends, traffic: allowed.isEmpty ? depends : allowed } as Question;
        return { question, answer: () => explainReach(analyzer, question, options) };
      });
    }),
  );
}

function isOfOtherApp({ assumedDns }: Cluster, peer: MapPeer): boolean {
  return peer.type === 'workload' && !peer.origin && peer !== assumedDns;
}

/** A VPN client gets to these through their Services, without any access to their nodes. */
function hostNetworkBackends(analyzer: Analyzer, covered: readonly MapPeer[]): Workload[] {
  const isUncovered = (node: Node): boolean =>
    uncoveredPart(analyzer.cluster, { type: 'nodes', name: 'a node', nodes: [node] }, covered).length > 0;
  return analyzer.cluster.workloads.filter(
    (pod) => pod.hostNetwork && servicesLeadingTo(analyzer, pod).length > 0 && analyzer.nodesOf(pod).some(isUncovered),
  );
}

/** A VPN client may get to a peer only through a Service. */
function explainReach(analyzer: Analyzer, question: Question, options: TripOptions): Answer {
  const direct = check(analyzer, question, options);
  const { destination } = question;
  if (direct.verdict !== 'denied' || destination.type === 'service') return direct;
  const throughServices = servicesLeadingTo(analyzer, destination)
    .filter(({ name }) => !options.notThrough?.has(name))
    .map((service) =>
      check(analyzer, { ...question, destination: service, traffic: trafficOfPorts(service.ports) }, options),
    );
  return throughServices.find(({ verdict }) => verdict !== 'denied') ?? direct;
}

/** The peers of the map, and the pods that every cluster has besides those of the input. */
function everyone(analyzer: Analyzer): MapPeer[] {
  const { assumedDns, describePod } = analyzer.cluster;
  const pod = describePod({ namespace: 'another namespace' });
  const stranger = {
    ...pod,
    name: 'a pod in any other namespace',
    namespaceLabels: { ...pod.namespaceLabels!, mayHave: undefined },
  };
  // A pod on the host's network is its node to every policy, and so is judged as one.
  const peers = mapPeers(analyzer).filter((peer) => peer.type !== 'workload' || !peer.hostNetwork);
  return [...peers, ...(assumedDns ? [assumedDns] : []), stranger];
}

/** For each selector in the subjects' rules that no workload of the input matches, a pod that fits it. */
function podsOfOtherApps(analyzer: Analyzer, subjects: readonly MapPeer[], direction: Direction): Workload[] {
  const endpoints = subjects.flatMap((subject): readonly Endpoint[] => {
    if (subject.type === 'nodes') return subject.nodes.flatMap(({ hostEndpoints }) => hostEndpoints);
    if (subject.type === 'vpnClient') return [subject.gateway];
    return subject.type === 'workload' ? [subject] : [];
  });
  const policies = unique(
    endpoints.flatMap((endpoint) => analyzer.chains.policiesOf(endpoint).map(({ policy }) => policy)),
  );
  const rules = policies
    .flatMap((policy) => policy.rules[direction] ?? [])
    .filter(({ action }) => action === 'Allow' || action === 'Pass');
  const isForOthers = (selector: SelectorTree): boolean =>
    analyzer.addressSets.select(selector).length === 0 &&
    !analyzer.podsOf(selector).some((pod) => matches(selector, pod));
  const selectors = rules.flatMap((rule) => peerEndOf(rule, direction).selector ?? []).filter(isForOthers);
  const pods = selectors.flatMap((selector) => examplePod(analyzer.cluster, selector) ?? []);
  return grouped(pods, ({ name }) => name).map(([first]) => first);
}

function expand(analyzer: Analyzer, peer: Peer): MapPeer[] {
  if (peer.type !== 'service') return [peer];
  const endpoints = peer.selector ? [] : peer.endpoints;
  return [
    ...analyzer.backendsOf(peer),
    ...endpoints.map(({ addresses }): MapPeer => ({ type: 'outside', name: peer.name, addresses })),
  ];
}

/** The peer unless it is permitted, or of outside addresses those that are not. */
function uncoveredPart(cluster: Cluster, peer: MapPeer, covered: readonly MapPeer[]): MapPeer[] {
  const addresses: Addresses = RangeSet.union(
    covered.flatMap((each) => (each.type === 'outside' ? each.addresses : [])),
  );
  if (peer.type === 'outside') return [{ ...peer, addresses: peer.addresses.minus(addresses) }];
  if (peer.type === 'nodes' && addresses.contains(peer.nodes[0].addresses)) return [];
  return covered.some((each) => covers(cluster, each, peer)) ? [] : [peer];
}

function covers(cluster: Cluster, permitted: MapPeer, peer: MapPeer): boolean {
  if (permitted === peer) return true;
  // A client cannot get anywhere unless its gateway can. The gateway's other clients are still checked.
  if (permitted.type === 'vpnClient') return permitted.gateway === peer;
  if (permitted.type === 'nodes') return peer.type === 'nodes' && permitted.nodes.includes(peer.nodes[0]);
  if (permitted.type !== 'workload') return false;
  if (permitted.hostNetwork) return peer.type === 'nodes';
  if (peer.type !== 'workload') return false;
  return permitted.origin ? cluster.replicas.get(permitted) === peer : fitsDescription(peer, permitted);
}

function fitsDescription(pod: Workload, description: Workload): boolean {
  const required = [...description.labels.values].filter(
    ([key, value]) => key !== ACCOUNT_LABEL || value !== 'default',
  );
  return required.every(([key, value]) => pod.labels.values.get(key) === value);
}

import { Answer, describeCause, explain } from '../../analysis/check';
import { Peer } from '../../analysis/cluster';
import { Step } from '../../analysis/engine/trip';
import { Finding } from '../../analysis/finding';
import { Connection } from '../../analysis/map/connections';
import { Change, opensTraffic } from '../../analysis/map/diff';
import { Origin } from '../../analysis/policy';
import { cidrsOf } from '../../analysis/sets/addresses';
import { describeTraffic } from '../../analysis/sets/traffic';

// The shapes that docs/command.md promises. Add fields, but rename and remove none.

export function objectJson({ apiGroup, kind, namespace, name, location }: Origin): object {
  return { apiGroup, kind, namespace, name, location };
}

function peerJson(peer: Peer): object {
  const { type, name } = peer;
  if (type === 'outside') return { type, name, cidrs: cidrsOf(peer.addresses).map(String) };
  return type === 'workload' && peer.origin ? { type, name, object: objectJson(peer.origin) } : { type, name };
}

/** The peers that the rows name, each once. */
export function peersJson(rows: readonly (Connection | Change)[]): object[] {
  const byName = new Map<string, Peer>();
  for (const { source, destination } of rows) byName.set(source.name, source).set(destination.name, destination);
  return [...byName.values()].map(peerJson);
}

export function connectionJson({ source, destination, traffic, verdict, unknowns }: Connection): object {
  return { from: source.name, to: destination.name, ports: describeTraffic(traffic), verdict, unknowns };
}

export function changeJson(change: Change): object {
  const { source, destination, traffic, before, after, unknowns } = change;
  const ends = { from: source.name, to: destination.name };
  return {
    change: opensTraffic(change) ? 'opens' : 'closes',
    ...ends,
    ports: describeTraffic(traffic),
    before,
    after,
    unknowns,
  };
}

export function findingJson({ id, isHazard, origin, message }: Finding): object {
  return { id, hazard: isHazard, object: objectJson(origin), message };
}

export function answerJson(answer: Answer): object {
  const { question, verdict, unknowns, traces } = answer;
  return {
    from: question.source.name,
    to: question.destination.name,
    ports: describeTraffic(question.traffic),
    verdict,
    unknowns,
    explanation: explain(answer).join('\n'),
    cases: traces.map(({ conditions, steps }) => ({ conditions, steps: steps.map(stepJson) })),
  };
}

function stepJson({ place, action, traffic, cause }: Step): object {
  const step = { place, action, ports: describeTraffic(traffic), by: describeCause(cause) };
  if (cause.kind === 'other') return step;
  const rule = cause.kind === 'rule' ? { policy: objectJson(cause.policy.origin), rule: cause.rule.path } : {};
  return { ...step, tier: cause.tier.name, ...rule };
}

import { Workload } from '../cluster';
import { Analyzer } from '../engine/analyzer';
import { contentOf } from '../input/policies';
import { Policy } from '../policy';

// Equal fingerprints in two versions of a cluster mean equal answers, so a diff need not evaluate those pairs.

function stringify(value: unknown): string {
  return JSON.stringify(value, (key, item) => {
    if (key === 'origin' || key === 'dnsIp') return undefined;
    if (typeof item === 'function') return true;
    return item instanceof Map ? [...item] : item;
  });
}

/** All that bears on a pair of pods besides the two pods' own fingerprints. */
export function clusterFingerprint(analyzer: Analyzer): string {
  const { plan, podAddresses, datapath, tiers, addressSets, nodes, services, unread } = analyzer.cluster;
  const serviceNames = analyzer.rules.flatMap(({ source, destination }) => [source.service, destination.service]);
  const hostPolicies = nodes
    .flatMap(({ hostEndpoints }) => hostEndpoints)
    .map((endpoint) =>
      analyzer.chains.policiesOf(endpoint).map(({ policy, isCertain }) => [contentOf(policy), isCertain]),
    );
  const namedServices = [...new Set(serviceNames)].map((name) => name && services.get(name));
  return stringify([plan, podAddresses, datapath, tiers, addressSets, nodes, unread, hostPolicies, namedServices]);
}

export function podFingerprints(analyzer: Analyzer, policyIds: Map<string, number>): (pod: Workload) => string {
  const ids = new Map<Policy, number>();
  for (const policy of analyzer.cluster.policies) {
    const content = contentOf(policy);
    if (!policyIds.has(content)) policyIds.set(content, policyIds.size);
    ids.set(policy, policyIds.get(content)!);
  }
  return (pod) => stringify([pod, analyzer.chains.policiesOf(pod).map(({ policy }) => ids.get(policy))]);
}

import { describeSelector, isAboutPod, nearMiss } from './near-miss';
import { Subjects } from './subjects';
import { SelectorTree } from '../../values/selector-tree';
import { Analyzer } from '../engine/analyzer';
import { finding, Finding } from '../finding';
import { allOf, matches, namespacesOf, requirementsOf, termsOf } from '../labels';
import { Policy, rulesOf } from '../policy';

/** Labels of the control plane's and the network's own pods, which run on the host's network. */
const HOST_NETWORK_PODS: Readonly<Record<string, readonly string[]>> = {
  'component': ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd'],
  'k8s-app': ['kube-proxy', 'calico-node', 'calico-typha', 'canal', 'flannel', 'node-local-dns'],
};

/** A selector, and what is lost if it matches nothing. */
interface Use {
  readonly policy: Policy;
  /** Such as `the source of ingress[0]`. */
  readonly field: string;
  readonly selector: SelectorTree;
  /** Whether traffic that was meant to be stopped then gets through. */
  readonly failsOpen: boolean;
}

function usesOf(policy: Policy): Use[] {
  const rules = rulesOf(policy).map(({ rule }) => rule);
  const ofRules = rules.flatMap((rule) =>
    (['source', 'destination'] as const).flatMap((end): Use[] => {
      const { selector } = rule[end];
      return selector
        ? [{ policy, field: `the ${end} of ${rule.path}`, selector, failsOpen: rule.action === 'Deny' }]
        : [];
    }),
  );
  const failsOpen = rules.some(({ action }) => action === 'Deny');
  return [{ policy, field: 'its selector', selector: policy.selector, failsOpen }, ...ofRules];
}

/** The selectors for pods that are known to run on the host's network. It needs no workloads. */
export function hostNetworkFindings({ analyzer }: Subjects): Finding[] {
  return analyzer.cluster.policies
    .flatMap(usesOf)
    .filter(({ selector }) => isForHostNetwork(analyzer, selector))
    .map(({ policy, field, selector, failsOpen }) => {
      const subject = `${field}, ${describeSelector(selector)}`;
      const problem = `${subject}, is for pods on the host's network, which no selector matches`;
      return finding(
        'selector-for-host-network',
        policy.origin,
        `${problem}; use the nodes' addresses or host endpoints`,
        failsOpen,
      );
    });
}

function isForHostNetwork(analyzer: Analyzer, selector: SelectorTree): boolean {
  const selected = analyzer.workloads.select(selector);
  if (selected.some(({ hostNetwork }) => !hostNetwork) || matchesOthers(analyzer, selector)) return false;
  const requirements = requirementsOf(allOf(termsOf(selector).filter(isAboutPod)));
  if (selected.length > 0) return requirements.length > 0;
  return requirements.some(
    ({ label, values }) =>
      Object.hasOwn(HOST_NETWORK_PODS, label) && values.every((value) => HOST_NETWORK_PODS[label].includes(value)),
  );
}

/** A node that is not in the input could have any label, so only a sure match counts. */
function matchesOthers(analyzer: Analyzer, selector: SelectorTree): boolean {
  const hosts = analyzer.cluster.nodes.flatMap(({ hostEndpoints }) => hostEndpoints);
  return analyzer.addressSets.select(selector).length > 0 || hosts.some((host) => matches(selector, host) === true);
}

/** The selectors that match nothing, unless they may well be for the pods of another app. */
export function emptySelectorFindings(subjects: Subjects): Finding[] {
  const { analyzer } = subjects;
  const { workloads, policies } = analyzer.cluster;
  // Every cluster has more in kube-system than any one app puts there.
  const ownNamespaces = new Set(workloads.map(({ namespace }) => namespace).filter((name) => name !== 'kube-system'));
  if (workloads.length === 0) return [];

  return policies.flatMap(usesOf).flatMap(({ policy, field, selector, failsOpen }) => {
    const matchesSomething = analyzer.workloads.select(selector).length > 0 || matchesOthers(analyzer, selector);
    if (matchesSomething || isForHostNetwork(analyzer, selector)) return [];
    if (subjects.isMeantForHosts({ stage: 'normal', selector })) return [];

    const fix = nearMiss(analyzer, selector);
    const namesPods = termsOf(selector).some(isAboutPod);
    const scope = namespacesOf(selector);
    const isInOwnNamespace = scope?.every((name) => ownNamespaces.has(name));
    if (!fix && !(namesPods && isInOwnNamespace)) return [];
    const problem = `${field}, ${describeSelector(selector)}, matches nothing in the input`;
    const advice = fix ?? 'check its labels, or add the workload that it is for';
    return [finding('selector-matches-nothing', policy.origin, `${problem}; ${advice}`, failsOpen)];
  });
}

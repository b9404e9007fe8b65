import { addressFindings } from './addresses';
import { deadRuleFindings } from './dead-rules';
import { dnsFindings } from './dns';
import { hostFindings } from './hosts';
import { nodeFindings, systemPodFindings } from './required-traffic';
import { emptySelectorFindings, hostNetworkFindings } from './selectors';
import { Subjects } from './subjects';
import { tierEndFindings } from './tier-end';
import { ruleFindings, unprotectedFindings } from './workloads';
import { describeObject } from '../../model/cluster-model';
import { grouped, sortedBy } from '../../values/lists';
import { Analyzer } from '../engine/analyzer';
import { Finding } from '../finding';

type Finder = (subjects: Subjects) => Finding[];

/** Where the input has no pod for a policy, these make one up that fits the policy's selector. */
const POLICY_FINDERS: readonly Finder[] = [
  dnsFindings,
  systemPodFindings,
  nodeFindings,
  tierEndFindings,
  addressFindings,
  hostFindings,
  hostNetworkFindings,
];
const OTHER_FINDERS: readonly Finder[] = [deadRuleFindings, emptySelectorFindings, ruleFindings, unprotectedFindings];

/** The findings about what policies break or miss, which need no workloads or Services in the input. */
export function policyFindings(analyzer: Analyzer): Finding[] {
  return collect(analyzer, POLICY_FINDERS);
}

export function allFindings(analyzer: Analyzer): Finding[] {
  return collect(analyzer, [...POLICY_FINDERS, ...OTHER_FINDERS]);
}

/** Hazards come first. One written rule can give a finding several times, which then counts once. */
function collect(analyzer: Analyzer, finders: readonly Finder[]): Finding[] {
  const subjects = new Subjects(analyzer);
  const findings = [...analyzer.cluster.findings, ...finders.flatMap((find) => find(subjects))];
  const keyOf = ({ isHazard, id, origin, message }: Finding): string =>
    `${isHazard ? 0 : 1} ${describeObject(origin)} ${id} ${message}`;
  const distinct = grouped(findings, keyOf).map(([first]) => first);
  return sortedBy(distinct, keyOf);
}

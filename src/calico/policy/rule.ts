import { checkNamedPorts } from './line-rules';
import { ClusterFacts } from '../../model/facts';
import { CalicoVersion } from '../version';
import { dnsRules } from './dns';
import { Direction, LOCAL_END, PEER_END, Rule } from './rule-model';
import { CalicoRuleOptions } from './rule-options';
import { parseRule } from './rule-parser';
import { listsEveryProtocol } from './split';
import { ConstructContext } from '../../network/construct-context';
import { cidrOrAddress } from '../../values/address';
import { instanceOf } from '../../values/instance';
import { distinct, nonEmptyListOf, optional, Parser } from '../../values/parse';
import { PropPath } from '../../values/prop-path';

/** One rule of a policy. The first Allow, Deny or Pass that matches a packet decides. */
export class CalicoRule {
  /** Accepts the packets that match. */
  public static allow(options: CalicoRuleOptions): CalicoRule {
    return CalicoRule.of(parseRule('Allow', options, new PropPath('CalicoRule.allow')));
  }

  /** Drops the packets that match. Without options, drops every packet. */
  public static deny(options?: CalicoRuleOptions): CalicoRule {
    return CalicoRule.of(parseRule('Deny', options, new PropPath('CalicoRule.deny')));
  }

  /**
   * Writes the packets that match to the node's kernel log, and goes on to the next rule.
   *
   * Without options, logs every packet.
   */
  public static log(options?: CalicoRuleOptions): CalicoRule {
    return CalicoRule.of(parseRule('Log', options, new PropPath('CalicoRule.log')));
  }

  /** Passes the packets that match to the next tier. After the last tier, a pod's packets are accepted. */
  public static pass(options: CalicoRuleOptions): CalicoRule {
    return CalicoRule.of(parseRule('Pass', options, new PropPath('CalicoRule.pass')));
  }

  /** Accepts every packet. */
  public static allowAll(): CalicoRule {
    return CalicoRule.of([{ action: 'Allow' }]);
  }

  /** Passes every packet to the next tier. */
  public static passAll(): CalicoRule {
    return CalicoRule.of([{ action: 'Pass' }]);
  }

  /**
   * An egress rule that accepts queries to the cluster's DNS pods, and to the network's `dnsIp`.
   *
   * @param dnsCidrs the addresses or CIDRs of additional DNS resolvers, such as a node-local cache
   */
  public static allowDns(dnsCidrs?: string[]): CalicoRule {
    const resolvers = resolverCidrs(dnsCidrs, new PropPath('CalicoRule.allowDns', 'dnsCidrs'));
    return new CalicoRule((facts) => dnsRules(resolvers ?? [], facts));
  }

  private static of(parts: readonly Rule[]): CalicoRule {
    return new CalicoRule(() => parts);
  }

  /**
   * The Calico rules that this rule is split into, in a cluster with these facts. There is at least one.
   *
   * @internal
   */
  public readonly _partsFor: (facts?: ClusterFacts) => readonly Rule[];

  private constructor(partsFor: (facts?: ClusterFacts) => readonly Rule[]) {
    this._partsFor = partsFor;
  }
}

/** Parses a `dnsCidrs` prop. */
export const resolverCidrs = optional(
  distinct(nonEmptyListOf(cidrOrAddress, 'give at least one address, or leave it out')),
);

export const calicoRule: Parser<CalicoRule> = instanceOf(
  () => CalicoRule,
  'a CalicoRule, such as CalicoRule.allow({ ... })',
);

/** Parses an `ingress` or `egress` prop. */
export const calicoRules: Parser<CalicoRule[] | undefined> = optional(
  nonEmptyListOf(calicoRule, 'leave it out, or give [CalicoRule.deny()] to deny everything'),
);

/** Where a rule is used. */
export interface RulePlacement {
  readonly direction: Direction;
  /** Among the policy's rules for that direction. */
  readonly index: number;
  /** Undefined in a global policy. */
  readonly namespace?: string;
  readonly version: CalicoVersion;
  readonly facts?: ClusterFacts;
}

/** Runs the checks that depend on where the rule is used, and returns its parts in order. */
export function resolveRule(context: ConstructContext, rule: CalicoRule, placement: RulePlacement): readonly Rule[] {
  const parts = rule._partsFor(placement.facts);
  const propPath = context.propPath.at(placement.direction).at(placement.index);
  parts.forEach((part) => checkPlacement(part, placement, propPath));
  warnAboutRule(context, parts, propPath.prop);
  return parts;
}

function checkPlacement(rule: Rule, { direction, namespace, version }: RulePlacement, propPath: PropPath): void {
  checkNamedPorts(version, rule, propPath);

  const localEnd = LOCAL_END[direction];
  const localService = rule[localEnd]?.services;
  if (localService) {
    const fix = 'use a selector, or move the rule to the other direction';
    const problem = `cannot be the ${localEnd} of an ${direction} rule; ${fix}`;
    propPath.at(localEnd).at('services').invalid(localService.name, problem);
  }

  const peerEnd = PEER_END[direction];
  const peerService = rule[peerEnd]?.services;
  if (peerService && !peerService.namespace && !namespace) {
    propPath.at(peerEnd).at('services').at('namespace').error("is required in a global policy; give the Service's");
  }

  if (rule.http && direction === 'egress') {
    propPath.at('http').error('works on ingress only; move it to the policy of the server');
  }
}

function warnAboutRule(context: ConstructContext, parts: readonly Rule[], prop: string): void {
  // All parts of a rule have the same HTTP match.
  if (parts[0].http) {
    context.warn(
      'calico-http-needs-dikastes',
      `${prop}.http is ignored, and every request admitted, unless the pods run Calico's Dikastes sidecar; ` +
        'make sure that they do',
    );
  }
  if (listsEveryProtocol(parts)) {
    context.warn(
      'calico-rule-many-protocols',
      `${prop} takes ${parts.length} rules, as Calico can exclude only one protocol; ` +
        'add ports such as Port.allTcp(), or decide on the excluded ports in a rule before it',
    );
  }
}

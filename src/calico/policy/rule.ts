import { dnsRules } from './dns';
import { Direction, netsOf, OWN_END, PEER_END, Rule } from './rule-model';
import { CalicoRuleOptions } from './rule-options';
import { parseRule } from './rule-parser';
import { ConstructContext } from '../../network/construct-context';
import { cidrOrAddress, IpFamily } from '../../values/address';
import { instanceOf } from '../../values/instance';
import { distinct, nonEmptyListOf, optional, Parser } from '../../values/parse';
import { PropPath } from '../../values/prop-path';

/** Two families of three protocols, and the rest, is the most that a rule needs without listing every protocol. */
const FEW_PARTS = 16;

/** One rule of a policy. The first Allow, Deny or Pass that matches a packet decides. */
export class CalicoRule {
  /** Accepts the packets that match. */
  public static allow(options: CalicoRuleOptions): CalicoRule {
    return new CalicoRule(parseRule('Allow', options, new PropPath('CalicoRule.allow')));
  }

  /** Drops the packets that match; with no options, all. */
  public static deny(options?: CalicoRuleOptions): CalicoRule {
    return new CalicoRule(parseRule('Deny', options, new PropPath('CalicoRule.deny')));
  }

  /** Writes the packets that match to the node's kernel log, and goes on to the next rule; with no options, all. */
  public static log(options?: CalicoRuleOptions): CalicoRule {
    return new CalicoRule(parseRule('Log', options, new PropPath('CalicoRule.log')));
  }

  /** Hands the packets that match to the next tier. After the last tier, a pod's are accepted. */
  public static pass(options: CalicoRuleOptions): CalicoRule {
    return new CalicoRule(parseRule('Pass', options, new PropPath('CalicoRule.pass')));
  }

  /** Accepts every packet. */
  public static allowAll(): CalicoRule {
    return new CalicoRule([{ action: 'Allow' }]);
  }

  /** Hands every packet to the next tier. */
  public static passAll(): CalicoRule {
    return new CalicoRule([{ action: 'Pass' }]);
  }

  /**
   * An egress rule that accepts queries to the cluster's DNS.
   *
   * @param dnsCidrs further resolvers, such as a node-local cache
   */
  public static allowDns(dnsCidrs?: string[]): CalicoRule {
    return new CalicoRule(dnsRules(resolvers(dnsCidrs, new PropPath('CalicoRule.allowDns', 'dnsCidrs')) ?? []));
  }

  /** @internal */
  public readonly _parts: readonly Rule[];

  private constructor(parts: readonly Rule[]) {
    this._parts = parts;
  }
}

export const resolvers = optional(
  distinct(nonEmptyListOf(cidrOrAddress, 'give at least one address, or leave it out')),
);

/** An `ingress` or `egress` prop. */
export const calicoRules: Parser<CalicoRule[] | undefined> = optional(
  nonEmptyListOf(
    instanceOf(() => CalicoRule, 'a CalicoRule, such as CalicoRule.allow({ ... })'),
    'leave it out, or give [CalicoRule.deny()] to deny everything',
  ),
);

/** The policy in which rules stand. */
export interface RulePlacement {
  readonly direction: Direction;
  /** Undefined in a global policy. */
  readonly namespace?: string;
  /** The pods' address families, where they are known. */
  readonly families?: readonly IpFamily[];
}

/** Checks what depends on where the rules stand, and gives their parts in order. */
export function resolveRules(
  context: ConstructContext,
  rules: readonly CalicoRule[],
  placement: RulePlacement,
): Rule[] {
  return rules.flatMap(({ _parts: parts }, index) => {
    const propPath = context.propPath.at(placement.direction).at(index);
    parts.forEach((part) => checkPlace(part, placement, propPath));
    warnOfRule(context, parts, placement, propPath.prop);
    return parts;
  });
}

function checkPlace(rule: Rule, { direction, namespace }: RulePlacement, propPath: PropPath): void {
  const [own, peer] = [OWN_END[direction], PEER_END[direction]];
  const misplaced = rule[own]?.services;
  if (misplaced) {
    propPath
      .at(own)
      .at('services')
      .invalid(
        misplaced.name,
        `cannot be the ${own} of an ${direction} rule; use a selector, or move the rule to the other direction`,
      );
  }
  const service = rule[peer]?.services;
  if (service && !service.namespace && !namespace) {
    propPath.at(peer).at('services').at('namespace').error("is required in a global policy; give the Service's");
  }
  if (rule.http && direction === 'egress') {
    propPath.at('http').error('works on ingress only; move it to the policy of the server');
  }
}

function warnOfRule(
  context: ConstructContext,
  parts: readonly Rule[],
  { families }: RulePlacement,
  prop: string,
): void {
  const [{ action, http }] = parts;
  if (http) {
    context.warn(
      'calico-http-needs-dikastes',
      `${prop}.http is ignored, and every request admitted, unless the pods run Calico's Dikastes sidecar; make sure that they do`,
    );
  }
  if (parts.length > FEW_PARTS) {
    context.warn(
      'calico-rule-many-protocols',
      `${prop} takes ${parts.length} rules, as Calico can exclude only one protocol; add ports such as Port.allTcp(), or decide on the excluded ports in a rule before it`,
    );
  }
  const unbounded =
    parts.some((part) => netsOf(part).length > 0) && parts.find((part) => netsOf(part).length === 0)?.ipVersion;
  if (unbounded && families?.includes(unbounded) && (action === 'Allow' || action === 'Pass')) {
    context.warn(
      'calico-rule-other-family',
      `${prop} has no IPv${unbounded} range in notNets, and so matches every IPv${unbounded} address; add one, or set ipVersion`,
    );
  }
}

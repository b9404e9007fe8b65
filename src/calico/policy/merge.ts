import { Direction, PEER_END, renderRule, Rule } from './rule-model';
import { outermostCidrs } from '../../values/address';
import { grouped, unique } from '../../values/lists';

/** A purpose takes a fifth of a rule's bytes, and a client-side apply allows a policy 256 KiB. */
const MAX_RULES_WITH_PURPOSE = 100;

const AND_MORE = ', and more';

/**
 * Merges the Allow rules that differ only in their peer's CIDRs, and then those that differ only in their destination
 * ports. Each step varies one field, so the result allows exactly the same packets.
 * The rules must be results of `splitRule`.
 */
export function mergeAllowRules(rules: readonly Rule[], direction: Direction): Rule[] {
  const merged = mergePorts(mergePeerCidrs(rules, PEER_END[direction]));
  if (merged.length <= MAX_RULES_WITH_PURPOSE) return merged;
  return merged.map((rule) => ({ ...rule, annotations: undefined }));
}

function mergePeerCidrs(rules: readonly Rule[], peerEnd: 'source' | 'destination'): Rule[] {
  const keyOf = (rule: Rule): string => {
    const family = rule[peerEnd]?.nets?.[0].family;
    return `${family} ${matchKey({ ...rule, [peerEnd]: { ...rule[peerEnd], nets: undefined } })}`;
  };
  return grouped(rules, keyOf).map((alike) => {
    const peer = alike[0][peerEnd];
    const nets = peer?.nets && outermostCidrs(alike.flatMap((rule) => rule[peerEnd]!.nets!));
    return { ...withSharedPurpose(alike), [peerEnd]: { ...peer, nets } };
  });
}

function mergePorts(rules: readonly Rule[]): Rule[] {
  const keyOf = (rule: Rule): string => {
    const hasPorts = rule.destination?.ports !== undefined;
    return `${hasPorts} ${matchKey({ ...rule, destination: { ...rule.destination, ports: undefined } })}`;
  };
  return grouped(rules, keyOf).map((alike) => {
    const { destination } = alike[0];
    const ports = destination?.ports && alike.flatMap((rule) => rule.destination!.ports!);
    return { ...withSharedPurpose(alike), destination: { ...destination, ports } };
  });
}

/** Equal for rules that match the same packets. */
function matchKey(rule: Rule): string {
  return JSON.stringify(renderRule({ ...rule, annotations: undefined }));
}

/** The first of the rules, with a purpose that stands for all of them. */
function withSharedPurpose(rules: readonly Rule[]): Rule {
  const purposes = unique(rules.map(({ annotations }) => annotations?.purpose));
  if (purposes.length === 1 || purposes[0]?.endsWith(AND_MORE)) return rules[0];
  return { ...rules[0], annotations: { purpose: `${purposes[0]}${AND_MORE}` } };
}

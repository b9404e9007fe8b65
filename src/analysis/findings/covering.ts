import { printSelector, SelectorTree } from '../../values/selector-tree';
import {
  Labelled,
  LabelSource,
  matches,
  NAMESPACE_LABEL,
  NAMESPACE_NAME_LABELS,
  NAMESPACE_PREFIX,
  namespacesOf,
  requirementsOf,
  termsOf,
} from '../labels';
import { PortList, Rule, RuleEnd } from '../policy';
import { NO_TRAFFIC, Traffic } from '../sets/traffic';

// Whether one rule matches all that another does, judged from the two rules alone, and so true in any cluster.

/** The traffic that `wide` surely matches between any two ends that `narrow` matches. */
export function coveredTraffic(wide: Rule, narrow: Rule): Traffic {
  const hasSameFamily = wide.family === undefined || wide.family === narrow.family;
  const hasSourcePorts = wide.source.ports !== undefined || wide.source.notPorts !== undefined;
  if (!hasSameFamily || hasSourcePorts || !wide.traffic.overlaps(narrow.traffic)) return NO_TRAFFIC;
  if (!coversEnd(wide.source, narrow.source) || !coversEnd(wide.destination, narrow.destination)) return NO_TRAFFIC;

  const { ports, notPorts } = wide.destination;
  if (notPorts && notPorts.names.length > 0) return NO_TRAFFIC;
  const listed =
    !ports || coversPorts(ports, narrow.destination.ports) ? wide.traffic : wide.traffic.and(ports.numbers);
  return notPorts ? listed.minus(notPorts.numbers) : listed;
}

function coversPorts(wide: PortList, narrow: PortList | undefined): boolean {
  return !!narrow && wide.numbers.contains(narrow.numbers) && narrow.names.every((name) => wide.names.includes(name));
}

function coversEnd(wide: RuleEnd, narrow: RuleEnd): boolean {
  if (wide.domains || (wide.service && wide.service !== narrow.service)) return false;
  if (wide.addresses && !(narrow.addresses && wide.addresses.contains(narrow.addresses))) return false;
  if (wide.notSelector && !(narrow.notSelector && implies(wide.notSelector, narrow.notSelector))) return false;
  return !wide.selector || (narrow.selector !== undefined && implies(narrow.selector, wide.selector));
}

/** Whether `wide` matches everything that `narrow` does. It may miss a case, but never errs. */
export function implies(narrow: SelectorTree, wide: SelectorTree): boolean {
  const subject = leastKnownSubject(narrow);
  const isRepeated = (term: SelectorTree): boolean => termsOf(narrow).map(printSelector).includes(printSelector(term));
  return termsOf(wide).every((term) => matches(term, subject) ?? isRepeated(term));
}

/** A subject of which nothing is known but the values that the selector demands. */
function leastKnownSubject(selector: SelectorTree): Labelled {
  const fixed = requirementsOf(selector).filter(({ values }) => values.length === 1);
  const values = new Map(fixed.map(({ label, values: [value] }) => [label, value]));
  const namespaces = namespacesOf(selector);
  if (namespaces?.length === 1) {
    const nameLabels = [NAMESPACE_LABEL, ...NAMESPACE_NAME_LABELS.map((label) => NAMESPACE_PREFIX + label)];
    for (const label of nameLabels) values.set(label, namespaces[0]);
  }
  const anything: LabelSource = { owner: '', values: new Map(), mayHave: () => true };
  return { labels: { ...anything, values }, namespaceLabels: anything, accountLabels: anything };
}

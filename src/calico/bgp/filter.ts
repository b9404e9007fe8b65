import { Construct } from 'constructs';
import { bgpContext } from './add-on';
import { BgpFilterRule, bgpFilterRule, checkRuleOnLine } from './filter-rule';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { ConstructContext } from '../../network/construct-context';
import { IpFamily } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { dnsSubdomain } from '../../values/names';
import { absentMeans, nonEmptyListOf, optional, refine, struct } from '../../values/parse';
import { calicoCapabilities, ICalico } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';
import { addMainResource } from '../resources';

/** Props of `CalicoBgpFilter`. */
export interface CalicoBgpFilterProps {
  /** The Calico whose BGP peers use the filter. */
  readonly calico: ICalico;
  /**
   * The name of the BGPFilter.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * Rules for the routes that a peer sends. A rule with a `cidr` applies only to that CIDR's IP family.
   *
   * @default - all routes are accepted
   */
  readonly importRules?: BgpFilterRule[];
  /**
   * Rules for the routes sent to a peer.
   *
   * @default - Calico's own routes are sent
   */
  readonly exportRules?: BgpFilterRule[];
}

const RULE_LISTS = ['importRules', 'exportRules'] as const;

const rules = refine(nonEmptyListOf(bgpFilterRule, 'give a rule, or leave it out'), (list, propPath) => {
  const catchAllIndex = list.findIndex((rule) => rule._matchesAll);
  if (catchAllIndex >= 0 && catchAllIndex < list.length - 1) {
    propPath.at(catchAllIndex + 1).error('comes after a rule for all routes, and would never apply; move it up');
  }
  return list;
});

const parseProps = struct<CalicoBgpFilterProps>()({
  calico: calicoCapabilities,
  name: optional(dnsSubdomain),
  importRules: absentMeans('every route', optional(rules)),
  exportRules: absentMeans("all of Calico's routes", optional(rules)),
});

/** Filters the routes that are exchanged with each `CalicoBgpPeer` that lists this filter. */
export class CalicoBgpFilter extends Component {
  /** The name of the BGPFilter. */
  public readonly name: string;

  /** @internal */
  public readonly _calico: CalicoCapabilities;
  /** @internal */
  public readonly _rules: Pick<CalicoBgpFilterProps, 'importRules' | 'exportRules'>;

  constructor(scope: Construct, id: string, props: CalicoBgpFilterProps) {
    super(scope, id);
    const { calico, name, importRules, exportRules } = parseProps(props, propPathOf(this));
    const context = bgpContext(calico, this);
    this._calico = calico;
    this.name = nameOf(this, name);
    if (!importRules && !exportRules) context.propPath.error('have no rules; give importRules or exportRules');
    this._rules = { importRules, exportRules };
    for (const list of RULE_LISTS) {
      const listPath = context.propPath.at(list);
      this._rules[list]?.forEach((rule, index) => checkRuleOnLine(rule, calico.version, listPath.at(index)));
      if (!this._rules[list]?.every(onlyAcceptsSomeRoutes)) continue;
      context.warn(
        'bgp-filter-rejects-nothing',
        `${list} only accept, and what no rule matches passes as it would without them; ` +
          'end them with BgpFilterRule.rejectAll()',
      );
    }
    const spec: crd.BgpFilterSpec = {
      importV4: specsOfFamily(importRules, 4),
      importV6: specsOfFamily(importRules, 6),
      exportV4: specsOfFamily(exportRules, 4),
      exportV6: specsOfFamily(exportRules, 6),
    };
    addMainResource(calico, context, crd.BgpFilter.manifest({ metadata: { name: this.name }, spec }));
  }
}

/** Raises a hazard for a peer whose filters reject routes, but none of a family that its sessions carry. */
export function warnOfUnfilteredFamilies(
  context: ConstructContext,
  filters: readonly CalicoBgpFilter[],
  families: readonly IpFamily[],
): void {
  for (const list of RULE_LISTS) {
    const rejecting = filters.flatMap((filter) => filter._rules[list] ?? []).filter(isReject);
    const unfiltered = families.find((family) => !rejecting.some((rule) => appliesToFamily(rule, family)));
    if (rejecting.length === 0 || !unfiltered) continue;
    context.warn(
      'bgp-filter-rejects-nothing',
      `the ${list} of its filters reject no IPv${unfiltered} route, as a rule with a cidr is for that family alone; ` +
        `add a rule for IPv${unfiltered}, or end them with BgpFilterRule.rejectAll()`,
    );
  }
}

function isReject(rule: BgpFilterRule): boolean {
  return rule._spec.action === 'Reject';
}

/** A rule without a CIDR applies to both families. */
function appliesToFamily(rule: BgpFilterRule, family: IpFamily): boolean {
  return rule._family === undefined || rule._family === family;
}

function onlyAcceptsSomeRoutes(rule: BgpFilterRule): boolean {
  return !isReject(rule) && !rule._spec.operations && !rule._matchesAll;
}

/** The result is `any[]`, as each list has its own generated type. */
function specsOfFamily(list: BgpFilterRule[] | undefined, family: IpFamily): any[] | undefined {
  const ofFamily = list?.filter((rule) => appliesToFamily(rule, family));
  return unlessEmpty(ofFamily?.map((rule) => rule._spec));
}

import { Construct } from 'constructs';
import { bgpContext } from './add-on';
import { BgpFilterRule, bgpFilterRule } from './filter-rule';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { IpFamily } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { dnsSubdomain } from '../../values/names';
import { nonEmptyListOf, optional, refine, struct } from '../../values/parse';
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
  importRules: optional(rules),
  exportRules: optional(rules),
});

/** Filters the routes that are exchanged with each `CalicoBgpPeer` that lists this filter. */
export class CalicoBgpFilter extends Component {
  /** The name of the BGPFilter. */
  public readonly name: string;

  /** @internal */
  public readonly _calico: CalicoCapabilities;

  constructor(scope: Construct, id: string, props: CalicoBgpFilterProps) {
    super(scope, id);
    const { calico, name, importRules, exportRules } = parseProps(props, propPathOf(this));
    const context = bgpContext(calico, this);
    this._calico = calico;
    this.name = nameOf(this, name);
    if (!importRules && !exportRules) context.propPath.error('have no rules; give importRules or exportRules');
    // Accepting an export adds a route that would not be sent; accepting an import changes nothing.
    if (importRules?.every(onlyAcceptsSomeRoutes)) {
      context.warn(
        'bgp-filter-rejects-nothing',
        'importRules only accept, and what no rule matches is accepted too; end them with BgpFilterRule.rejectAll()',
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

function onlyAcceptsSomeRoutes(rule: BgpFilterRule): boolean {
  return rule._spec.action === 'Accept' && !rule._spec.operations && !rule._matchesAll;
}

/** A rule without a CIDR applies to both families. The result is `any[]`, as each list has its own generated type. */
function specsOfFamily(list: BgpFilterRule[] | undefined, family: IpFamily): any[] | undefined {
  const ofFamily = list?.filter((rule) => rule._family === undefined || rule._family === family);
  return unlessEmpty(ofFamily?.map((rule) => rule._spec));
}

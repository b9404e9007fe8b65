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
  /** The Calico whose peers use it. */
  readonly calico: ICalico;
  /**
   * The object's name.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * Rules for the routes that a peer sends. Each goes into the list of its range's family.
   *
   * @default - all are accepted
   */
  readonly importRules?: BgpFilterRule[];
  /**
   * Rules for the routes sent to a peer.
   *
   * @default - Calico's own routes are sent
   */
  readonly exportRules?: BgpFilterRule[];
}

const rules = optional(
  refine(nonEmptyListOf(bgpFilterRule, 'give a rule, or leave it out'), (list, propPath) => {
    const last = list.findIndex((rule) => rule._matchesAll);
    if (last >= 0 && last < list.length - 1) {
      propPath.at(last + 1).error('comes after a rule for all routes, and would never apply; move it up');
    }
    return list;
  }),
);

const parseProps = struct<CalicoBgpFilterProps>()({
  calico: calicoCapabilities,
  name: optional(dnsSubdomain),
  importRules: rules,
  exportRules: rules,
});

/** Rules for the routes of the `CalicoBgpPeer`s that list it. */
export class CalicoBgpFilter extends Component {
  /** The object's name. */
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
    if (
      importRules?.every(({ _spec, _matchesAll }) => _spec.action === 'Accept' && !_spec.operations && !_matchesAll)
    ) {
      context.warn(
        'bgp-filter-rejects-nothing',
        'importRules only accept, and what no rule matches is accepted too; end them with BgpFilterRule.rejectAll()',
      );
    }
    const ofFamily = (list: BgpFilterRule[] = [], family: IpFamily): any[] | undefined =>
      unlessEmpty(list.filter((rule) => (rule._family ?? family) === family).map((rule) => rule._spec));
    addMainResource(
      calico,
      context,
      crd.BgpFilter.manifest({
        metadata: { name: this.name },
        spec: {
          importV4: ofFamily(importRules, 4),
          importV6: ofFamily(importRules, 6),
          exportV4: ofFamily(exportRules, 4),
          exportV6: ofFamily(exportRules, 6),
        },
      }),
    );
  }
}

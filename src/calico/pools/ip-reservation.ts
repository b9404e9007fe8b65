import { Construct } from 'constructs';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { cidrOrAddress } from '../../values/address';
import { dnsSubdomain } from '../../values/names';
import { distinct, nonEmptyListOf, optional, struct } from '../../values/parse';
import { calicoContext, ICalico } from '../calico-base';

/** Props of `CalicoIpReservation`. */
export interface CalicoIpReservationProps {
  /** The Calico that must leave the addresses alone. */
  readonly calico: ICalico;
  /** Addresses or ranges inside its pools. */
  readonly reservedCidrs: string[];
  /**
   * The object's name.
   *
   * @default - the construct's id
   */
  readonly name?: string;
}

const parseProps = struct<CalicoIpReservationProps>()({
  calico: calicoContext,
  reservedCidrs: distinct(nonEmptyListOf(cidrOrAddress)),
  name: optional(dnsSubdomain),
});

/** Addresses of a pool that Calico never hands out by itself. */
export class CalicoIpReservation extends Component {
  constructor(scope: Construct, id: string, props: CalicoIpReservationProps) {
    super(scope, id);
    const { calico, reservedCidrs, name } = parseProps(props, propPathOf(this));
    const context = calico.context(this);
    const metadata = { name: nameOf(this, name) };
    calico.addResource(context, crd.IpReservation.manifest({ metadata, spec: { reservedCidRs: reservedCidrs.map(String) } }));
    // An existing install has pools that this app does not know.
    if (!calico.site.install) return;
    context.check(() => reservedCidrs.flatMap((range, index) => {
      const pools = calico.pools.filter(({ cidr }) => cidr.overlaps(range));
      if (pools.length === 0) return [`reservedCidrs[${index}] ${range} lies in no pool, and so reserves nothing; pick addresses of a pool`];
      return pools.filter(({ cidr }) => range.contains(cidr)).map((pool) => `reservedCidrs[${index}] ${range} leaves ${pool.name} no address; reserve less, or disable the pool`);
    }));
  }
}

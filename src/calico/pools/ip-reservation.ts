import { Construct } from 'constructs';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { cidrOrAddress } from '../../values/address';
import { dnsSubdomain } from '../../values/names';
import { distinct, nonEmptyListOf, optional, struct } from '../../values/parse';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addMainResource, addOnContext } from '../resources';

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
  calico: calicoCapabilities,
  reservedCidrs: distinct(nonEmptyListOf(cidrOrAddress)),
  name: optional(dnsSubdomain),
});

/** Addresses of a pool that Calico never hands out by itself. */
export class CalicoIpReservation extends Component {
  constructor(scope: Construct, id: string, props: CalicoIpReservationProps) {
    super(scope, id);
    const { calico, reservedCidrs, name } = parseProps(props, propPathOf(this));
    const context = addOnContext(calico, this);
    const metadata = { name: nameOf(this, name) };
    addMainResource(
      calico,
      context,
      crd.IpReservation.manifest({ metadata, spec: { reservedCidRs: reservedCidrs.map(String) } }),
    );
    // An existing install has pools that this app does not know.
    if (calico.ipam.kind === 'unknown') return;
    context.check(() =>
      reservedCidrs.flatMap((range, index) => {
        const pools = calico.addOns.pools.list().filter(({ cidr }) => cidr.overlaps(range));
        if (pools.length === 0) {
          return [
            `reservedCidrs[${index}] ${range} lies in no pool, and so reserves nothing; pick addresses of a pool`,
          ];
        }
        return pools
          .filter(({ cidr }) => range.contains(cidr))
          .map(
            (pool) =>
              `reservedCidrs[${index}] ${range} leaves ${pool.name} no address; reserve less, or disable the pool`,
          );
      }),
    );
  }
}

import { Construct } from 'constructs';
import { PoolConfig } from './pool-config';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { Cidr, cidrOrAddress } from '../../values/address';
import { dnsSubdomain } from '../../values/names';
import { distinct, nonEmptyListOf, optional, struct } from '../../values/parse';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addMainResource, addOnContext } from '../resources';

/** Props of `CalicoIpReservation`. */
export interface CalicoIpReservationProps {
  /** The Calico that must leave the addresses alone. */
  readonly calico: ICalico;
  /** The addresses or CIDRs to reserve. They must lie in Calico's IP pools. */
  readonly reservedCidrs: string[];
  /**
   * The name of the IPReservation.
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

/** Reserves addresses of an IP pool, so that Calico never assigns them automatically. */
export class CalicoIpReservation extends Component {
  constructor(scope: Construct, id: string, props: CalicoIpReservationProps) {
    super(scope, id);
    const { calico, reservedCidrs, name } = parseProps(props, propPathOf(this));
    const context = addOnContext(calico, this);
    const metadata = { name: nameOf(this, name) };
    const spec = { reservedCidRs: reservedCidrs.map(String) };
    addMainResource(calico, context, crd.IpReservation.manifest({ metadata, spec }));
    // An existing install has pools that this app does not know.
    if (calico.ipam.kind === 'unknown') return;
    context.check(() => {
      const pools = calico.addOns.pools.list();
      return reservedCidrs.flatMap((reserved, index) => reservationProblems(reserved, index, pools));
    });
  }
}

function reservationProblems(reserved: Cidr, index: number, pools: readonly PoolConfig[]): string[] {
  const subject = `reservedCidrs[${index}] ${reserved}`;
  const overlappingPools = pools.filter((pool) => pool.cidr.overlaps(reserved));
  if (overlappingPools.length === 0) {
    return [`${subject} lies in no pool, and so reserves nothing; pick addresses of a pool`];
  }
  const exhaustedPools = overlappingPools.filter((pool) => reserved.contains(pool.cidr));
  return exhaustedPools.map((pool) => `${subject} leaves ${pool.name} no address; reserve less, or disable the pool`);
}

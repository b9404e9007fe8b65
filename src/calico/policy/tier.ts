import { Construct } from 'constructs';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { Ledger } from '../../network/ledger';
import { dnsLabel } from '../../values/names';
import { expected, finiteNumber, memberOf, optional, Parser, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { calicoContext, ICalico } from '../calico-base';

/** What becomes of a packet whose endpoint a tier's policies select, when none of their rules decides. */
export enum CalicoTierAction {
  /** It is dropped. */
  DENY = 'Deny',
  /** It goes on to the next tier. */
  PASS = 'Pass',
}

/** A tier that policies can stand in. */
export interface ICalicoTier {
  /** The tier's name. */
  readonly name: string;
}

/** Props of `CalicoTier`. */
export interface CalicoTierProps {
  /** The Calico that enforces it. */
  readonly calico: ICalico;
  /** Tiers run from the lowest order up. Built in are `kube-admin` at 1000, `default` at 1000000 and `kube-baseline` at 10000000. */
  readonly order: number;
  /**
   * The object's name, with no dot.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * What becomes of a packet that no rule decides on.
   *
   * @default CalicoTierAction.DENY
   */
  readonly defaultAction?: CalicoTierAction;
}

/** What is known of a tier. */
export interface TierConfig {
  readonly name: string;
  readonly order?: number;
  readonly defaultAction?: CalicoTierAction;
  /** The ledger of the cluster in which this app makes it. */
  readonly ledger?: Ledger;
}

export const DEFAULT_TIER: TierConfig = { name: 'default', order: 1_000_000, defaultAction: CalicoTierAction.DENY };

const BUILT_IN: readonly TierConfig[] = [
  { name: 'kube-admin', order: 1000, defaultAction: CalicoTierAction.PASS },
  DEFAULT_TIER,
  { name: 'kube-baseline', order: 10_000_000, defaultAction: CalicoTierAction.PASS },
];

const CONFIGS = new WeakMap<object, TierConfig>();

const parseProps = struct<CalicoTierProps>()({
  calico: calicoContext,
  order: finiteNumber,
  name: optional(dnsLabel),
  defaultAction: withDefault(memberOf(CalicoTierAction, 'CalicoTierAction'), CalicoTierAction.DENY),
});

class ExistingTier implements ICalicoTier {
  constructor(public readonly name: string) {
    CONFIGS.set(this, BUILT_IN.find((each) => each.name === name) ?? { name });
  }
}

/** A group of policies that runs before or after the others, such as a security team's. */
export class CalicoTier extends Component implements ICalicoTier {
  /** A tier that is built in, or that another app makes. Nothing is emitted for it. */
  public static fromName(name: string): ICalicoTier {
    return new ExistingTier(dnsLabel(name, new PropPath('CalicoTier.fromName', 'name')));
  }

  /** The tier's name. */
  public readonly name: string;

  constructor(scope: Construct, id: string, props: CalicoTierProps) {
    super(scope, id);
    const { calico, order, defaultAction, name: given } = parseProps(props, propPathOf(this));
    const context = calico.context(this);
    const name = nameOf(this, given, newTierName);
    this.name = name;
    CONFIGS.set(this, { name, order, defaultAction, ledger: calico.ledger });
    calico.addResource(context, crd.Tier.manifest({ metadata: { name }, spec: { order, defaultAction } }));
  }
}

/** The name of a tier that the app makes. */
export const newTierName: Parser<string> = (value, propPath) => {
  const name = dnsLabel(value, propPath);
  return BUILT_IN.some((each) => each.name === name) ? propPath.invalid(name, `is a built-in tier; choose another name, or refer to it with CalicoTier.fromName("${name}")`) : name;
};

/** A `tier` prop. A bare name is refused, since Calico runs the policies of a mistyped tier after all others. */
export const tier: Parser<TierConfig> = (value, propPath) =>
  CONFIGS.get(value as object) ?? expected('a CalicoTier, or CalicoTier.fromName(...) for one that exists elsewhere', value, propPath);

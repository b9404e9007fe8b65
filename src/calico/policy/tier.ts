import { Construct } from 'constructs';
import { BUILT_IN_TIERS, CalicoTierAction, TierConfig } from './tier-config';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { instanceOfAny } from '../../values/instance';
import { dnsLabel } from '../../values/names';
import { finiteNumber, memberOf, optional, Parser, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { calicoCapabilities, ICalico } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';
import { addMainResource, addOnContext } from '../resources';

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

const parseProps = struct<CalicoTierProps>()({
  calico: calicoCapabilities,
  order: finiteNumber,
  name: optional(dnsLabel),
  defaultAction: withDefault(memberOf(CalicoTierAction, 'CalicoTierAction'), CalicoTierAction.DENY),
});

class ExistingTier implements ICalicoTier {
  public readonly _config: TierConfig;

  constructor(public readonly name: string) {
    this._config = BUILT_IN_TIERS.find((each) => each.name === name) ?? { name };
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

  /** @internal */
  public readonly _config: TierConfig;
  /** @internal */
  public readonly _calico: CalicoCapabilities;

  constructor(scope: Construct, id: string, props: CalicoTierProps) {
    super(scope, id);
    const { calico, order, defaultAction, name: given } = parseProps(props, propPathOf(this));
    const context = addOnContext(calico, this);
    const name = nameOf(this, given, newTierName);
    this.name = name;
    this._config = { name, order, defaultAction };
    this._calico = calico;
    addMainResource(calico, context, crd.Tier.manifest({ metadata: { name }, spec: { order, defaultAction } }));
  }
}

/** The name of a tier that the app makes. */
export const newTierName: Parser<string> = (value, propPath) => {
  const name = dnsLabel(value, propPath);
  return BUILT_IN_TIERS.some((each) => each.name === name)
    ? propPath.invalid(
        name,
        `is a built-in tier; choose another name, or refer to it with CalicoTier.fromName("${name}")`,
      )
    : name;
};

/** A `tier` prop. A bare name is refused, since Calico runs the policies of a mistyped tier after all others. */
export const tier = instanceOfAny<CalicoTier | ExistingTier>(
  () => [CalicoTier, ExistingTier],
  'a CalicoTier, or CalicoTier.fromName(...) for one that exists elsewhere',
);

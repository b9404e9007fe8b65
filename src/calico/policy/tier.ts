import { Construct } from 'constructs';
import { checkNewTier } from './line-rules';
import { BUILT_IN_TIERS, CalicoTierAction, TierConfig } from './tier-config';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { instanceOfAny } from '../../values/instance';
import { dnsLabel } from '../../values/names';
import { finiteNumber, memberOf, optional, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { calicoCapabilities, ICalico } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';
import { addMainResource, addOnContext } from '../resources';

/** A tier that policies can belong to. */
export interface ICalicoTier {
  /** The tier's name. */
  readonly name: string;
}

/** Props of `CalicoTier`. */
export interface CalicoTierProps {
  /** The Calico that enforces the tier's policies. */
  readonly calico: ICalico;
  /**
   * The tier's position. Tiers with a lower order are evaluated first.
   *
   * The built-in tiers are `kube-admin` at 1000, `default` at 1000000 and `kube-baseline` at 10000000. Before Calico
   * 3.32, the first is called `adminnetworkpolicy`, and the last, which 3.29 lacks, `baselineadminnetworkpolicy`.
   */
  readonly order: number;
  /**
   * The object's name, with no dot.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * What happens to a packet that no rule in the tier decides on.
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
    this._config = BUILT_IN_TIERS.find((builtIn) => builtIn.name === name) ?? { name };
  }
}

/** A group of policies that is evaluated before or after the others, such as a security team's. */
export class CalicoTier extends Component implements ICalicoTier {
  /** Refers to a tier that is built in, or that another app creates. No object is emitted. */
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
    const parsed = parseProps(props, propPathOf(this));
    const { calico, order, defaultAction } = parsed;
    const context = addOnContext(calico, this);
    const name = nameOf(this, parsed.name, dnsLabel);
    checkNewTier(calico, name, context.propPath);
    this.name = name;
    this._config = { name, order, defaultAction };
    this._calico = calico;
    addMainResource(calico, context, crd.Tier.manifest({ metadata: { name }, spec: { order, defaultAction } }));
  }
}

/** Parses a `tier` prop. A plain name is refused: Calico evaluates the policies of a mistyped tier after all others. */
export const tier = instanceOfAny<CalicoTier | ExistingTier>(
  () => [CalicoTier, ExistingTier],
  'a CalicoTier, or CalicoTier.fromName(...) for one that exists elsewhere',
);

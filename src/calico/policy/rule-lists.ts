import { PolicyConfig, policyManifest, POLICY_TYPES } from './policy-config';
import { CalicoPolicyType } from './policy-props';
import { CalicoRule, calicoRule, resolveRule, RulePlacement } from './rule';
import { Direction, DIRECTIONS, Rule } from './rule-model';
import { ConstructContext } from '../../network/construct-context';

export const PRE_DNAT_IS_FOR_INGRESS = 'applies to ingress only; move the egress part to another policy';

/** What the rules of one policy have to fit. */
export interface RuleListOptions extends Pick<RulePlacement, 'namespace' | 'version' | 'facts'> {
  /** Undefined if the policy applies to the directions that have rules. */
  readonly types?: readonly CalicoPolicyType[];
  readonly preDnat?: boolean;
}

/** The rules of one policy, from its props and from later calls. Each is checked as it is added. */
export class RuleLists {
  private readonly parts: Record<Direction, (readonly Rule[])[]> = { ingress: [], egress: [] };
  private spec?: unknown;

  constructor(
    private readonly context: ConstructContext,
    private readonly options: RuleListOptions,
  ) {}

  /** The rules of each direction that the policy applies to. */
  public get byDirection(): PolicyConfig['rules'] {
    const { types } = this.options;
    const applies = (direction: Direction): boolean =>
      types ? types.includes(POLICY_TYPES[direction]) : this.parts[direction].length > 0;
    return Object.fromEntries(DIRECTIONS.filter(applies).map((direction) => [direction, this.parts[direction].flat()]));
  }

  /** The policy's spec with these rules. Each validation of a synth reads it again. */
  public renderSpec(config: PolicyConfig): unknown {
    return (this.spec ??= policyManifest({ ...config, rules: this.byDirection }).spec);
  }

  public add(direction: Direction, given: CalicoRule): void {
    const { propPath } = this.context;
    const { types, preDnat, namespace, version, facts } = this.options;
    const index = this.parts[direction].length;
    const rule = calicoRule(given, propPath.at(direction).at(index));
    if (preDnat && direction === 'egress') propPath.at('preDnat').invalid(true, PRE_DNAT_IS_FOR_INGRESS);
    const type = POLICY_TYPES[direction];
    if (types && !types.includes(type)) {
      const problem = `lacks ${type}, so the ${direction} rules would be ignored; add it, or leave types out`;
      propPath.at('types').invalid(types, problem);
    }
    this.parts[direction].push(resolveRule(this.context, rule, { direction, index, namespace, version, facts }));
    this.spec = undefined;
  }
}

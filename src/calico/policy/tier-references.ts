import { BUILT_IN_TIERS } from './tier-config';
import { ClusterModel } from '../../model/cluster-model';
import { ConstructContext } from '../../network/construct-context';
import { RaisedWarning } from '../../network/warning-log';
import { grouped } from '../../values/lists';
import { nearestChoice } from '../../values/prop-path';

/** A policy's use of `CalicoTier.fromName`. */
export interface TierReference {
  readonly context: ConstructContext;
  readonly name: string;
}

/**
 * Finds the names that look like typos of a tier that is built in or in the app. They are hazards and not errors,
 * because another app may well have `team-b` beside this one's `team-a`.
 */
export function tierNearMisses(references: readonly TierReference[], model: ClusterModel): RaisedWarning[] {
  if (references.length === 0) return [];
  const tiersOfApp = model.objects.filter(({ kind }) => kind === 'Tier');
  const knownNames = [...BUILT_IN_TIERS, ...tiersOfApp].map(({ name }) => name);
  return grouped(references, ({ name }) => name).flatMap((sameTier) => {
    const { name } = sameTier[0];
    const meant = knownNames.includes(name) ? undefined : nearestChoice(name, knownNames);
    if (!meant) return [];
    const problem = `tier "${name}" is not in the app, and a policy whose tier is missing runs last`;
    const message = `${problem}; did you mean ${meant}?`;
    return sameTier.map(({ context }) => context.warning('calico-tier-near-miss', message));
  });
}

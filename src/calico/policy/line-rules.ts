// What the Calico line in use demands of policies and tiers.
import { Rule } from './rule-model';
import { DEFAULT_TIER } from './tier-config';
import { dnsSubdomain } from '../../values/names';
import { PropPath } from '../../values/prop-path';
import { CalicoCapabilities } from '../capabilities';
import { requireFeature } from '../line-checks';
import { CalicoRelease, DEFAULT_RELEASE } from '../releases';
import { CalicoVersion } from '../version';

/** The name of a policy's object. Up to 3.31, Felix takes the tier from it and ignores `spec.tier`. */
export function policyObjectName(calico: CalicoCapabilities, name: string, tier: string, propPath: PropPath): string {
  const { version, tierPrefixedNames } = calico;
  const prefix = `${tier}.`;
  const hasOtherPrefix = name.includes('.') && !name.startsWith(prefix);
  if (tier !== DEFAULT_TIER.name) requireVersion(calico, propPath.at('tier'), tier);
  if (hasOtherPrefix) requireVersion(calico, propPath.at('name'), name);

  if (!tierPrefixedNames) {
    if (!version.release.policies.hasTierInName) return name;
    propPath
      .at('calico')
      .invalid(
        version.owner,
        `runs Calico ${version.release.line}, which takes a policy's tier from its name; set tierPrefixedNames ` +
          'there, and delete any policy that was applied under its old name',
      );
  }
  if (hasOtherPrefix) {
    propPath.at('name').invalid(name, `has a dot, before which Calico expects the tier "${tier}"; use "-" instead`);
  }
  return name.startsWith(prefix) ? name : dnsSubdomain(prefix + name, propPath.at('name (with its tier)'));
}

/** Refuses a tier that the app cannot create on this Calico. */
export function checkNewTier(calico: CalicoCapabilities, name: string, propPath: PropPath): void {
  if (isBuiltInTier(calico.version.release, name) || isBuiltInTier(DEFAULT_RELEASE, name)) {
    const problem = `is a built-in tier; choose another name, or refer to it with CalicoTier.fromName("${name}")`;
    propPath.at('name').invalid(name, problem);
  }
  requireVersion(calico, propPath.at('name'), name);
}

/** Refuses a built-in tier that only a later line has. A policy whose tier is missing runs last. */
export function checkTierReference({ version }: CalicoCapabilities, name: string, propPath: PropPath): void {
  if (!isBuiltInTier(DEFAULT_RELEASE, name)) return;
  requireFeature(version, (release) => isBuiltInTier(release, name), propPath.at('tier'), name);
}

/** Refuses a named port without a protocol on the lines that need one. `propPath` is the rule. */
export function checkNamedPorts({ release, owner }: CalicoVersion, rule: Rule, propPath: PropPath): void {
  if (rule.protocol || !release.policies.namedPortNeedsProtocol) return;
  const problem = `need a protocol before Calico 3.32, and ${owner} runs ${release.line}; set the rule's protocol`;
  for (const end of ['source', 'destination'] as const) {
    for (const field of ['namedPorts', 'notNamedPorts'] as const) {
      const names = rule[end]?.[field];
      if (names) propPath.at(end).at(field).invalid(names, problem);
    }
  }
}

function isBuiltInTier({ policies }: CalicoRelease, name: string): boolean {
  return Object.values(policies.tiers).some((tier) => tier.name === name);
}

function requireVersion({ version }: CalicoCapabilities, propPath: PropPath, value: string): void {
  if (version.isKnown) return;
  propPath.invalid(
    value,
    "needs Calico's version, as before 3.32 a policy's name decides its tier; " +
      `give it as version to ${version.owner}, like "3.32"`,
  );
}

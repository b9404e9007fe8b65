import { ConstructContext } from '../../network/construct-context';
import { CalicoCapabilities } from '../capabilities';
import { shadowedOverrides } from '../felix/overrides';
import { claimTunnels } from '../felix/tunnels';
import { PolicyWarnings } from '../policy/policy-warnings';
import { tierNearMisses } from '../policy/tier-references';
import { missingNatWarning } from '../pools/nat';

/**
 * Registers the claims, checks and warnings that follow from an install's add-ons, whoever made the install. They count
 * for as long as `context` is active.
 */
export function registerAddOnChecks(calico: CalicoCapabilities, context: ConstructContext = calico.context): void {
  const defaultObjects = Object.values(calico.defaults);
  const policyWarnings = new PolicyWarnings(calico);
  claimTunnels(calico, context);
  context.arrange(() => defaultObjects.forEach((object) => object.arrange()));
  context.addChecks((model) => defaultObjects.flatMap((object) => object.merge(model).conflicts));
  context.addChecks(() => shadowedOverrides(calico.addOns.felixOverrides.list()));
  context.addWarnings((model) => policyWarnings.read(model));
  context.addWarnings((model) => tierNearMisses(calico.addOns.tierReferences.list(), model));
  context.warn('calico-wireguard-needs-nat', () => missingNatWarning(calico));
}

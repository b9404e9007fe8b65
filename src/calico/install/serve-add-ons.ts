import { ConstructContext } from '../../network/construct-context';
import { CalicoCapabilities } from '../capabilities';
import { claimTunnels } from '../felix/tunnels';
import { policyWarnings } from '../policy/risks';

/** What every install does on behalf of its add-ons, whoever made it. `context` is the one that speaks for the install. */
export function serveAddOns(calico: CalicoCapabilities, context: ConstructContext = calico.context): void {
  const defaultObjects = Object.values(calico.defaults);
  claimTunnels(calico, context);
  context.arrange(() => defaultObjects.forEach((object) => object.arrange()));
  context.checkOthers((model) => defaultObjects.flatMap((object) => object.merge(model).conflicts));
  context.warnOfOthers((model) => policyWarnings(calico, model));
}

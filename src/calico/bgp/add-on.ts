import { Construct } from 'constructs';
import { ObjectSink } from '../../kube/manifest';
import { addRole, READ, rule } from '../../kube/rbac';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { ConstructContext } from '../../network/construct-context';
import { PropPath } from '../../values/prop-path';
import { CalicoCapabilities } from '../capabilities';
import { addOnContext } from '../resources';

/** The context of a BGP construct. Refuses an install without BIRD, on which it would do nothing. */
export function bgpContext(calico: CalicoCapabilities, construct: Construct): ConstructContext {
  const context = addOnContext(calico, construct);
  if (calico.bgp.state === 'off') {
    context.propPath.at('calico').invalid(calico.context.path, `runs no BGP; ${calico.bgp.howToEnable}`);
  }
  return context;
}

/** A rack or a filter. */
type BgpPart = Construct & { readonly _calico: CalicoCapabilities };

/** Refuses a prop that names a rack or filter of another Calico, or one that is later removed from the tree. */
export function requirePart(
  calico: CalicoCapabilities,
  context: ConstructContext,
  part: BgpPart | undefined,
  prop: PropPath,
): void {
  if (!part) return;
  if (part._calico.addOns !== calico.addOns) {
    prop.invalid(part.node.path, `belongs to ${part._calico.context.path}; use one of ${calico.context.path}`);
  }
  context.requires(prop, part);
}

/** Lets calico-node read one password's Secret. Were it forbidden to, it would peer with no password. */
export function grantPassword(
  calico: CalicoCapabilities,
  context: ConstructContext,
  roleName: string,
  password: SecretKeyRef,
): void {
  const account =
    calico.nodeAccount ??
    context.propPath
      .at('password')
      .invalid(
        password.name,
        `must be a Secret in calico-node's namespace, which is unknown; give it as namespace to ${calico.context.path}`,
      );
  const beforeCalicoNode: ObjectSink = {
    addObject: (manifest) => {
      const object = context.addObject(manifest);
      calico.addOns.startupObjects.add(object, object);
      return object;
    },
  };
  addRole(
    beforeCalicoNode,
    roleName,
    account.namespace,
    [rule([''], ['secrets'], READ, [password.name])],
    [{ kind: 'ServiceAccount', ...account }],
  );
}

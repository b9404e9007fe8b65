import { Construct } from 'constructs';
import { ObjectSink, SYNC_WAVE } from '../../kube/manifest';
import { addRole, READ, rule } from '../../kube/rbac';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { ConstructContext } from '../../network/construct-context';
import { PropPath } from '../../values/prop-path';
import { CalicoCapabilities } from '../capabilities';
import { addOnContext } from '../resources';

/** The context of a BGP construct. Refuses an install without BIRD, on which the construct would do nothing. */
export function bgpContext(calico: CalicoCapabilities, construct: Construct): ConstructContext {
  const context = addOnContext(calico, construct);
  if (calico.bgp.state === 'off') {
    context.propPath.at('calico').invalid(calico.context.path, `runs no BGP; ${calico.bgp.howToEnable}`);
  }
  return context;
}

/** Argo CD applies peers and the BGPConfiguration in wave -1. */
const BEFORE_PEERS_WAVE = '-2';

type RackOrFilter = Construct & { readonly _calico: CalicoCapabilities };

/** Refuses a prop that names a rack or filter of another Calico, or one that is later removed from the tree. */
export function requireSameCalico(
  calico: CalicoCapabilities,
  context: ConstructContext,
  target: RackOrFilter | undefined,
  prop: PropPath,
): void {
  if (!target) return;
  if (target._calico.addOns !== calico.addOns) {
    prop.invalid(target.node.path, `belongs to ${target._calico.context.path}; use one of ${calico.context.path}`);
  }
  context.requires(prop, target);
}

/**
 * Lets calico-node read one password's Secret, and declares the password so that calico-node waits for it. Where it
 * cannot read the Secret, calico-node peers with no password.
 */
export function grantPassword(
  calico: CalicoCapabilities,
  context: ConstructContext,
  roleName: string,
  password: SecretKeyRef,
): void {
  const account = calico.nodeAccount;
  if (!account) {
    const problem =
      "must be a Secret in calico-node's namespace, which is unknown; " +
      `give it as namespace to ${calico.context.path}`;
    return context.propPath.at('password').invalid(password.name, problem);
  }
  calico.addOns.bgpPasswords.add(context.construct, password);
  if (!calico.waitsForBgpPasswords) {
    context.warn(
      'bgp-password-unchecked',
      `while the Secret ${account.namespace}/${password.name} or its key "${password.key}" is missing, ` +
        'a calico-node that was installed elsewhere peers with no password; create the Secret first',
    );
  }
  const beforeCalicoNode: ObjectSink = {
    addObject: (manifest) => {
      const metadata = { ...manifest.metadata, annotations: { [SYNC_WAVE]: BEFORE_PEERS_WAVE } };
      const object = context.addObject({ ...manifest, metadata });
      calico.addOns.startupObjects.add(object, object);
      return object;
    },
  };
  const readSecret = rule([''], ['secrets'], READ, [password.name]);
  addRole(beforeCalicoNode, roleName, account.namespace, [readSecret], [{ kind: 'ServiceAccount', ...account }]);
}

import { InstallConfig } from './config';
import { cniTokenAccount, Identity } from './identities';
import { KUBE_CONTROLLERS } from './names';
import { calicoctlRules, cniRules, istioCniRules, kubeControllersRules, nodeRules, tierGetterRules } from './roles';
import { k8s } from '../../kube/k8s';
import { ObjectSink } from '../../kube/manifest';
import { addClusterRole, addServiceAccount, userSubject } from '../../kube/rbac';
import { CalicoClient } from '../identity';

export function addRbac(sink: ObjectSink, config: InstallConfig): void {
  const { names, namespace, identities } = config;
  // Under Canal, the CNI plugin shares the DaemonSet's account.
  const accounts = new Map<string, k8s.Subject>();
  const ensureAccount = (name: string): k8s.Subject => {
    if (!accounts.has(name)) accounts.set(name, addServiceAccount(sink, name, namespace));
    return accounts.get(name)!;
  };
  const grant = (role: string, rules: k8s.PolicyRule[], identity?: Identity): void => {
    if (!identity) return;
    const subject = identity.kind === 'User' ? userSubject(identity.name) : ensureAccount(identity.name);
    addClusterRole(sink, role, rules, [subject]);
  };

  addClusterRole(sink, 'calico-node', nodeRules(config), [ensureAccount(names.node)], names.nodeBinding);
  addClusterRole(sink, KUBE_CONTROLLERS, kubeControllersRules(config), [ensureAccount(KUBE_CONTROLLERS)]);
  addClusterRole(sink, 'calico-tier-getter', tierGetterRules(), [userSubject('system:kube-controller-manager')]);
  // install-cni requests a token for this ServiceAccount even if the CNI plugin is a user.
  ensureAccount(cniTokenAccount(identities, names));
  grant('calico-cni-plugin', cniRules(config), identities[CalicoClient.CNI]);
  grant('calicoctl', calicoctlRules(config), identities[CalicoClient.CALICOCTL]);
  // Istio's own installer has a role called istio-cni.
  grant('calico-istio-cni', istioCniRules(), identities[CalicoClient.ISTIO_CNI]);
}

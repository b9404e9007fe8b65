import { InstallConfig } from './config';
import { cniTokenAccount, Identity } from './identities';
import { KUBE_CONTROLLERS } from './kube-controllers';
import { calicoctlRules, cniRules, istioCniRules, kubeControllersRules, nodeRules } from './roles';
import { k8s } from '../../kube/k8s';
import { ObjectSink } from '../../kube/manifest';
import { addClusterRole, addServiceAccount, userSubject } from '../../kube/rbac';
import { CalicoClient } from '../identity';

export function addRbac(sink: ObjectSink, config: InstallConfig): void {
  const { names, namespace, identities } = config;
  // Under Canal, the CNI plugin shares the DaemonSet's account.
  const accounts = new Map<string, k8s.Subject>();
  const account = (name: string): k8s.Subject => {
    if (!accounts.has(name)) accounts.set(name, addServiceAccount(sink, name, namespace));
    return accounts.get(name)!;
  };
  const grant = (role: string, rules: k8s.PolicyRule[], identity?: Identity): void => {
    if (identity) {
      addClusterRole(sink, role, rules, [
        identity.kind === 'User' ? userSubject(identity.name) : account(identity.name),
      ]);
    }
  };

  addClusterRole(sink, 'calico-node', nodeRules(config), [account(names.node)], names.nodeBinding);
  addClusterRole(sink, KUBE_CONTROLLERS, kubeControllersRules(config), [account(KUBE_CONTROLLERS)]);
  account(cniTokenAccount(identities, names));
  grant('calico-cni-plugin', cniRules(config), identities[CalicoClient.CNI]);
  grant('calicoctl', calicoctlRules(config), identities[CalicoClient.CALICOCTL]);
  // Istio's own installer has a role called istio-cni.
  grant('calico-istio-cni', istioCniRules(), identities[CalicoClient.ISTIO_CNI]);
}

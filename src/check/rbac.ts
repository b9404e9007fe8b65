import { CheckConfig } from './config';
import { rolloutsOf, settingsOf } from './expectations';
import { k8s } from '../kube/k8s';
import { addRole, addServiceAccount, clusterRoleBinding, rule } from '../kube/rbac';
import { ClusterModel } from '../model/cluster-model';
import { unique } from '../values/lists';

/** Adds the agents' ServiceAccount, with read-only access to find the other agents. */
export function addAgentRbac(config: CheckConfig): void {
  const { context, name, namespace } = config;
  const account = addServiceAccount(context, `${name}-agent`, namespace);
  addRole(context, account.name, namespace, agentDiscoveryRules(config), [account]);
  addLazyClusterRole(config, account, (model) => agentClusterRules(config, model));
}

/** Adds the Job's ServiceAccount, with read-only access to find the agents and to see what should be running. */
export function addJobRbac(config: CheckConfig): void {
  const { context, name, namespace, agents } = config;
  const account = addServiceAccount(context, `${name}-job`, namespace);
  const rules = [
    ...agentDiscoveryRules(config),
    rule([''], ['pods'], ['list']),
    rule(['apps'], ['daemonsets'], ['get'], Object.values(agents)),
  ];
  addRole(context, account.name, namespace, rules, [account]);
  addLazyClusterRole(config, account, (model) => jobClusterRules(config, model));
}

function agentDiscoveryRules({ agents }: CheckConfig): k8s.PolicyRule[] {
  return [
    rule(['discovery.k8s.io'], ['endpointslices'], ['get', 'list']),
    rule([''], ['services'], ['get'], [agents.pod]),
  ];
}

function agentClusterRules(config: CheckConfig, model: ClusterModel): k8s.PolicyRule[] {
  const { keyFamilies, tunnels } = settingsOf(config, model);
  const readsNodes = keyFamilies.length > 0 || tunnels.some(({ overlayDevice }) => overlayDevice);
  return readsNodes ? [rule([''], ['nodes'], ['get'])] : [];
}

function jobClusterRules(config: CheckConfig, model: ClusterModel): k8s.PolicyRule[] {
  const rules = [rule([''], ['nodes'], ['list'])];
  const daemonSetNames = unique(rolloutsOf(config, model).map(({ name }) => name));
  // A rule with no names would cover every DaemonSet.
  if (daemonSetNames.length > 0) rules.push(rule(['apps'], ['daemonsets'], ['get'], daemonSetNames));
  return rules;
}

/** Adds a ClusterRole whose rules depend on the other constructs, and binds it to `account`. */
function addLazyClusterRole(
  { context }: CheckConfig,
  account: k8s.Subject,
  rulesOf: (model: ClusterModel) => k8s.PolicyRule[],
): void {
  const name = `netfabric-${account.name}`;
  context.addLazyObject((model) => k8s.KubeClusterRole.manifest({ metadata: { name }, rules: rulesOf(model) }));
  context.addObject(clusterRoleBinding(name, name, [account]));
}

import { CheckConfig, labelsOf } from './config';
import { rolloutsOf, settingsOf } from './expectations';
import { k8s } from '../kube/k8s';
import { addRole, addServiceAccount, rule } from '../kube/rbac';
import { ClusterModel } from '../model/cluster-model';

/** Read-only rights: the agents find each other, and the Job also looks at what should be running. */
export function addAccounts(config: CheckConfig): void {
  const { context, name, namespace, agents } = config;
  const directory = [
    rule(['discovery.k8s.io'], ['endpointslices'], ['get', 'list']),
    rule([''], ['services'], ['get'], [agents.pod]),
  ];

  const agent = addServiceAccount(context, `${name}-agent`, namespace);
  addRole(context, agent.name, namespace, directory, [agent]);
  addLazyClusterRole(config, agent, (model) => {
    const { keyFamilies, tunnels } = settingsOf(config, model);
    return keyFamilies.length > 0 || tunnels.some(({ overlayDevice }) => overlayDevice)
      ? [rule([''], ['nodes'], ['get'])]
      : [];
  });

  const job = addServiceAccount(context, `${name}-job`, namespace);
  addRole(
    context,
    job.name,
    namespace,
    [...directory, rule([''], ['pods'], ['list']), rule(['apps'], ['daemonsets'], ['get'], Object.values(agents))],
    [job],
  );
  addLazyClusterRole(config, job, (model) => {
    const names = [...new Set(rolloutsOf(config, model).map((rollout) => rollout.name))];
    // A rule with no names would cover every DaemonSet.
    return [
      rule([''], ['nodes'], ['list']),
      ...(names.length > 0 ? [rule(['apps'], ['daemonsets'], ['get'], names)] : []),
    ];
  });
}

function addLazyClusterRole(
  { context }: CheckConfig,
  subject: k8s.Subject,
  rules: (model: ClusterModel) => k8s.PolicyRule[],
): void {
  const metadata = { name: `netfabric-${subject.name}` };
  context.addLazyObject((model) => k8s.KubeClusterRole.manifest({ metadata, rules: rules(model) }));
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', ...metadata };
  context.addObject(k8s.KubeClusterRoleBinding.manifest({ metadata, roleRef, subjects: [subject] }));
}

/** Tells the host firewall and the default-deny what to leave open. */
export function claimFlows(config: CheckConfig): void {
  const { context, namespace, port } = config;
  context.claimListener({
    protocol: 'TCP',
    port,
    purpose: 'NetworkCheck agent',
    prop: 'port',
    from: ['nodes', 'pods'],
  });

  const pods = { namespace, labels: labelsOf(config, 'pod-agent') };
  const probes = { purpose: 'NetworkCheck probes', pods, ports: [port, port] } as const;
  context.claim('podFlows', { ...probes, direction: 'egress', protocol: 'TCP', peers: ['nodes'] });
  for (const protocol of ['TCP', 'UDP'] as const) {
    // A node's packets may come from its tunnel device, whose address is in the pod range.
    context.claim('podFlows', { ...probes, direction: 'ingress', protocol, peers: ['nodes', 'pods'] });
    context.claim('podFlows', { ...probes, direction: 'egress', protocol, peers: [pods] });
    // Only the kubelet knows where the resolver is: in a pod, on the node or outside.
    context.claim('podFlows', {
      purpose: 'NetworkCheck DNS',
      pods,
      direction: 'egress',
      protocol,
      ports: [53, 53],
      peers: ['anywhere'],
    });
  }
  context.claim('podFlows', {
    purpose: 'NetworkCheck API server',
    pods,
    direction: 'egress',
    protocol: 'TCP',
    peers: ['apiServer'],
  });
}

import { InstallConfig } from './config';
import { cniTokenAccount } from './identities';
import { k8s } from '../../kube/k8s';
import { READ, rule } from '../../kube/rbac';

const CORE = [''];
// Calico stores its data in projectcalico.org if only that group is served.
const CALICO = ['crd.projectcalico.org', 'projectcalico.org'];
// The API server authorizes before it answers "not found", so Calico needs these rules even without KubeVirt.
const KUBEVIRT = ['kubevirt.io'];

const WATCH = ['list', 'watch'];
const CRUD = ['get', 'list', 'create', 'update', 'delete'];

const ALLOCATIONS = ['blockaffinities', 'ipamblocks', 'ipamhandles'];
const IPAM_SETTINGS = ['ipamconfigs', 'ipamconfigurations'];
const POLICIES = ['globalnetworkpolicies', 'networkpolicies', 'stagedglobalnetworkpolicies', 'stagednetworkpolicies'];
const CONFIGURATION = [
  'bgpconfigurations',
  'bgpfilters',
  'bgppeers',
  'caliconodestatuses',
  'clusterinformations',
  'felixconfigurations',
  'globalnetworksets',
  'hostendpoints',
  'ippools',
  'ipreservations',
  'networksets',
  'stagedkubernetesnetworkpolicies',
  'tiers',
  ...POLICIES,
];
// Those of every line. The role changes before the pods do, and a Felix that may not list its line's kinds never syncs.
const KUBERNETES_CLUSTER_POLICIES = ['adminnetworkpolicies', 'baselineadminnetworkpolicies', 'clusternetworkpolicies'];
const VIRTUAL_MACHINES = ['virtualmachineinstances', 'virtualmachines'];

export function nodeRules({ etcd, routing, identities, names }: InstallConfig): k8s.PolicyRule[] {
  const common = [
    rule(CORE, ['serviceaccounts/token'], ['create'], [cniTokenAccount(identities, names)]),
    rule(['discovery.k8s.io'], ['endpointslices'], WATCH),
  ];
  if (etcd) {
    return [
      ...common,
      rule(CORE, ['configmaps', 'namespaces', 'nodes', 'pods'], ['get']),
      rule(CORE, ['endpoints', 'services'], WATCH),
      rule(CORE, ['nodes/status'], ['patch']),
    ];
  }
  return [
    ...common,
    rule(CORE, ['endpoints', 'namespaces', 'nodes', 'pods', 'services'], READ),
    rule(CORE, ['serviceaccounts'], WATCH),
    rule(CORE, ['configmaps'], ['get']),
    rule(CORE, ['nodes/status'], ['patch', 'update']),
    rule(CORE, ['pods/status'], ['patch']),
    rule(['networking.k8s.io'], ['networkpolicies'], WATCH),
    rule(['policy.networking.k8s.io'], KUBERNETES_CLUSTER_POLICIES, WATCH),
    rule(KUBEVIRT, ['virtualmachineinstancemigrations'], READ),
    rule(CALICO, [...CONFIGURATION, 'blockaffinities', 'ipamblocks', 'globalbgpconfigs', 'globalfelixconfigs'], READ),
    rule(
      CALICO,
      ['bgpconfigurations', 'bgppeers', 'clusterinformations', 'felixconfigurations', 'ippools'],
      ['create', 'update'],
    ),
    rule(CALICO, ['tiers'], ['create']),
    rule(CALICO, ['caliconodestatuses'], ['update']),
    ...(routing ? nodeIpamRules() : []),
  ];
}

function nodeIpamRules(): k8s.PolicyRule[] {
  return [
    rule(CALICO, ALLOCATIONS, CRUD),
    rule(CALICO, IPAM_SETTINGS, ['get', 'create']),
    // For upstream's upgrade-ipam container, which old pods still run while this install replaces upstream's manifest.
    rule(['apps'], ['daemonsets'], ['get']),
  ];
}

export function cniRules({ etcd, routing }: InstallConfig): k8s.PolicyRule[] {
  const common = rule(CORE, ['namespaces', 'nodes', 'pods'], ['get']);
  if (etcd) return [common];
  const calicoRules = routing ? cniIpamRules() : [rule(CALICO, ['clusterinformations'], ['get'])];
  return [common, rule(CORE, ['pods/status'], ['patch']), ...calicoRules];
}

function cniIpamRules(): k8s.PolicyRule[] {
  return [
    rule(CALICO, [...ALLOCATIONS, ...IPAM_SETTINGS, 'clusterinformations', 'ippools', 'ipreservations'], CRUD),
    rule(KUBEVIRT, VIRTUAL_MACHINES, ['get']),
  ];
}

/** Leaves out upstream's permissions to migrate between API groups, which include deleting CRDs. */
export function kubeControllersRules({ etcd }: InstallConfig): k8s.PolicyRule[] {
  const common = [
    rule(CORE, ['namespaces', 'nodes', 'pods'], READ),
    rule(CORE, ['services', 'services/status'], [...READ, 'update']),
    rule(['apps'], ['daemonsets', 'deployments'], READ),
    rule(KUBEVIRT, VIRTUAL_MACHINES, READ),
    // The controllers watch CRDs with etcd too, although upstream's role for etcd lacks this rule.
    rule(['apiextensions.k8s.io'], ['customresourcedefinitions'], READ),
  ];
  if (etcd) {
    return [...common, rule(CORE, ['serviceaccounts'], READ), rule(['networking.k8s.io'], ['networkpolicies'], WATCH)];
  }
  return [
    ...common,
    rule(['crd.projectcalico.org'], ['*'], READ),
    rule(CALICO, [...ALLOCATIONS, ...IPAM_SETTINGS, ...POLICIES, 'hostendpoints', 'tiers'], [...CRUD, 'watch']),
    rule(CALICO, ['clusterinformations', 'kubecontrollersconfigurations'], [...READ, 'create', 'update']),
    rule(CALICO, ['kubecontrollersconfigurations/status'], ['get', 'update']),
    rule(CALICO, ['ippools'], WATCH),
    rule(CALICO, ['ipreservations'], ['list']),
  ];
}

export function calicoctlRules({ etcd }: InstallConfig): k8s.PolicyRule[] {
  // With etcd, calicoctl asks Kubernetes only which nodes and pods exist.
  if (etcd) return [rule(CORE, ['namespaces', 'nodes', 'pods'], ['get', 'list'])];
  return [
    rule(CORE, ['namespaces', 'nodes'], ['get', 'list', 'update']),
    rule(CORE, ['nodes/status', 'pods/status'], ['update']),
    rule(CORE, ['pods', 'serviceaccounts'], ['get', 'list']),
    rule(['networking.k8s.io'], ['networkpolicies'], ['get', 'list']),
    rule(
      ['crd.projectcalico.org'],
      [...CONFIGURATION, ...ALLOCATIONS, 'ipamconfigs', 'kubecontrollersconfigurations'],
      CRUD,
    ),
  ];
}

export function istioCniRules(): k8s.PolicyRule[] {
  return [rule(CORE, ['namespaces', 'nodes', 'pods'], ['get'])];
}

/** Calico's API server lists a policy only to those who may get its tier, and the garbage collector lists them all. */
export function tierGetterRules(): k8s.PolicyRule[] {
  return [rule(['projectcalico.org'], ['tiers'], ['get'])];
}

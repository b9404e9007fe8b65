import { ParsedFlannelProps, parsePolicyOptions } from './flannel-props';
import { k8s } from '../kube/k8s';
import { apiServerEnv, containerResources, envVars, fieldEnv, hostPathVolume } from '../kube/pod';
import { rule } from '../kube/rbac';
import { ClusterFacts } from '../model/facts';
import { ConstructContext } from '../network/construct-context';
import { claimMetricsPort, metricsPorts } from '../network/metrics';

/** What kube-network-policies adds to Flannel's pod and ClusterRole. The lists are empty if it is turned off. */
export interface PolicyController {
  readonly containers: k8s.Container[];
  readonly volumes: k8s.Volume[];
  readonly rules: k8s.PolicyRule[];
  readonly metricsPort?: number;
}

type PolicyOptions = ReturnType<typeof parsePolicyOptions>;

/**
 * Through the runtime's NRI socket the controller learns a pod's address before the pod's containers start. containerd
 * before 2.1 tells it only the pod's network namespace. Both have the same path on the host.
 */
const RUNTIME_MOUNTS: readonly k8s.VolumeMount[] = [
  { name: 'nri', mountPath: '/var/run/nri' },
  { name: 'netns', mountPath: '/var/run/netns', mountPropagation: 'HostToContainer' },
];

export function policyController(context: ConstructContext, props: ParsedFlannelProps): PolicyController {
  const optionsPath = context.propPath.at('networkPolicyOptions');
  if (!props.networkPolicy) {
    if (props.networkPolicyOptions) {
      optionsPath.error('would do nothing, and no policy would be enforced; set networkPolicy: true');
    }
    return { containers: [], volumes: [], rules: [] };
  }
  const options = props.networkPolicyOptions ?? parsePolicyOptions({}, optionsPath);
  claimMetricsPort(context, {
    port: options.metricsPort,
    purpose: 'network policy metrics',
    prop: 'networkPolicyOptions.metricsPort',
  });
  return {
    metricsPort: options.metricsPort,
    containers: [controllerContainer(props.network._facts, options, props.verbosity)],
    volumes: [
      hostPathVolume('lib-modules', '/lib/modules'),
      ...RUNTIME_MOUNTS.map(({ name, mountPath }) => hostPathVolume(name, mountPath, 'DirectoryOrCreate')),
    ],
    rules: [
      rule([''], ['pods', 'namespaces'], ['list', 'watch']),
      rule(['networking.k8s.io'], ['networkpolicies'], ['list', 'watch']),
    ],
  };
}

function controllerContainer(facts: ClusterFacts, options: PolicyOptions, verbosity: number): k8s.Container {
  return {
    name: 'kube-network-policies',
    image: facts.images.reference('kubeNetworkPolicies'),
    command: ['/bin/netpol'],
    args: [
      '--hostname-override=$(MY_NODE_NAME)',
      // Upstream's level 2 logs several lines for each connection.
      `--v=${verbosity}`,
      `--fail-open=${options.failOpen}`,
      `--metrics-bind-address=:${options.metricsPort}`,
    ],
    ports: metricsPorts(options.metricsPort),
    env: [fieldEnv('MY_NODE_NAME', 'spec.nodeName'), ...envVars(apiServerEnv(facts))],
    resources: containerResources({ cpu: '100m', memory: '50Mi' }, options),
    securityContext: { privileged: true, capabilities: { add: ['NET_ADMIN'] } },
    volumeMounts: [{ name: 'lib-modules', mountPath: '/lib/modules', readOnly: true }, ...RUNTIME_MOUNTS],
  };
}

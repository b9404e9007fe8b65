import { CheckConfig, labelsOf } from './config';
import { settingsOf } from './expectations';
import { programPod } from './pods';
import { Network } from './program/protocol';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { apiServerEnv, envVars, fieldEnv } from '../kube/pod';
import { daemonSetRollout } from '../kube/rollout';
import { ClusterModel } from '../model/cluster-model';

// V8 would size its heap by the node's memory, and let garbage fill it.
const NODE_FLAGS = ['--max-old-space-size=40', '--max-semi-space-size=1'];

// The CPU request is also the agent's share of a busy node, and the probes of a starved agent time out.
const REQUESTS = { cpu: '50m', memory: '48Mi' };

export function agentDaemonSet(config: CheckConfig, model: ClusterModel, network: Network): Manifest {
  const labels = labelsOf(config, `${network}-agent`);
  const draft = { labels, spec: agentPod(config, model, network), requests: REQUESTS };
  return k8s.KubeDaemonSet.manifest({
    metadata: { name: config.agents[network], namespace: config.namespace, labels },
    spec: {
      selector: { matchLabels: labels },
      // All agents restart at once: nothing depends on them, and the Job waits for the last one.
      ...daemonSetRollout(config.rollout, '100%'),
      template: config.context.podTemplate(draft, config),
    },
  });
}

function agentPod(config: CheckConfig, model: ClusterModel, network: Network): k8s.PodSpec {
  const container = agentContainer(config, model, network);
  return {
    ...programPod(config, { name: 'agent', image: 'checkAgent', nodeFlags: NODE_FLAGS, container }),
    ...(network === 'host' && { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' }),
    tolerations: [{ operator: 'Exists' }],
  };
}

function agentContainer(config: CheckConfig, model: ClusterModel, network: Network): Partial<k8s.Container> {
  // An agent on the pod network goes through the `kubernetes` Service, because that Service is what it checks.
  const apiServer = network === 'host' ? apiServerEnv(config.network._facts) : {};
  const settings = JSON.stringify(settingsOf(config, model));
  const httpGet = { path: '/healthz', port: k8s.IntOrString.fromString('http') };
  return {
    env: [
      fieldEnv('NODE_NAME', 'spec.nodeName'),
      fieldEnv('POD_IPS', 'status.podIPs'),
      ...envVars({ NETWORK: network, SETTINGS: settings, ...apiServer }),
    ],
    ports: [{ name: 'http', containerPort: config.port }],
    readinessProbe: { httpGet, periodSeconds: 5, timeoutSeconds: 5 },
    livenessProbe: { httpGet, periodSeconds: 20, timeoutSeconds: 5 },
  };
}

/** The Service whose EndpointSlices list the agents. The pod network's is also the target of the Service probe. */
export function agentService(config: CheckConfig, network: Network): Manifest {
  const labels = labelsOf(config, `${network}-agent`);
  return k8s.KubeService.manifest({
    metadata: { name: config.agents[network], namespace: config.namespace, labels },
    spec: {
      selector: labels,
      clusterIp: network === 'host' ? 'None' : undefined,
      ipFamilyPolicy: 'PreferDualStack',
      ports: [{ name: 'http', port: config.port }],
    },
  });
}

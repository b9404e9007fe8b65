import { CheckConfig, labelsOf } from './config';
import { settingsOf } from './expectations';
import { programPod } from './pods';
import { Network } from './program/protocol';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { apiServerEnv, envVars, fieldEnv } from '../kube/pod';
import { ClusterModel } from '../model/cluster-model';

// V8 would size its heap by the node's memory, and let garbage fill it.
const NODE_FLAGS = ['--max-old-space-size=40', '--max-semi-space-size=1'];

// The request is also its share of a busy node, and a starved agent's probes time out.
const REQUESTS = { cpu: '50m', memory: '48Mi' };

export function agentDaemonSet(config: CheckConfig, model: ClusterModel, network: Network): Manifest {
  const labels = labelsOf(config, `${network}-agent`);
  const onHost = network === 'host';
  const httpGet = { path: '/healthz', port: k8s.IntOrString.fromString('http') };
  const env = [
    fieldEnv('NODE_NAME', 'spec.nodeName'),
    fieldEnv('POD_IPS', 'status.podIPs'),
    // A pod agent goes through the `kubernetes` Service, as that is what it checks.
    ...envVars({
      NETWORK: network,
      SETTINGS: JSON.stringify(settingsOf(config, model)),
      ...(onHost && apiServerEnv(config.network._facts)),
    }),
  ];
  const container = {
    env,
    ports: [{ name: 'http', containerPort: config.port }],
    readinessProbe: { httpGet, periodSeconds: 5, timeoutSeconds: 5 },
    livenessProbe: { httpGet, periodSeconds: 20, timeoutSeconds: 5 },
  };
  const spec = {
    ...programPod(config, { name: 'agent', image: 'checkAgent', nodeFlags: NODE_FLAGS, container }),
    ...(onHost && { hostNetwork: true, dnsPolicy: 'ClusterFirstWithHostNet' }),
    tolerations: [{ operator: 'Exists' }],
  };
  return k8s.KubeDaemonSet.manifest({
    metadata: { name: config.agents[network], namespace: config.namespace, labels },
    spec: {
      selector: { matchLabels: labels },
      // Nothing depends on the agents, and the Job waits for the last of them.
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxUnavailable: k8s.IntOrString.fromString('100%') } },
      template: config.context.podTemplate({ labels, spec, requests: REQUESTS }, config),
    },
  });
}

/** Its EndpointSlices are the list of agents. The pod agents' is also the Service that is probed. */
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

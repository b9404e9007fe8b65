import { serviceBase } from '../forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { PodFlowClaim } from '../../model/claims';
import { ConstructContext } from '../../network/construct-context';
import { NODE_PORTS } from '../../values/port';
import { SERVER_PORT } from '../values';

/** Adds the Service that clients connect to, and claims the ingress traffic that the Service allows. */
export function addGatewayService(context: ConstructContext, config: GatewayConfig): void {
  context.addObject(service(config));
  claimIngress(context, config);
  warnOfExposure(context, config);
}

function service(config: GatewayConfig): Manifest {
  const { name, namespace, pods, exposure } = config;
  const servicePort: k8s.ServicePort = {
    name: 'openvpn',
    protocol: config.remote.protocol,
    port: exposure.port,
    nodePort: exposure.nodePort,
    targetPort: k8s.IntOrString.fromNumber(SERVER_PORT),
  };
  return k8s.KubeService.manifest({
    metadata: { name, namespace, labels: pods.labels, annotations: exposure.annotations },
    spec: {
      ...serviceBase(config),
      type: exposure.type,
      ports: [servicePort],
      // Only the pod that did the handshake knows a session's keys.
      sessionAffinity: config.replicas > 1 ? 'ClientIP' : undefined,
      externalTrafficPolicy: exposure.externalTrafficPolicy,
      allocateLoadBalancerNodePorts: exposure.allocateLoadBalancerNodePorts,
      loadBalancerSourceRanges: exposure.loadBalancerSourceRanges?.map(String),
      loadBalancerClass: exposure.loadBalancerClass,
      loadBalancerIp: exposure.loadBalancerIp?.toString(),
    },
  });
}

function claimIngress(context: ConstructContext, { name, pods, exposure, remote }: GatewayConfig): void {
  const { protocol, host } = remote;
  const purpose = `OpenVPN gateway ${name}`;
  const hasExternalHost = exposure.host !== undefined;
  // On its way through a node or a proxy a packet may get any source address.
  const peers: PodFlowClaim['peers'] = hasExternalHost ? ['anywhere'] : ['pods', 'nodes'];
  context.claim('podFlows', {
    purpose,
    pods,
    direction: 'ingress',
    peers,
    protocol,
    ports: [SERVER_PORT, SERVER_PORT],
  });
  if (exposure.type !== 'NodePort' && hasExternalHost) {
    context.claim('exposures', {
      purpose,
      protocol,
      port: exposure.port,
      serviceType: exposure.type,
      hasUnknownNodePort: hasUnknownNodePort(exposure),
      host,
      from: exposure.loadBalancerSourceRanges ?? ['anywhere'],
    });
  }
  if (exposure.nodePort !== undefined) {
    context.claimListener({
      purpose,
      protocol,
      port: exposure.nodePort,
      prop: 'exposure.nodePort',
      from: ['anywhere'],
      family: 4,
      nodePort: true,
    });
  }
}

function hasUnknownNodePort({ type, nodePort, allocateLoadBalancerNodePorts }: GatewayConfig['exposure']): boolean {
  return type === 'LoadBalancer' && nodePort === undefined && allocateLoadBalancerNodePorts !== false;
}

function warnOfExposure(context: ConstructContext, { exposure, tlsCrypt }: GatewayConfig): void {
  const { type, nodePort } = exposure;
  if (nodePort !== undefined && (nodePort < NODE_PORTS[0] || nodePort > NODE_PORTS[1])) {
    context.warn(
      'openvpn-node-port-range',
      `exposure.nodePort ${nodePort} lies outside ${NODE_PORTS.join('-')}; ` +
        "pick one inside, unless the API server's --service-node-port-range holds it",
    );
  }
  if (exposure.loadBalancerSourceRanges && exposure.allocateLoadBalancerNodePorts !== false) {
    context.warn(
      'openvpn-open-node-port',
      "exposure.loadBalancerSourceRanges does not cover the Service's node port, which any address that reaches a " +
        'node can use; set allocateLoadBalancerNodePorts to false if the load balancer needs none, or close the ' +
        'port outside the cluster',
    );
  }
  if (type !== 'ClusterIP' && !tlsCrypt) {
    context.warn(
      'openvpn-no-tls-crypt',
      `anyone who reaches the ${type} Service can start a TLS handshake; set tlsCrypt`,
    );
  }
}

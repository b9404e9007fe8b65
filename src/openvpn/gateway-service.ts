import { serviceBase } from './forwarded-ports';
import { GatewayConfig } from './gateway-config';
import { SERVER_PORT } from './values';
import { k8s } from '../kube/k8s';
import { ConstructContext } from '../network/construct-context';

/** Adds the Service that clients dial, and claims the ways in that it opens. */
export function addGatewayService(context: ConstructContext, config: GatewayConfig): void {
  const {
    name,
    namespace,
    pods,
    exposure,
    remote: { protocol, host },
  } = config;
  const { type, port, nodePort, loadBalancerSourceRanges: sourceRanges } = exposure;
  context.addObject(
    k8s.KubeService.manifest({
      metadata: { name, namespace, labels: pods.labels, annotations: exposure.annotations },
      spec: {
        ...serviceBase(config),
        type,
        ports: [{ name: 'openvpn', protocol, port, nodePort, targetPort: k8s.IntOrString.fromNumber(SERVER_PORT) }],
        // Only the pod that did the handshake knows a session's keys.
        sessionAffinity: config.replicas > 1 ? 'ClientIP' : undefined,
        externalTrafficPolicy: exposure.externalTrafficPolicy,
        allocateLoadBalancerNodePorts: exposure.allocateLoadBalancerNodePorts,
        loadBalancerSourceRanges: sourceRanges?.map(String),
        loadBalancerClass: exposure.loadBalancerClass,
        loadBalancerIp: exposure.loadBalancerIp?.toString(),
      },
    }),
  );

  const purpose = `OpenVPN gateway ${name}`;
  // On its way through a node or a proxy a packet may get any source address.
  const peers = exposure.host === undefined ? (['pods', 'nodes'] as const) : (['anywhere'] as const);
  context.claim('podFlows', {
    purpose,
    pods,
    direction: 'ingress',
    peers,
    protocol,
    ports: [SERVER_PORT, SERVER_PORT],
  });
  if (type !== 'NodePort' && exposure.host !== undefined) {
    context.claim('exposures', {
      purpose,
      protocol,
      port,
      serviceType: type,
      host,
      from: sourceRanges ?? ['anywhere'],
    });
  }
  if (nodePort !== undefined) {
    context.claimListener({
      purpose,
      protocol,
      port: nodePort,
      prop: 'exposure.nodePort',
      from: ['anywhere'],
      family: 4,
      nodePort: true,
    });
    if (nodePort < 30000 || nodePort > 32767) {
      context.warn(
        'openvpn-node-port-range',
        `exposure.nodePort ${nodePort} lies outside 30000-32767; pick one inside, unless the API server's --service-node-port-range holds it`,
      );
    }
  }
  if (type !== 'ClusterIP' && !config.tlsCrypt) {
    context.warn(
      'openvpn-no-tls-crypt',
      `anyone who reaches the ${type} Service can start a TLS handshake; set tlsCrypt`,
    );
  }
}

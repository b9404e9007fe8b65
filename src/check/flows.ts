import { CheckConfig, labelsOf } from './config';
import { PodFlowClaim } from '../model/claims';
import { claimMetricsTarget } from '../network/metrics';

/** Tells the host firewall and the default-deny what to leave open. */
export function claimFlows(config: CheckConfig): void {
  const { context, port } = config;
  context.claimListener({
    protocol: 'TCP',
    port,
    purpose: 'NetworkCheck agent',
    prop: 'port',
    from: ['nodes', 'pods'],
  });
  for (const flow of podAgentFlows(config)) context.claim('podFlows', flow);
  for (const network of ['pod', 'host'] as const) {
    const pods = { namespace: config.namespace, labels: labelsOf(config, `${network}-agent`) };
    claimMetricsTarget(context, { kind: 'check', pods, port, portName: 'http', hostNetwork: network === 'host' });
  }
}

function podAgentFlows(config: CheckConfig): PodFlowClaim[] {
  const { namespace, port } = config;
  const pods = { namespace, labels: labelsOf(config, 'pod-agent') };
  const probes = { purpose: 'NetworkCheck probes', pods, ports: [port, port] } as const;
  const dns = { purpose: 'NetworkCheck DNS', pods, ports: [53, 53] } as const;

  const flows: PodFlowClaim[] = [{ ...probes, direction: 'egress', protocol: 'TCP', peers: ['nodes'] }];
  for (const protocol of ['TCP', 'UDP'] as const) {
    // A node's packets may come from its tunnel device, whose address is in the pod CIDR.
    flows.push({ ...probes, direction: 'ingress', protocol, peers: ['nodes', 'pods'] });
    flows.push({ ...probes, direction: 'egress', protocol, peers: [pods] });
    // Only the kubelet knows where the resolver is: in a pod, on the node or outside the cluster.
    flows.push({ ...dns, direction: 'egress', protocol, peers: ['anywhere'] });
  }
  flows.push({ purpose: 'NetworkCheck API server', pods, direction: 'egress', protocol: 'TCP', peers: ['apiServer'] });
  return flows;
}

import { HostLockdownOptions } from './host-firewall-props';
import { HostFlowClaim } from '../../model/claims';
import { ClusterModel } from '../../model/cluster-model';
import { ClusterFacts } from '../../model/facts';
import { FlowPeer } from '../../model/flow-peers';
import { Cidr, cidrOrAddress, IpAddress } from '../../values/address';
import { unique } from '../../values/lists';
import { absentMeans, bool, distinct, nonEmptyListOf, optional, Parser, struct, withDefault } from '../../values/parse';
import { NODE_PORTS, Port, port, portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';

const API_SERVER_FIX = 'give the ranges from which kubectl and any load balancer connect, or "0.0.0.0/0" for anyone';
const SSH_FIX = 'give the ranges from which you log in, or set denySsh to true';
const CONTROL_PLANE_FIX = 'give the addresses of the API servers and etcd members';

function optionalCidrs(fix: string): Parser<Cidr[] | undefined> {
  return optional(distinct(nonEmptyListOf(cidrOrAddress, fix)));
}

export const lockdownOptions = struct<HostLockdownOptions>()({
  apiServerCidrs: optionalCidrs(API_SERVER_FIX),
  sshCidrs: optionalCidrs(SSH_FIX),
  denySsh: withDefault(bool, false),
  sshPort: withDefault(portNumber, 22),
  controlPlaneCidrs: optionalCidrs(CONTROL_PLANE_FIX),
  apiServerPort: optional(portNumber),
  nodePorts: absentMeans(
    `that only ${NODE_PORTS.join('-')} are closed`,
    withDefault(distinct(nonEmptyListOf(port)), [Port.tcpRange(...NODE_PORTS), Port.udpRange(...NODE_PORTS)]),
  ),
});

export type Lockdown = ReturnType<typeof lockdownOptions>;

/**
 * The traffic that the cluster and its administrators need from nodes that deny everything else.
 * Refuses options that would cut off any of it.
 */
export function lockdownFlows(lockdown: Lockdown, facts: ClusterFacts, propPath: PropPath): HostFlowClaim[] {
  const { apiServerCidrs, sshCidrs, controlPlaneCidrs } = lockdown;
  const { apiServer } = facts;
  if (!apiServer) {
    const problem = "could cut off the API server, whose address and port are unknown; set the network's apiServer";
    return propPath.error(problem);
  }
  if (!apiServerCidrs) {
    const problem = `is required, or only nodes and pods could reach the API server; ${API_SERVER_FIX}`;
    return propPath.at('apiServerCidrs').error(problem);
  }
  if (!controlPlaneCidrs) checkApiServerIsOnNodes(apiServer.host, facts.nodeCidrs!, propPath);
  checkSsh(lockdown, propPath);

  const nodesAndControlPlane: FlowPeer[] = ['nodes', ...(controlPlaneCidrs ?? [])];
  const loadBalancer = apiServer.host instanceof IpAddress ? [apiServer.host.toCidr()] : [];
  const apiServerPorts = unique([lockdown.apiServerPort ?? 6443, apiServer.port]);
  return [
    ...tcpFlows('API server', apiServerPorts, [...nodesAndControlPlane, 'pods', ...loadBalancer, ...apiServerCidrs]),
    ...tcpFlows('etcd', [2379, 2380], nodesAndControlPlane),
    // metrics-server and Prometheus scrape the kubelet from pods.
    ...tcpFlows('kubelet', [10250], [...nodesAndControlPlane, 'pods']),
    ...(sshCidrs ? tcpFlows('SSH', [lockdown.sshPort], sshCidrs) : []),
  ];
}

/** Only a warning, because some load balancers deliver to the Service's address or its pods, and use no node port. */
export function closedNodePortWarning({ exposures }: ClusterModel): string | undefined {
  const owners = exposures.filter(({ hasUnknownNodePort }) => hasUnknownNodePort).map(({ owner }) => owner);
  if (owners.length === 0) return undefined;
  return (
    `lockdown closes the node port that Kubernetes will choose for the load balancer of ${owners.join(' and ')}; ` +
    'set nodePort there, or allocateLoadBalancerNodePorts to false if the load balancer needs none'
  );
}

function checkApiServerIsOnNodes(host: IpAddress | string, nodeCidrs: readonly Cidr[], propPath: PropPath): void {
  if (host instanceof IpAddress && nodeCidrs.some((cidr) => cidr.contains(host))) return;
  const problem =
    `is required, as apiServer ${host} is no address in nodeCidrs, ` +
    `and the control plane could be cut off from kubelets and etcd; ${CONTROL_PLANE_FIX}`;
  propPath.at('controlPlaneCidrs').error(problem);
}

function checkSsh({ sshCidrs, denySsh }: Lockdown, propPath: PropPath): void {
  if (!sshCidrs && !denySsh) propPath.at('sshCidrs').error(`is required, or SSH would be cut off; ${SSH_FIX}`);
  if (sshCidrs && denySsh) propPath.at('denySsh').invalid(true, 'cannot go with sshCidrs; keep one of them');
}

function tcpFlows(purpose: string, ports: readonly number[], from: readonly FlowPeer[]): HostFlowClaim[] {
  return ports.map((number) => ({ protocol: 'TCP', port: number, purpose, from }));
}

import { HostLockdownOptions } from './host-firewall-props';
import { HostFlowClaim } from '../../model/claims';
import { ClusterFacts } from '../../model/facts';
import { FlowPeer } from '../../model/flow-peers';
import { Cidr, cidrOrAddress, IpAddress } from '../../values/address';
import { bool, distinct, nonEmptyListOf, optional, Parser, struct, withDefault } from '../../values/parse';
import { Port, port, portNumber } from '../../values/port';
import { PropPath } from '../../values/prop-path';

function ranges(fix: string): Parser<Cidr[] | undefined> {
  return optional(distinct(nonEmptyListOf(cidrOrAddress, fix)));
}

const API_CLIENTS = 'give the ranges from which kubectl and any load balancer connect, or "0.0.0.0/0" for anyone';
const SSH_CLIENTS = 'give the ranges from which you log in, or set denySsh to true';

export const lockdownOptions = struct<HostLockdownOptions>()({
  apiServerCidrs: ranges(API_CLIENTS),
  sshCidrs: ranges(SSH_CLIENTS),
  denySsh: withDefault(bool, false),
  sshPort: withDefault(portNumber, 22),
  controlPlaneCidrs: ranges('give the addresses of the API servers and etcd members'),
  apiServerPort: optional(portNumber),
  nodePorts: withDefault(distinct(nonEmptyListOf(port)), [Port.tcpRange(30000, 32767), Port.udpRange(30000, 32767)]),
});

export type Lockdown = ReturnType<typeof lockdownOptions>;

/** What the cluster and its administrators need of nodes that deny everything else. Refuses options that would cut any of it off. */
export function failsafeFlows(
  lockdown: Lockdown,
  { apiServer, nodeCidrs }: ClusterFacts,
  propPath: PropPath,
): HostFlowClaim[] {
  const { apiServerCidrs, sshCidrs, denySsh, controlPlaneCidrs } = lockdown;
  if (!apiServer) {
    return propPath.error(
      "could cut off the API server, whose address and port are unknown; set the network's apiServer",
    );
  }
  if (!apiServerCidrs) {
    return propPath
      .at('apiServerCidrs')
      .error(`is required, or only nodes and pods could reach the API server; ${API_CLIENTS}`);
  }
  const { host } = apiServer;
  if (!controlPlaneCidrs && !(host instanceof IpAddress && nodeCidrs!.some((range) => range.contains(host)))) {
    propPath
      .at('controlPlaneCidrs')
      .error(
        `is required, as apiServer ${host} is no address in nodeCidrs, and the control plane could be cut off from kubelets and etcd; ` +
          'give the addresses of the API servers and etcd members',
      );
  }
  if (!sshCidrs && !denySsh) propPath.at('sshCidrs').error(`is required, or SSH would be cut off; ${SSH_CLIENTS}`);
  if (sshCidrs && denySsh) propPath.at('denySsh').invalid(true, 'cannot go with sshCidrs; keep one of them');

  const cluster: FlowPeer[] = ['nodes', ...(controlPlaneCidrs ?? [])];
  const tcp = (purpose: string, ports: number[], from: FlowPeer[]): HostFlowClaim[] =>
    [...new Set(ports)].map((number) => ({ protocol: 'TCP', port: number, purpose, from }));
  const balancer = host instanceof IpAddress ? [host.toCidr()] : [];
  return [
    ...tcp(
      'API server',
      [lockdown.apiServerPort ?? 6443, apiServer.port],
      [...cluster, 'pods', ...balancer, ...apiServerCidrs],
    ),
    ...tcp('etcd', [2379, 2380], cluster),
    // metrics-server and Prometheus read it from pods.
    ...tcp('kubelet', [10250], [...cluster, 'pods']),
    ...(sshCidrs ? tcp('SSH', [lockdown.sshPort], sshCidrs) : []),
  ];
}

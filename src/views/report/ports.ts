import { code, list, prose, table } from './markdown';
import { cidrsWithRole, Subject } from './subject';
import { describePort } from './wording';
import { HostFlowClaim } from '../../model/claims';
import { FlowPeer } from '../../model/flow-peers';
import { Cidr, compareCidrs } from '../../values/address';
import { grouped, sortedBy } from '../../values/lists';

const HEADINGS = ['Port', 'From', 'To', 'For'];

export function ports(subject: Subject): string[] {
  return [
    "These are beside Kubernetes' own, such as those of the API server, the kubelet and etcd.",
    '### Between hosts',
    table(HEADINGS, betweenHostsRows(subject)),
    ...localPortsNote(subject),
    '### From outside',
    table(HEADINGS, [...fromOutsideRows(subject), ...exposureRows(subject)]),
  ];
}

function betweenHostsRows(subject: Subject): string[][] {
  return hostFlowRows(subject, ({ from, nodePort }) => {
    // Traffic that may come from anywhere, such as that of a mesh with nodes behind NAT, also comes from the nodes.
    if (from.includes('anywhere') && !nodePort) return ['nodes'];
    return from.filter((peer) => isInsideCluster(subject, peer));
  });
}

function fromOutsideRows(subject: Subject): string[][] {
  return hostFlowRows(subject, ({ from }) => from.filter((peer) => !isInsideCluster(subject, peer)));
}

function isInsideCluster(subject: Subject, peer: FlowPeer): boolean {
  if (!(peer instanceof Cidr)) return peer !== 'anywhere';
  const { podCidrs, nodeCidrs = [] } = subject.facts;
  const podAndMeshCidrs = [...podCidrs, ...cidrsWithRole(subject, 'mesh')];
  if (podAndMeshCidrs.some((cidr) => cidr.contains(peer))) return true;
  // Only a whole node CIDR counts: a single address inside one, such as a router's, is not a node.
  return nodeCidrs.some((cidr) => compareCidrs(cidr, peer) === 0);
}

/** One row for each port, purpose and interface. `peersToShow` picks the sources, and a flow with none is left out. */
function hostFlowRows(subject: Subject, peersToShow: (flow: HostFlowClaim) => FlowPeer[]): string[][] {
  const flows = sortedByPort(subject.model.hostFlows).filter((flow) => peersToShow(flow).length > 0);
  const flowsByRow = grouped(flows, (flow) => `${describePort(flow)} ${flow.purpose} ${flow.interfaceName}`);
  return flowsByRow.map((rowFlows) => {
    const first = rowFlows[0];
    return [
      describePort(first) + familySuffix(subject, rowFlows),
      describePeers(rowFlows.flatMap(peersToShow)),
      first.interfaceName ? `every node, only on ${code(first.interfaceName)}` : 'every node',
      prose(first.purpose),
    ];
  });
}

/** Such as `, IPv6`, if the cluster is dual-stack and all of the flows use that one family. */
function familySuffix({ facts }: Subject, flows: readonly HostFlowClaim[]): string {
  const { family } = flows[0];
  const isDualStack = facts.families.length > 1;
  const useOneFamily = typeof family === 'number' && flows.every((flow) => flow.family === family);
  return isDualStack && useOneFamily ? `, IPv${family}` : '';
}

function exposureRows({ model }: Subject): string[][] {
  return sortedByPort(model.exposures).map((exposure) => [
    describePort(exposure),
    describePeers(exposure.from),
    code(`${exposure.serviceType} ${exposure.host}`),
    prose(exposure.purpose),
  ]);
}

/** A paragraph about the ports that a construct binds on the nodes and that no flow reaches, if there are any. */
function localPortsNote({ model, path }: Subject): string[] {
  const reachedPorts = new Set(model.hostFlows.map(describePort));
  const constructPorts = sortedByPort(model.hostPorts).filter(({ owner }) => owner !== path);
  const localPorts = constructPorts.filter((claim) => !reachedPorts.has(describePort(claim)));
  if (localPorts.length === 0) return [];
  const descriptions = localPorts.map((claim) => `${describePort(claim)} (${prose(claim.purpose)})`);
  return [`Taken on the nodes, with nothing to open: ${list(descriptions)}.`];
}

function describePeers(peers: readonly FlowPeer[]): string {
  const names = peers.map((peer) => (peer instanceof Cidr ? code(peer) : peer));
  return list(names.sort());
}

function sortedByPort<T extends Pick<HostFlowClaim, 'protocol' | 'port' | 'purpose'>>(flows: readonly T[]): T[] {
  return sortedBy(flows, ({ protocol, port, purpose }) => `${protocol} ${String(port).padStart(5)} ${purpose}`);
}

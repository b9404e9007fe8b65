import { code, list, prose, table } from './markdown';
import { cidrsWithRole, Subject } from './subject';
import { describePort } from './wording';
import { HostFlowClaim } from '../../model/claims';
import { FlowPeer } from '../../model/flow-peers';
import { Cidr, compareCidrs } from '../../values/address';
import { grouped, sortedBy } from '../../values/lists';

function peersOf(peers: readonly FlowPeer[]): string {
  return list(peers.map((peer) => (peer instanceof Cidr ? code(peer) : peer)).sort());
}

function byPort<T extends Pick<HostFlowClaim, 'protocol' | 'port' | 'purpose'>>(flows: readonly T[]): T[] {
  return sortedBy(flows, ({ protocol, port, purpose }) => `${protocol} ${String(port).padStart(5)} ${purpose}`);
}

export function ports(subject: Subject): string[] {
  const { model, facts } = subject;
  // A single address among the nodes', such as a router's, is not a node.
  const isInside = (peer: FlowPeer): boolean =>
    peer instanceof Cidr
      ? [...facts.podCidrs, ...cidrsWithRole(subject, 'mesh')].some((range) => range.contains(peer)) ||
        (facts.nodeCidrs ?? []).some((range) => compareCidrs(range, peer) === 0)
      : peer !== 'anywhere';
  const flows = byPort(model.hostFlows);
  const rows = (peersIn: (flow: HostFlowClaim) => FlowPeer[]): string[][] =>
    grouped(
      flows.filter((flow) => peersIn(flow).length > 0),
      (flow) => `${describePort(flow)} ${flow.purpose} ${flow.interfaceName}`,
    ).map((same) => {
      const [{ interfaceName, purpose, family }] = same;
      const only =
        facts.families.length > 1 && typeof family === 'number' && same.every((flow) => flow.family === family)
          ? `, IPv${family}`
          : '';
      return [
        describePort(same[0]) + only,
        peersOf(same.flatMap(peersIn)),
        interfaceName ? `every node, only on ${code(interfaceName)}` : 'every node',
        prose(purpose),
      ];
    });

  // What may come from anywhere, such as a mesh with nodes behind NAT, also comes from the other nodes.
  const inside = rows(({ from, nodePort }) =>
    from.includes('anywhere') && !nodePort ? ['nodes'] : from.filter(isInside),
  );
  const outside = [
    ...rows(({ from }) => from.filter((peer) => !isInside(peer))),
    ...byPort(model.exposures).map((exposure) => [
      describePort(exposure),
      peersOf(exposure.from),
      code(`${exposure.serviceType} ${exposure.host}`),
      prose(exposure.purpose),
    ]),
  ];
  const reached = new Set(flows.map(describePort));
  const local = byPort(model.hostPorts).filter(
    (claim) => claim.owner !== subject.path && !reached.has(describePort(claim)),
  );
  const headings = ['Port', 'From', 'To', 'For'];
  return [
    "These are beside Kubernetes' own, such as those of the API server, the kubelet and etcd.",
    '### Between hosts',
    table(headings, inside),
    ...(local.length > 0
      ? [
          `Taken on the nodes, with nothing to open: ${list(local.map((claim) => `${describePort(claim)} (${prose(claim.purpose)})`))}.`,
        ]
      : []),
    '### From outside',
    table(headings, outside),
  ];
}

import { code, grouped, list, prose, sortedBy, table } from './markdown';
import { rangesOf, Subject } from './subject';
import { Cidr } from '../../values/address';
import { FlowPeer, HostFlowClaim } from '../claims';

export function portOf({ protocol, port }: Pick<HostFlowClaim, 'protocol' | 'port'>): string {
  return protocol === 'IPIP' ? 'IP protocol 4' : `${protocol} ${port}`;
}

function peersOf(peers: readonly FlowPeer[]): string {
  return list(peers.map((peer) => (peer instanceof Cidr ? code(peer) : peer)).sort());
}

function byPort<T extends Pick<HostFlowClaim, 'protocol' | 'port' | 'purpose'>>(flows: readonly T[]): T[] {
  return sortedBy(flows, ({ protocol, port, purpose }) => `${protocol} ${String(port).padStart(5)} ${purpose}`);
}

export function ports(subject: Subject): string[] {
  const { ledger, facts } = subject;
  // A single address among the nodes', such as a router's, is not a node.
  const isInside = (peer: FlowPeer): boolean => (peer instanceof Cidr
    ? [...facts.podCidrs, ...rangesOf(subject, 'mesh')].some((range) => range.contains(peer)) || String(facts.nodeCidrs).split(',').includes(String(peer))
    : peer !== 'anywhere');
  const flows = byPort(ledger.list('hostFlows'));
  const rows = (peersIn: (flow: HostFlowClaim) => FlowPeer[]): string[][] =>
    grouped(flows.filter((flow) => peersIn(flow).length > 0), (flow) => `${portOf(flow)} ${flow.purpose} ${flow.interfaceName}`).map((same) => {
      const [{ interfaceName, purpose, family }] = same;
      const only = facts.families.length > 1 && family && same.every((flow) => flow.family === family) ? `, IPv${family}` : '';
      return [portOf(same[0]) + only, peersOf(same.flatMap(peersIn)), interfaceName ? `every node, only on ${code(interfaceName)}` : 'every node', prose(purpose)];
    });

  // What may come from anywhere, such as a mesh with nodes behind NAT, also comes from the other nodes.
  const inside = rows(({ from, tag }) => (from.includes('anywhere') && tag !== 'nodePort' ? ['nodes'] : from.filter(isInside)));
  const outside = [
    ...rows(({ from }) => from.filter((peer) => !isInside(peer))),
    ...byPort(ledger.list('exposures')).map((exposure) => [portOf(exposure), peersOf(exposure.from), code(exposure.via), prose(exposure.purpose)]),
  ];
  const reached = new Set(flows.map(portOf));
  const local = byPort(ledger.list('hostPorts')).filter((claim) => claim.owner !== subject.path && !reached.has(portOf(claim)));
  const headings = ['Port', 'From', 'To', 'For'];
  return [
    "These are beside Kubernetes' own, such as those of the API server, the kubelet and etcd.",
    '### Between hosts',
    table(headings, inside),
    ...local.length > 0 ? [`Taken on the nodes, with nothing to open: ${list(local.map((claim) => `${portOf(claim)} (${prose(claim.purpose)})`))}.`] : [],
    '### From outside',
    table(headings, outside),
  ];
}

export function vpnAccess({ ledger }: Subject): string[] {
  const grants = ledger.list('grants');
  const granted = new Set(grants.map(({ owner, who }) => `${owner} ${who}`));
  const idle = ledger.list('neighbours').filter(({ kind, owner, name }) => (kind === 'vpnClient' || kind === 'vpnSite') && !granted.has(`${owner} ${name}`));
  const rows = [
    ...grants.map(({ owner, who, target, ports: allowed }) => [code(owner), code(who), code(target), allowed.length > 0 ? list(allowed) : '**all traffic**']),
    ...idle.map(({ owner, name }) => [code(owner), code(name), 'nothing', '-']),
  ];
  return [table(['Gateway', 'Who', 'May reach', 'On'], sortedBy(rows, String), 'The app lets nobody in through a VPN gateway.')];
}

import { coverageOf, encryptionOf } from './encryption';
import { Flowchart } from './flowchart';
import { counted } from './markdown';
import { Subject } from './subject';
import { describeDatapath, describeGrantee, describePort } from './wording';
import { GrantClaim, NeighbourClaim } from '../../model/claims';
import { ClusterModel, Owned, podMeshOf, podMtuOf, podNetworkOf } from '../../model/cluster-model';
import { Cidr, IpFamily } from '../../values/address';
import { grouped, sortedBy, unique } from '../../values/lists';

/** More neighbours of one kind than this share a box; the tables name them all. */
const MAX_BOXES = 3;

const NOUNS: Readonly<Record<NeighbourClaim['kind'], string>> = {
  router: 'router',
  vpnClient: 'VPN client',
  vpnSite: 'VPN site',
  vpnGateway: 'VPN gateway',
};

/** A box that VPN users may be let into. */
interface Target {
  readonly box: string;
  readonly cidrs: readonly Cidr[];
}

export function diagram({ path, facts, model }: Subject): string {
  const chart = new Flowchart(path);
  const nodeCidrs = facts.nodeCidrs ?? [];
  const services = chart.box('workload', 'Services', ...facts.serviceCidrs.map(String));
  const pods = chart.box('workload', 'Pods', ...facts.podCidrs.map(String), ...mtuLine(podMtuOf(model)));
  const nodes = chart.box('host', 'Nodes', ...nodeCidrs.map(String), ...mtuLine(facts.mtu));
  // Beside a gateway's arrows, this arrow would add a column, and the wider diagram would be shown smaller.
  if (model.grants.length === 0) chart.link(services, pods, 'reaches');
  drawPodNetwork(chart, model, facts.families, { pods, nodes });

  const neighbours = sortedBy(model.neighbours, ({ kind, name }) => `${kind} ${name}`);
  const routers = neighbours.filter(({ kind }) => kind === 'router');
  for (const router of drawNeighbours(chart, routers)) chart.link(nodes, router, 'plain', 'BGP');

  for (const remote of neighbours.filter(({ kind }) => kind === 'vpnGateway')) {
    const siteClient = chart.box('secure', 'VPN site client', remote.owner);
    const [gateway] = drawNeighbours(chart, [remote]);
    chart.link(gateway, siteClient, 'encrypted', 'OpenVPN');
    chart.link(siteClient, pods, 'plain');
  }

  const targets = [
    { box: services, cidrs: facts.serviceCidrs },
    { box: pods, cidrs: facts.podCidrs },
    { box: nodes, cidrs: nodeCidrs },
  ];
  const users = neighbours.filter(({ kind }) => kind === 'vpnClient' || kind === 'vpnSite');
  const gateways = unique([...users, ...model.exposures].map(({ owner }) => owner)).sort();
  for (const gateway of gateways) {
    const gatewayUsers = users.filter(({ owner }) => owner === gateway);
    drawGateway(chart, model, gateway, gatewayUsers, targets);
  }
  return `\`\`\`mermaid\n${chart}\n\`\`\``;
}

function mtuLine(mtu: number | undefined): string[] {
  return mtu === undefined ? [] : [`MTU ${mtu}`];
}

function drawPodNetwork(
  chart: Flowchart,
  model: ClusterModel,
  families: readonly IpFamily[],
  { pods, nodes }: Record<'pods' | 'nodes', string>,
): void {
  const podNetwork = podNetworkOf(model);
  const title = [...(podNetwork ? [podNetwork.name] : []), describeDatapath(model)];
  const coverage = (family: IpFamily): string => coverageOf(encryptionOf(model, family));
  const inClear = families.filter((family) => coverage(family) === 'none');
  if (inClear.length === families.length) {
    const isKnown = podNetwork?.datapath !== undefined || model.encryption.length > 0;
    if (isKnown) chart.link(pods, nodes, 'clear', ...title, 'not encrypted');
    else chart.link(pods, nodes, 'plain', ...title);
    return;
  }

  const mesh = podMeshOf(model);
  if (mesh) {
    const meshMtu = podNetwork?.datapath?.mtuLayers.find(({ kind }) => kind === 'mesh')?.mtu;
    const details = [mesh.interfaceName, ...mesh.cidrs.map(String), ...mtuLine(meshMtu)];
    const meshBox = chart.box('secure', 'WireGuard mesh', ...details);
    chart.link(pods, meshBox, 'plain', ...title);
    chart.link(meshBox, nodes, 'encrypted', 'encrypted');
  } else {
    chart.link(pods, nodes, 'encrypted', title[0], 'WireGuard', 'encrypted');
  }
  for (const family of inClear) chart.link(pods, nodes, 'clear', ...title, `IPv${family} is not encrypted`);
  if (families.some((family) => coverage(family) === 'some')) {
    chart.link(pods, nodes, 'clear', ...title, 'some nodes are not encrypted');
  }
}

/** Returns the ids of their boxes. */
function drawNeighbours(chart: Flowchart, neighbours: readonly NeighbourClaim[]): string[] {
  return grouped(neighbours, ({ kind }) => kind).flatMap((sameKind) => {
    const noun = NOUNS[sameKind[0].kind];
    const distinct = grouped(sameKind, ({ name }) => name).map(([first]) => first);
    if (distinct.length > MAX_BOXES) return [chart.box('outside', counted(distinct.length, noun))];
    return distinct.map((neighbour) => chart.box('outside', neighbour.name, noun, detailOf(neighbour)));
  });
}

function detailOf(neighbour: NeighbourClaim): string {
  if (neighbour.kind === 'router') return `AS ${neighbour.asNumber}`;
  return neighbour.kind === 'vpnGateway' ? describePort(neighbour) : String(neighbour.tunnelAddress);
}

function drawGateway(
  chart: Flowchart,
  model: ClusterModel,
  path: string,
  users: readonly NeighbourClaim[],
  targets: readonly Target[],
): void {
  const isOfGateway = ({ owner }: Owned<object>): boolean => owner === path;
  const services = model.exposures
    .filter(isOfGateway)
    .flatMap((exposure) => [exposure.serviceType, String(exposure.host), describePort(exposure)]);
  const nodePorts = model.hostFlows
    .filter((flow) => isOfGateway(flow) && flow.nodePort)
    .map((flow) => `node port ${describePort(flow)}`);
  const gateway = chart.box('secure', 'VPN gateway', path, ...services, ...nodePorts);
  for (const user of drawNeighbours(chart, users)) chart.link(user, gateway, 'encrypted', 'OpenVPN');

  const grants = model.grants.filter(isOfGateway);
  for (const target of targets) {
    const reachesTarget = ({ cidrs }: GrantClaim): boolean =>
      cidrs.some((granted) => target.cidrs.some((cidr) => cidr.overlaps(granted)));
    const grantees = unique(grants.filter(reachesTarget).map(({ grantee }) => describeGrantee(grantee))).sort();
    if (grantees.length === 0) continue;
    const label = grantees.length > MAX_BOXES ? counted(grantees.length, 'user') : grantees.join(', ');
    chart.link(gateway, target.box, 'reaches', label);
  }
}

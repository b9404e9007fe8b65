import { Flowchart } from './flowchart';
import { encryptionOf } from './layers';
import { counted, grouped, sortedBy, unique } from './markdown';
import { installsPodNetwork, rangesOf, Subject } from './subject';
import { Cidr, cidrOrAddress, IpAddress } from '../../values/address';
import { PropPath } from '../../values/prop-path';
import { Entry, NeighbourClaim } from '../claims';

/** More neighbours of one kind than this share a box; the tables name them all. */
const MOST_BOXES = 3;

const KINDS: Readonly<Record<NeighbourClaim['kind'], string>> = { router: 'router', vpnClient: 'VPN client', vpnSite: 'VPN site', vpnGateway: 'VPN gateway' };

/** A box that VPN users may be let into. */
interface Target {
  readonly id: string;
  readonly ranges: readonly Cidr[];
}

const mtuLine = (mtu: number | undefined): string[] => (mtu === undefined ? [] : [`MTU ${mtu}`]);

export function diagram(subject: Subject): string {
  const { facts, ledger } = subject;
  const layers = ledger.list('cni')[0]?.mtuLayers ?? [];
  const chart = new Flowchart(subject.path);
  const services = chart.box('workload', 'Services', ...facts.serviceCidrs.map(String));
  const pods = chart.box('workload', 'Pods', ...facts.podCidrs.map(String), ...mtuLine(layers.at(-1)?.mtu));
  const nodes = chart.box('host', 'Nodes', ...(facts.nodeCidrs ?? []).map(String), ...mtuLine(facts.mtu));
  // Beside a gateway's arrows, this one would cost a column, and shrink the diagram on a page.
  if (ledger.list('grants').length === 0) chart.link(services, pods, 'reaches');
  drawPodNetwork(chart, subject, pods, nodes);

  const targets = [{ id: services, ranges: facts.serviceCidrs }, { id: pods, ranges: facts.podCidrs }, { id: nodes, ranges: facts.nodeCidrs ?? [] }];
  const neighbours = sortedBy(ledger.list('neighbours'), ({ kind, name }) => `${kind} ${name}`);
  const ofKind = (...kinds: NeighbourClaim['kind'][]): Entry<'neighbours'>[] => neighbours.filter(({ kind }) => kinds.includes(kind));
  for (const { id, protocol } of drawNeighbours(chart, ofKind('router'))) chart.link(nodes, id, 'plain', protocol);
  for (const remote of ofKind('vpnGateway')) {
    const client = chart.box('secure', 'VPN site client', remote.owner);
    for (const { id, protocol } of drawNeighbours(chart, [remote])) chart.link(id, client, 'encrypted', protocol);
    chart.link(client, pods, 'plain');
  }
  const users = ofKind('vpnClient', 'vpnSite');
  for (const owner of unique([...users, ...ledger.list('exposures')].map((entry) => entry.owner)).sort()) {
    drawGateway(chart, subject, owner, users.filter((user) => user.owner === owner), targets);
  }
  return `\`\`\`mermaid\n${chart}\n\`\`\``;
}

function drawPodNetwork(chart: Flowchart, subject: Subject, pods: string, nodes: string): void {
  const { facts: { families }, ledger } = subject;
  const [cni] = ledger.list('cni');
  const title = cni ? [cni.name, cni.transport] : ['installed elsewhere'];
  const clear = families.filter((family) => !encryptionOf(subject, family));
  const claim = families.map((family) => encryptionOf(subject, family)).find(Boolean);
  if (!claim) return installsPodNetwork(subject) ? chart.link(pods, nodes, 'clear', ...title, 'not encrypted') : chart.link(pods, nodes, 'plain', ...title);

  const device = claim.kind === 'interface' ? claim.interfaceName : undefined;
  const meshLayer = cni?.mtuLayers.find(({ name }) => name === device);
  if (meshLayer) {
    const mesh = chart.box('secure', 'WireGuard mesh', meshLayer.name, ...rangesOf(subject, 'mesh').map(String), ...mtuLine(meshLayer.mtu));
    chart.link(pods, mesh, 'plain', ...title);
    chart.link(mesh, nodes, 'encrypted', 'encrypted');
  } else {
    chart.link(pods, nodes, 'encrypted', title[0], 'WireGuard', 'encrypted');
  }
  if (clear.length > 0) chart.link(pods, nodes, 'clear', ...title, `IPv${clear[0]} is not encrypted`);
}

function drawNeighbours(chart: Flowchart, neighbours: readonly NeighbourClaim[]): { id: string; protocol: string }[] {
  return grouped(neighbours, ({ kind }) => kind).flatMap((same) => {
    const noun = KINDS[same[0].kind];
    const distinct = grouped(same, ({ name }) => name).map(([first]) => first);
    if (distinct.length > MOST_BOXES) return [{ id: chart.box('outside', counted(distinct.length, noun)), protocol: same[0].link.split(', ')[0] }];
    return distinct.map(({ name, link }) => {
      const [protocol, ...details] = link.split(', ');
      return { id: chart.box('outside', name, noun, ...details), protocol };
    });
  });
}

function drawGateway(chart: Flowchart, { ledger }: Subject, owner: string, users: readonly NeighbourClaim[], targets: readonly Target[]): void {
  const exposures = ledger.list('exposures').filter((exposure) => exposure.owner === owner);
  const nodePorts = ledger.list('hostFlows').filter((flow) => flow.owner === owner && flow.tag === 'nodePort');
  const entrances = [...exposures.flatMap(({ via, protocol, port }) => [...via.split(' '), `${protocol} ${port}`]), ...nodePorts.map(({ protocol, port }) => `node port ${protocol} ${port}`)];
  const gateway = chart.box('secure', 'VPN gateway', owner, ...entrances);
  for (const { id, protocol } of drawNeighbours(chart, users)) chart.link(id, gateway, 'encrypted', protocol);

  const grants = ledger.list('grants').filter((grant) => grant.owner === owner)
    .flatMap(({ who, target }) => rangesIn(target).map((range) => ({ who, range })));
  for (const { id, ranges } of targets) {
    const who = unique(grants.filter(({ range }) => ranges.some((own) => own.overlaps(range))).map((grant) => grant.who)).sort();
    if (who.length > 0) chart.link(gateway, id, 'reaches', who.length > MOST_BOXES ? counted(who.length, 'user') : who.join(', '));
  }
}

/** The ranges that a grant's target names, alone or in brackets at its end. */
function rangesIn(target: string): Cidr[] {
  return target.replace(/^.*\(|\)$/g, '').split(', ')
    .filter((text) => IpAddress.tryParse(text.split('/')[0]))
    .map((text) => cidrOrAddress(text, new PropPath('report')));
}

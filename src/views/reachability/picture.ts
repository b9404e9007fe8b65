import { MapPeer } from '../../analysis/map/pairs';
import { RangeSet } from '../../analysis/sets/range-set';
import { describeTraffic, Traffic } from '../../analysis/sets/traffic';
import { grouped, unique } from '../../values/lists';
import { BoxStyle, Flowchart } from '../report/flowchart';
import { counted } from '../report/markdown';

export interface Arrow {
  readonly source: MapPeer;
  readonly destination: MapPeer;
  readonly traffic: Traffic;
  /** Such as `opens` or `depends`. */
  readonly remark?: string;
}

/** Beyond these a picture cannot be read, so it shows namespaces in place of workloads. */
const MAX_PEERS = 30;
const MAX_ARROWS = 80;
/** Mermaid refuses more than 500 edges or 50,000 characters. */
const MAX_GROUPED_ARROWS = 200;
const MAX_PORT_LINES = 3;

interface Box {
  readonly style: BoxStyle;
  readonly title: string;
}

const STYLES: Readonly<Record<MapPeer['type'], BoxStyle>> = {
  workload: 'workload',
  nodes: 'host',
  outside: 'outside',
  vpnClient: 'outside',
};

function ownBox({ type, name }: MapPeer): Box {
  return { style: STYLES[type], title: name };
}

function groupBox(peer: MapPeer): Box {
  const titles = { nodes: 'nodes', outside: 'outside addresses', vpnClient: 'VPN clients' };
  return {
    style: STYLES[peer.type],
    title: peer.type === 'workload' ? `namespace ${peer.namespace}` : titles[peer.type],
  };
}

/** A Mermaid flowchart. */
export function picture(arrows: readonly Arrow[]): string {
  const peerNames = new Set(arrows.flatMap(({ source, destination }) => [source.name, destination.name]));
  const isLarge = peerNames.size > MAX_PEERS || arrows.length > MAX_ARROWS;
  const boxOf = isLarge ? groupBox : ownBox;
  const bundles = grouped(arrows, ({ source, destination, remark }) =>
    JSON.stringify([boxOf(source), boxOf(destination), remark]),
  );
  const shown =
    bundles.length > MAX_GROUPED_ARROWS
      ? [...bundles].sort((a, b) => b.length - a.length).slice(0, MAX_GROUPED_ARROWS)
      : bundles;

  const chart = new Flowchart(
    shown.length < bundles.length ? `cluster: the ${shown.length} busiest of ${bundles.length} links` : 'cluster',
  );
  const ids = new Map<string, string>();
  const idOf = (peer: MapPeer): string => {
    const { style, title } = boxOf(peer);
    if (!ids.has(title)) ids.set(title, chart.box(style, title));
    return ids.get(title)!;
  };
  for (const bundle of shown) {
    const { source, destination, remark } = bundle[0];
    const labels = isLarge ? [counted(bundle.length, 'connection')] : portLines(bundle);
    chart.link(idOf(source), idOf(destination), 'reaches', ...(remark ? [remark] : []), ...labels);
  }
  return chart.toString();
}

function portLines(bundle: readonly Arrow[]): string[] {
  const ports = describeTraffic(RangeSet.union(unique(bundle.map(({ traffic }) => traffic))));
  const others = ports.length - MAX_PORT_LINES;
  return others > 0 ? [...ports.slice(0, MAX_PORT_LINES), `and ${others} more`] : ports;
}

import { MonitoringConfig } from './config';
import { Panel, Section, sections } from './panels';
import { Subject } from './subject';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';

const GRID_WIDTH = 24;
const LAYOUT = { count: { perLine: 4, height: 4 }, graph: { perLine: 2, height: 8 } };
const DATA_SOURCE = { type: 'prometheus', uid: '${datasource}' };

const DATA_SOURCE_VARIABLE = {
  type: 'datasource',
  name: 'datasource',
  label: 'Data source',
  query: 'prometheus',
};

const GREEN_ONLY_AT_ZERO = {
  mode: 'absolute',
  steps: [
    { color: 'green', value: null },
    { color: 'red', value: 1 },
  ],
};

interface GridPosition {
  readonly x: number;
  readonly y: number;
  readonly w: number;
  readonly h: number;
}

export function dashboardConfigMap({ namespace, dashboardLabels }: MonitoringConfig, subject: Subject): Manifest {
  const dashboard = {
    uid: 'netfabric',
    title: 'Cluster network',
    tags: ['netfabric'],
    schemaVersion: 39,
    time: { from: 'now-3h', to: 'now' },
    refresh: '1m',
    // All graphs share one crosshair.
    graphTooltip: 1,
    templating: { list: [DATA_SOURCE_VARIABLE] },
    panels: layOut(sections(subject)).map((panel, index) => ({ id: index + 1, ...panel })),
  };
  return k8s.KubeConfigMap.manifest({
    metadata: { name: 'netfabric-dashboard', namespace, labels: dashboardLabels },
    data: { 'netfabric.json': `${JSON.stringify(dashboard, undefined, 1)}\n` },
  });
}

/** A heading for each section, and below it lines of panels that fill the grid's width. */
function layOut(allSections: readonly Section[]): object[] {
  const placed: object[] = [];
  let y = 0;
  for (const { title, panels } of allSections) {
    placed.push({ type: 'row', title, collapsed: false, panels: [], gridPos: { x: 0, y, w: GRID_WIDTH, h: 1 } });
    y += 1;
    const { perLine, height } = LAYOUT[panels[0].style];
    for (let start = 0; start < panels.length; start += perLine) {
      const line = panels.slice(start, start + perLine);
      const width = GRID_WIDTH / line.length;
      placed.push(...line.map((panel, column) => renderPanel(panel, { x: column * width, y, w: width, h: height })));
      y += height;
    }
  }
  return placed;
}

function renderPanel({ title, style, unit, queries }: Panel, gridPos: GridPosition): object {
  const isCount = style === 'count';
  const targets = queries.map(({ expr, legend }, index) => ({
    refId: `Q${index + 1}`,
    datasource: DATA_SOURCE,
    expr,
    legendFormat: legend,
    instant: isCount,
    range: !isCount,
  }));
  const defaults = isCount ? { unit, thresholds: GREEN_ONLY_AT_ZERO } : { unit, custom: { axisSoftMin: 0 } };
  return {
    type: isCount ? 'stat' : 'timeseries',
    title,
    gridPos,
    datasource: DATA_SOURCE,
    fieldConfig: { defaults, overrides: [] },
    targets,
  };
}

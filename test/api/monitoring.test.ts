import { OPERATOR_KINDS } from './operator-kinds';
import { prepare } from './setup';
import { ApiServer, useApiServer } from '../lab';
import { everything, flannelOnMesh, monitored } from '../monitoring/support';

/** A folder with upstream's CRDs of PodMonitor and PrometheusRule, which the project holds no copy of. */
const UPSTREAM_CRDS = process.env.PROMETHEUS_OPERATOR_CRDS;

function testUnder(installCrds: (server: ApiServer) => Promise<void>): void {
  const server = useApiServer('1.34');
  const objectsOf = (install: typeof everything) =>
    monitored(install, { labels: { release: 'stack' } })
      .synth()
      .filter(({ apiVersion }) => apiVersion === 'monitoring.coreos.com/v1');

  beforeAll(() => installCrds(server));

  test.each([everything, flannelOnMesh])('the objects of %p are stored just as they are written', async (install) => {
    const objects = objectsOf(install);
    await server.apply(objects);
    const { items } = await server.get('podmonitors,prometheusrules', '--all-namespaces');
    for (const { kind, metadata, spec } of objects) {
      expect(items.find((item: any) => item.kind === kind && item.metadata.name === metadata.name).spec).toEqual(spec);
    }
    expect(objects.length).toBeGreaterThan(2);
  });

  test('the schemas are in force', async () => {
    const [monitor] = objectsOf(flannelOnMesh);
    monitor.spec.podMetricsEndpoints[0].interval = 'often';
    await expect(server.apply([monitor])).rejects.toThrow('podMetricsEndpoints[0].interval');
  });
}

describe('under the imported schemas', () => testUnder((server) => prepare(server, { standInCrds: OPERATOR_KINDS })));

(UPSTREAM_CRDS ? describe : describe.skip)("under the operator's own CRDs", () =>
  testUnder((server) => server.installCrds(UPSTREAM_CRDS!)),
);

import { readFileSync } from 'fs';
import { join } from 'path';
import { Calico, CalicoFelixSettings, ClusterNetworkProps } from '../../src';
import { HAZARDS, WARNINGS } from '../../src/model/warnings';
import { existingCalico, testCalico } from '../calico/support';
import { testCluster } from '../support/cluster';

const ID = 'calico-kubernetes-untested';

function risky(props: Partial<ClusterNetworkProps> = {}) {
  const cluster = testCluster({ kubernetesVersion: '1.25', ...props });
  const calico = new Calico(cluster.chart, 'calico', { network: cluster.network });
  return { ...cluster, calico, warn: jest.spyOn(console, 'warn').mockImplementation(() => {}) };
}

test('a warning is printed once, though cdk8s validates for each chart', () => {
  const { app, network, warn } = risky();
  app.synth();
  expect(warn.mock.calls).toEqual([
    [
      expect.stringMatching(
        /^warning: prod\/calico: Calico 3.32 is tested .* 1.25; .* \[calico-kubernetes-untested\]$/,
      ),
    ],
  ]);
  expect(network.warnings).toEqual([
    { id: ID, path: 'prod/calico', hazard: false, message: expect.stringContaining('1.34 to 1.36') },
  ]);
});

test.each(['calico', 'chart'] as const)('acknowledging it on the %s silences it, also under strict', (scope) => {
  const cluster = risky({ strict: true });
  cluster.network.acknowledge(ID, cluster[scope]);
  cluster.app.synth();
  expect([cluster.warn.mock.calls, cluster.network.warnings]).toEqual([[], []]);
});

test('acknowledging another construct or id does not', () => {
  const { network, calico, warningIds } = risky();
  network.acknowledge(ID, network);
  network.acknowledge('typha-without-tls', calico);
  expect(warningIds()).toEqual([ID]);
});

test('strict makes it an error', () => {
  expect(risky({ strict: true }).synth).toThrow(`[${ID}] (an error, as strict is set)`);
});

test('a misspelt id, or no construct, is refused', () => {
  const { network, calico } = risky();
  expect(() => network.acknowledge('calico-kubernetes-untestd', calico)).toThrow(`did you mean ${ID}?`);
  expect(() => network.acknowledge(ID, 'prod/calico' as any)).toThrow(
    'acknowledge.construct "prod/calico" has the wrong type',
  );
});

describe('a hazard', () => {
  const HAZARD = 'calico-wireguard-opt-out';
  const optOut = <T extends ReturnType<typeof existingCalico>>(cluster: T) => ({
    ...cluster,
    off: new CalicoFelixSettings(cluster.chart, 'off', {
      calico: cluster.calico,
      node: 'old-1',
      wireguardEnabled: false,
    }),
  });

  test('stops the synth without strict, and gives the path, the danger, the fix and the call that accepts it', () => {
    const { synth, network } = optOut(testCalico({ wireguardEnabled: true }));
    expect(synth).toThrow(/prod\/off: switches WireGuard off .* in clear; leave WireGuard on/);
    expect(synth).toThrow(`call network.acknowledge('${HAZARD}', construct) with the construct prod/off`);
    expect(network.warnings).toMatchObject([{ id: HAZARD, path: 'prod/off', hazard: true }]);
  });

  test('passes once it is acknowledged, and the report still shows it', () => {
    const { find, network, off } = optOut(testCalico({ wireguardEnabled: true, allowUnencryptedFallback: true }));
    network.acknowledge(HAZARD, off);
    expect(find('FelixConfiguration', 'node.old-1').spec).toEqual({ wireguardEnabled: false });
    expect(network.warnings).toEqual([]);
    expect(network.report()).toMatch(/Hazard that the app accepts.*`prod\/off`.*`calico-wireguard-opt-out`/s);
  });

  test('is not accepted by acknowledging another id, or another construct', () => {
    const { synth, network, calico, off } = optOut(testCalico({ wireguardEnabled: true }));
    network.acknowledge(ID, off);
    network.acknowledge(HAZARD, calico);
    expect(synth).toThrow(`[${HAZARD}] (a hazard`);
  });

  test('is accepted through the Calico where there is no network', () => {
    const { synth, calico, off } = optOut(existingCalico());
    expect(synth).toThrow(`call calico.acknowledge('${HAZARD}', construct)`);
    calico.acknowledge(HAZARD, off);
    expect(synth()).toHaveLength(1);
  });
});

test("docs/warnings.md lists the source's hazards and warnings, each under its own heading", () => {
  const [, hazards, warnings] = readFileSync(join(__dirname, '../../docs/warnings.md'), 'utf8').split(/^## .*/m);
  const idsIn = (section: string) => [...section.matchAll(/^\| `([\w-]+)` \|/gm)].map(([, id]) => id);
  expect(idsIn(hazards)).toEqual(Object.keys(HAZARDS).sort());
  expect(idsIn(warnings)).toEqual(Object.keys(WARNINGS).sort());
  expect(Object.keys(HAZARDS).filter((id) => id in WARNINGS)).toEqual([]);
});

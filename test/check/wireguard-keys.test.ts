import { Calico, CalicoFelixSettings, NetworkCheck } from '../../src';
import { judgeKeys } from '../../src/check/program/wireguard-keys';
import { testCluster } from '../support/cluster';

test('a node that the app takes out of WireGuard needs no key, and every other node does', () => {
  const { chart, network, find } = testCluster();
  const calico = new Calico(chart, 'calico', { network, wireguardEnabled: true, allowUnencryptedFallback: true });
  const optOut = new CalicoFelixSettings(chart, 'old', { calico, node: 'old', wireguardEnabled: false });
  network.acknowledge('calico-wireguard-opt-out', optOut);
  new NetworkCheck(chart, 'check', { network });

  const { env } = find('Job').spec.template.spec.containers[0];
  const settings = JSON.parse(env.find(({ name }: any) => name === 'SETTINGS').value);
  const results = judgeKeys([{ name: 'old' }, { name: 'new' }], 4, settings);
  expect(results.map(({ status }) => status)).toEqual(['skipped', 'failed']);
});

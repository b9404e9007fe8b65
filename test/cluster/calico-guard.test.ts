// The guard's agent of the library's own install, without calico-node. test/kernel has the guard's packets.
import { labApp } from './support/mesh';
import { Calico } from '../../src';
import { hasGuard, installGuardImage } from '../kernel/support/guard';
import { eventually, useLab } from '../lab';

const lab = useLab({ nodes: 1 });

async function apply(allowUnencryptedFallback: boolean) {
  const { chart, network } = labApp(lab);
  new Calico(chart, 'calico', { network, wireguardEnabled: true, allowUnencryptedFallback });
  const names = ['calico-config', 'calico-wireguard-guard'];
  await lab.apply(chart.toJson().filter(({ metadata }) => names.includes(metadata.name)));
}

// The lab's etcd reports no progress, so the API server's cache of ConfigMaps is behind when the agent starts.
test('a plain apply lifts the guard, and puts it back', async () => {
  await installGuardImage(lab);
  for (const allowFallback of [false, true, false]) {
    await apply(allowFallback);
    await eventually(async () => expect(await hasGuard(lab, 'node1')).toBe(!allowFallback));
  }
});

import { join } from 'path';
import { setTimeout as sleep } from 'timers/promises';
import {
  awaitTraffic,
  describeEachFlanneld,
  installFlannelImages,
  plaintextIn,
  underlayDuring,
  Workload,
} from './support/flannel';
import { LabApp, labApp, podOn } from './support/mesh';
import { Flannel, FlannelBackend, FlannelProps, WireGuardMesh } from '../../src';
import { eventually, NodeName, useLab } from '../lab';

const RANGE = '10.118.0.0/16';
const GUARDS = join(__dirname, '../../assets/wireguard/guards.sh');
const PSK = `${'a/b+'.repeat(10)}abc=`;

// One lab goes through three installs in turn, as a cluster would.
describeEachFlanneld('Flannel on an interface that the hosts manage', (flanneld) => {
  const lab = useLab({ nodes: 2 });
  let pods: Workload[];

  const flannelOn = (node: NodeName): Promise<any> => podOn(lab, node, 'kube-system', 'app=flannel');
  const log = async (): Promise<string> =>
    lab.kubectl(['logs', '-n', 'kube-system', (await flannelOn('node1')).metadata.name, '-c', 'kube-flannel']);
  const guards = (): Promise<string> =>
    lab.exec('node1', 'ip route show type unreachable | cut -d" " -f2; nft list tables | grep -o netfabric.* || :');

  async function install(props: (app: LabApp) => Partial<FlannelProps>): Promise<void> {
    const app = labApp(lab);
    const flannel = new Flannel(app.chart, 'flannel', {
      network: app.network,
      namespace: 'kube-system',
      ...props(app),
    });
    app.network.acknowledge('flannel-unguarded-tunnel', flannel);
    await app.apply();
    // All at once, which is quicker than the rolling update.
    await lab.kubectl(['delete', 'pods', '-n', 'kube-system', '-l', 'app=flannel']);
  }

  /** What wg-quick would do on the host. */
  async function createWg0(node: NodeName): Promise<void> {
    const [own, other] = node === 'node1' ? [1, 2] : [2, 1];
    lab.spawn(node, ['wireguard-go', '--foreground', 'wg0']);
    await eventually(() =>
      lab.exec(
        node,
        `wg set wg0 private-key ${lab.dir}/key${own} listen-port 51820 \
      peer "$(wg pubkey <${lab.dir}/key${other})" endpoint ${lab.ip(`node${other}`)}:51820 ` +
          `allowed-ips 10.118.0.${other}/32`,
      ),
    );
    await lab.exec(node, `ip link set wg0 mtu 1420 up; ip address add 10.118.0.${own}/16 dev wg0`);
  }

  /** The frames in clear while node1's wg0 is deleted and made again, until traffic is back. */
  async function plaintextWhileWg0IsRecreated(): Promise<number> {
    return plaintextIn(
      await underlayDuring(lab, pods[0], [pods[1].ip], async () => {
        await lab.exec('node1', 'ip link del wg0');
        await sleep(1000);
        await createWg0('node1');
        await awaitTraffic(pods);
      }),
    );
  }

  beforeAll(async () => {
    await installFlannelImages(lab, flanneld);
    await lab.exec('node1', `umask 077; wg genkey >${lab.dir}/key1; wg genkey >${lab.dir}/key2`);
  });

  test('on an existing mesh, the guards are in force while flanneld still waits for wg0', async () => {
    await install(({ chart, network }) => ({
      mesh: WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: RANGE }),
    }));
    await eventually(async () => expect(await log()).toContain('waiting for wg0'));
    expect((await guards()).split('\n')).toEqual([RANGE, '10.244.0.0/16', 'netfabric-pods']);
    expect((await lab.tryExec('node1', 'test -e /run/flannel/subnet.env')).ok).toBe(false);

    await Promise.all(lab.nodes.map(createWg0));
    pods = await Workload.onEachNode(lab);
    await awaitTraffic(pods);
    expect(await pods[0].mtu()).toBe(1370);
  });

  test('a re-created wg0 leaks nothing, and gets a fresh flanneld', async () => {
    expect(await plaintextWhileWg0IsRecreated()).toBe(0);
    expect(await log()).toContain('wg0 is gone or was re-created');
  });

  test("the liveness probe passes on flanneld's interface, and fails on another index", async () => {
    const { metadata, spec } = await flannelOn('node1');
    const inPod = (command: string[]) =>
      lab.tryKubectl(['exec', '-n', 'kube-system', metadata.name, '-c', 'kube-flannel', '--', ...command]);
    const { command } = spec.containers[0].livenessProbe.exec;
    expect((await inPod(command)).status).toBe(0);
    await inPod(['sh', '-c', 'echo 999 >/run/flanneld/ifindex']);
    expect((await inPod(command)).status).toBe(1);
  });

  test("a guard that would hide the hosts' own route is refused, and taken back", async () => {
    const env = { GUARD_RANGES: '10.118.0.0/24', GUARD_MESH_RANGES: '10.118.0.0/24', GUARD_INTERFACE: 'wg0' };
    await lab.exec('node1', `. ${GUARDS}; apply_guards`, { env: { ...env, GUARD_INTERFACE: 'not-there-yet' } });
    expect(await guards()).toContain('10.118.0.0/24');
    expect((await lab.tryExec('node1', `. ${GUARDS}; apply_guards`, { env })).stderr).toContain(
      'wg0 routes a wider range than 10.118.0.0/24',
    );
    expect(await guards()).not.toContain('10.118.0.0/24');
  });

  test("control: a bare iface: 'wg0' works and recovers too, but with the guards removed it leaks", async () => {
    await install(() => ({ iface: 'wg0', removeGuards: true }));
    await lab.readyPods('kube-system', 'app=flannel', 2);
    expect(await guards()).toBe('');
    await awaitTraffic(pods);
    expect(await plaintextWhileWg0IsRecreated()).toBeGreaterThan(0);
  });

  test('the wireguard backend gets the unreachable route, and its pre-shared key from a Secret', async () => {
    await lab.kubectl(['create', 'secret', 'generic', 'psk', '-n', 'kube-system', `--from-literal=key=${PSK}\n`]);
    await install(() => ({ backend: FlannelBackend.wireguard({ presharedKey: { name: 'psk', key: 'key' } }) }));
    const filledIn = 'cat /var/lib/kubelet/pods/*/volumes/*/flanneld-scratch/net-conf.json';
    await eventually(async () => expect(JSON.parse(await lab.exec('node1', filledIn)).Backend.PSK).toBe(PSK));
    expect(await guards()).toBe('10.244.0.0/16');
    // flanneld reads the key before it makes the device, which only a kernel with WireGuard lets it do.
    if (flanneld === 'real') {
      await eventually(async () =>
        expect(await log()).toMatch(/could not create wireguard interface|flannel is ready/),
      );
    }
  });
});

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
import {
  createTunnel,
  createTunnelKeys,
  hostTunnelFaults,
  TUNNEL_PEER,
  TUNNEL_RANGE as RANGE,
} from './support/host-tunnel';
import { freeze, LabApp, labApp, podOn, reaches } from './support/mesh';
import { Flannel, FlannelBackend, FlannelProps, WireGuardMesh } from '../../src';
import { eventually, NodeName, useLab } from '../lab';

const TUNNEL_GUARDS = [RANGE, '10.244.0.0/16', 'netfabric-tunnel'];
const GUARDS = join(__dirname, '../../assets/wireguard/guards.sh');
const SCRIPTS = join(__dirname, '../../assets/flannel');
const POLICY_GUARD = `${SCRIPTS}/policy-guard`;
const PSK = `${'a/b+'.repeat(10)}abc=`;

// One lab goes through several installs in turn, as a cluster would.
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

  /** The frames in clear while `body` runs, and then until traffic is back. */
  async function plaintextDuring(body: () => Promise<unknown>): Promise<number> {
    const untilRecovered = (): Promise<unknown> => body().then(() => awaitTraffic(pods));
    return plaintextIn(await underlayDuring(lab, pods[0], [pods[1].ip, TUNNEL_PEER], untilRecovered));
  }

  async function recreate(device: string): Promise<void> {
    await lab.exec('node1', `ip link del ${device}`);
    await sleep(1000);
    await createTunnel(lab, 'node1', device);
  }

  const onEachNode = (action: (node: NodeName) => Promise<unknown>): Promise<unknown> =>
    Promise.all(lab.nodes.map(action));
  const awaitFlannel = (): Promise<unknown> => lab.readyPods('kube-system', 'app=flannel', 2);

  beforeAll(async () => {
    await installFlannelImages(lab, flanneld);
    await createTunnelKeys(lab);
  });

  test('on an existing mesh, the guards are in force while flanneld still waits for wg0', async () => {
    await install(({ chart, network }) => ({
      mesh: WireGuardMesh.fromExisting(chart, 'mesh', { network, cidr: RANGE }),
    }));
    await eventually(async () => expect(await log()).toContain('waiting for wg0'));
    expect((await guards()).split('\n')).toEqual([RANGE, '10.244.0.0/16', 'netfabric-pods']);
    expect((await lab.tryExec('node1', 'test -e /run/flannel/subnet.env')).ok).toBe(false);

    await onEachNode((node) => createTunnel(lab, node, 'wg0'));
    pods = await Workload.onEachNode(lab);
    await awaitTraffic(pods);
    expect(await pods[0].mtu()).toBe(1370);
  });

  test('a re-created wg0 leaks nothing, and gets a fresh flanneld', async () => {
    expect(await plaintextDuring(() => recreate('wg0'))).toBe(0);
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

  test('a tunnel that is not there yet is guarded, and removeGuards takes only the guards of the mesh', async () => {
    await onEachNode((node) => lab.exec(node, 'ip link del wg0'));
    await install(() => ({ iface: 'vpn0', removeGuards: true }));
    await eventually(async () => expect(await log()).toContain('waiting for vpn0'));
    expect((await guards()).split('\n')).toEqual(['10.244.0.0/16', 'netfabric-tunnel']);
    await onEachNode((node) => createTunnel(lab, node, 'vpn0'));
    await awaitTraffic(pods);
    expect((await guards()).split('\n')).toEqual(TUNNEL_GUARDS);
  });

  test("flanneld is given a tunnel only once the guards cover the tunnel's subnet", async () => {
    const script = `
      cd ${SCRIPTS}; . ./interface.sh; . ./lift-guards.sh; . ${GUARDS}; . ./tunnel-guards.sh
      GUARD_TABLE='' GUARD_RULES=/dev/null
      look() { choose_guarded_interface; echo "[$interface]" $(ip route show type unreachable | cut -d' ' -f2); }
      ip tuntap add late0 mode tun; ip link set late0 up; look
      ip address add 10.119.0.1/16 dev late0; look`;
    const env = {
      IFACE_REGEX: '^late0$',
      IFACE_FAMILIES: '4',
      TUNNEL_POD_RANGES: '10.244.0.0/16',
      TUNNEL_RULES: '/dev/null',
      TUNNEL_RECORD: `${lab.dir}/late-tunnel`,
    };
    expect((await lab.exec('node1', ['unshare', '--net', 'sh', '-c', script], { env })).split('\n')).toEqual([
      '[] 10.244.0.0/16',
      '[late0] 10.119.0.0/16 10.244.0.0/16',
    ]);
  });

  const faults = hostTunnelFaults('vpn0').map((fault) => [fault.name, fault] as const);
  const leaksNothing = async (_: string, fault: (typeof faults)[number][1]): Promise<void> => {
    const plaintext = await plaintextDuring(async () => {
      const end = await fault.start(lab);
      const flows = Promise.all([pods[0].reaches(pods[1].ip), reaches(lab, 'node1', TUNNEL_PEER)]);
      expect(await flows.finally(end)).toContain(false);
    });
    expect(plaintext).toBe(0);
  };

  test.each(faults)("with vxlan and iface: 'vpn0', when %s, nothing leaks, and traffic returns", leaksNothing);

  test('control: without the guards a deleted tunnel leaks; the guards then return by themselves', async () => {
    const plaintext = await plaintextDuring(async () => {
      const thaw = await freeze(lab, await flannelOn('node1'), 'kube-flannel');
      await lab.exec('node1', 'ip route flush type unreachable; nft delete table inet netfabric-tunnel');
      await recreate('vpn0').finally(thaw);
    });
    expect(plaintext).toBeGreaterThan(0);
    expect((await guards()).split('\n')).toEqual(TUNNEL_GUARDS);
  });

  test('ifaceRegex finds the tunnel by its address', async () => {
    await install(() => ({ ifaceRegex: '^10\\.118\\.', backend: FlannelBackend.hostGw() }));
    await lab.exec('node1', 'ip link del flannel.1');
    await lab.exec('node2', 'ip link del flannel.1');
    await awaitFlannel();
    await awaitTraffic(pods);
    expect((await guards()).split('\n')).toEqual(TUNNEL_GUARDS);
  });

  test.each(faults)('with host-gw and ifaceRegex, when %s, nothing leaks, and traffic returns', leaksNothing);

  test('ifaceCanReach waits for a tunnel that it has seen, when the node starts without it', async () => {
    await install(() => ({ ifaceCanReach: '10.118.0.254' }));
    await awaitFlannel();
    // What a reboot leaves. The pod is held still, or it would put the guards back.
    const pod = await flannelOn('node1');
    await freeze(lab, pod, 'kube-flannel');
    await lab.exec(
      'node1',
      'ip link del vpn0; ip route flush type unreachable; nft delete table inet netfabric-tunnel',
    );
    await lab.kubectl(['delete', 'pod', '-n', 'kube-system', pod.metadata.name, '--grace-period=1']);
    await eventually(async () => expect(await log()).toContain('waiting for vpn0'));
    expect(await plaintextDuring(() => sleep(500).then(() => createTunnel(lab, 'node1', 'vpn0')))).toBe(0);
  });

  test.each<[string, Partial<FlannelProps>]>([
    ['no interface', { nftables: true }],
    ['a plain interface', { iface: 'eth0', nftables: true }],
  ])('an install with %s leaves no guard, and its traffic flows', async (_, props) => {
    await lab.exec('node1', 'nft add table inet netfabric-tunnel'); // for the second case
    await install(() => props);
    await awaitFlannel();
    expect(await guards()).toBe('');
    await awaitTraffic(pods);
  });

  test('masquerading returns after a firewall has flushed it', async () => {
    const masquerades = async (): Promise<void> => expect(await pods[0].reaches(lab.ip('client'))).toBe(true);
    await eventually(masquerades);
    await sleep(1500);
    await lab.exec('node1', 'nft delete table ip flannel-ipv4');
    await eventually(async () => expect(await log()).toContain('its nftables rules were flushed'));
    await eventually(masquerades);
  });

  // The lab's kernel may lack nft_queue, so each queue is replaced by what it does while the controller is down.
  test("NetworkPolicy's guard closes every pod until the controller has run, then those it selected", async () => {
    const rules = `${lab.dir}/policy-guard.nft`;
    const withoutQueues = `sed 's/queue num 100 bypass/accept/; s/queue num 100/drop/' ${POLICY_GUARD}.nft >${rules}`;
    const keepGuard =
      `POLICY_POD_RANGES=10.244.0.0/16 POLICY_RULES=${rules} ` +
      `busybox sh -c '. ${POLICY_GUARD}.sh; keep_policy_guard'`;
    const controllerSelects = (ip: string): string =>
      `nft 'add table inet kube-network-policies { set podips-v4 { type ipv4_addr; elements = { ${ip} }; }; ` +
      `set podips-v6 { type ipv6_addr; }; }'; ${keepGuard}; nft delete table inet kube-network-policies; ${keepGuard}`;
    const getsOutAfter = async (script: string): Promise<boolean> => {
      await lab.exec('node1', `set -e; ${script}`);
      return pods[0].reaches(lab.ip('client'));
    };

    expect(await getsOutAfter(`${withoutQueues}; ${keepGuard}`)).toBe(false);
    expect(await getsOutAfter(controllerSelects('10.244.0.99'))).toBe(true);
    expect(await getsOutAfter(controllerSelects(pods[0].ip))).toBe(false);
    expect(await getsOutAfter('nft delete table inet netfabric-policy')).toBe(true);
  });

  test('the wireguard backend gets its guards, and its pre-shared key from a Secret', async () => {
    await lab.kubectl(['create', 'secret', 'generic', 'psk', '-n', 'kube-system', `--from-literal=key=${PSK}\n`]);
    await install(() => ({ backend: FlannelBackend.wireguard({ presharedKey: { name: 'psk', key: 'key' } }) }));
    const filledIn = 'cat /var/lib/kubelet/pods/*/volumes/*/flanneld-scratch/net-conf.json';
    await eventually(async () => expect(JSON.parse(await lab.exec('node1', filledIn)).Backend.PSK).toBe(PSK));
    expect(await guards()).toBe('10.244.0.0/16\nnetfabric-pods');
    // flanneld reads the key before it makes the device, which only a kernel with WireGuard lets it do.
    if (flanneld === 'real') {
      await eventually(async () =>
        expect(await log()).toMatch(/could not create wireguard interface|flannel is ready/),
      );
    }
  });
});

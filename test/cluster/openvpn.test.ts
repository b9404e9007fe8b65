// One lab holds every gateway, and the tests run in order: the renewal starts early, so that the kubelet's delay passes
// meanwhile.
import { eventually, useLab } from '../lab';
import { Admin, documented } from './openvpn/admin';
import { tcpGateway } from './openvpn/apps';
import { Laptop } from './openvpn/laptop';
import { readStatus } from './openvpn/status-file';
import { addNewcomer, teamTests } from './openvpn/team-tests';
import { buildWorld, LINK_LOCAL_HOSTS } from './openvpn/world';

const lab = useLab({ nodes: 1, bridgeCni: true, mtu: 1400 });
const GATEWAY = 'app.kubernetes.io/name=openvpn-gateway';
const SITE_CLIENT = 'app.kubernetes.io/name=openvpn-site-client';
const WEB = { web: '10.96.4.20:443' };

let admins: Awaited<ReturnType<typeof buildWorld>>;
let webPod: string;

const podIn = async (namespace: string, selector = GATEWAY) => (await lab.readyPods(namespace, selector, 1))[0];
const logOf = (namespace: string, container = 'openvpn') =>
  lab.kubectl(['-n', namespace, 'logs', '-l', GATEWAY, '-c', container, '--tail=-1']);
const inPod = ({ metadata }: any, script: string) =>
  lab.kubectl(['-n', metadata.namespace, 'exec', metadata.name, '-c', 'openvpn', '--', '/bin/sh', '-ec', script]);

/** Whether an ordinary pod gets an HTTP answer. */
async function podReaches(target: string): Promise<boolean> {
  const { stderr } = await lab.tryKubectl([
    'exec',
    'web',
    '--',
    'timeout',
    '3',
    'wget',
    '-S',
    '-O',
    '/dev/null',
    `http://${target}/`,
  ]);
  return stderr.includes('HTTP/1.1');
}

/** The docs' command, with the names of another gateway. */
const profileOf = (admin: Admin, gateway: string, name: string, secrets: string) =>
  admin.profile(
    name,
    documented('Write a profile')
      .replace('vpn-client-ann vpn-tls-crypt', secrets)
      .replace('vpn-profile', `${gateway}-profile`)
      .replace('ann.ovpn', `${name}.ovpn`),
  );
const tcpProfile = (name: string) => profileOf(admins.tcp, 'tcp', name, `vpn-client-${name} vpn-tls-crypt`);

beforeAll(async () => {
  admins = await buildWorld(lab);
  webPod = (await podIn('default', 'app=web')).status.podIP;
  await addNewcomer(lab);
});

describe('a gateway for both uses, with legacy iptables', () => {
  const targets = () => ({
    site: '10.50.0.2:80',
    siteDb: '10.50.0.2:5432',
    pod: `${webPod}:8080`,
    node: `${lab.ip('node1')}:8022`,
  });

  beforeAll(() => podIn('openvpn-depot', 'app.kubernetes.io/instance=depot'));

  test('a client reaches the port of the site that it was granted, and pods', async () => {
    expect(await logOf('openvpn-both', 'init')).toContain('loaded the firewall with iptables-legacy');
    const dora = await Laptop.connect(lab, await profileOf(admins.both, 'both', 'dora', 'both-client-dora'));
    await dora.exec('ip route add default dev tun0');
    expect(await dora.reaches(targets())).toEqual(['pod', 'site']);
    await dora.openvpn.stop();
  });

  test('0.0.0.0/0 is a full tunnel that opens no site and no link-local address', async () => {
    const full = await Laptop.connect(lab, await profileOf(admins.both, 'both', 'full', 'both-client-full'));
    expect(await full.reaches({ ...targets(), ...LINK_LOCAL_HOSTS })).toEqual(['grantedLinkLocal', 'node', 'pod']);
    expect(await podReaches(LINK_LOCAL_HOSTS.otherLinkLocal)).toBe(true);

    // Nor do IPv6 and other domains' DNS go round it.
    expect(await full.exec('ip -6 route get 2001:db8::1')).toContain('dev tun0');
    expect(await full.exec('curl -sv -m 3 "http://[2001:db8::1]/" 2>&1 || true')).toContain('is unreachable');
    expect(full.openvpn.output).toContain('dns server 0 address');
    expect(full.openvpn.output).not.toContain('resolve-domains');
    await full.openvpn.stop();
  });

  test('a site client whose attributes are out of date stays unready', async () => {
    await eventually(async () =>
      expect(await lab.kubectl(['-n', 'openvpn-depot', 'logs', 'deployment/stale'])).toContain(
        'Pushed option rejected by filter',
      ),
    );
    expect((await lab.get('deployment', '-n', 'openvpn-depot', 'stale')).status.readyReplicas).toBeUndefined();
    await lab.kubectl(['-n', 'openvpn-depot', 'delete', 'deployment', 'stale']);
  });

  test("forwarded ports lead both ways, within the site's access", async () => {
    await eventually(() => podReaches('depot-db.openvpn-both.svc.cluster.local:5432'));
    await eventually(() => podReaches('granted.openvpn-depot.svc.cluster.local:443'));
    expect(await podReaches('not-granted.openvpn-depot.svc.cluster.local:8080')).toBe(false);
  });

  afterAll(() => admins.both.issue('both serverAuth server'));
});

describe.each([
  ['UDP, as in the remote-access example', 'openvpn-vpn', (name: string) => admins.udp.profile(name)],
  ['TCP', 'openvpn-tcp', tcpProfile],
])('remote access over %s', (_, namespace, profile) => {
  let laptops: Record<string, Laptop>;

  beforeAll(async () => {
    await podIn(namespace);
    const [ann, ben, ci] = await Promise.all(['ann', 'ben', 'ci'].map(profile));
    const connecting = Object.entries({ ann, ben, ci, ci2: ci }).map(async ([name, text]) => [
      name,
      await Laptop.connect(lab, text),
    ]);
    laptops = Object.fromEntries(await Promise.all(connecting));
    laptops.ben.spawn('busybox', 'httpd', '-f', '-p', '80', '-h', '/opt/cni/bin');
  });
  afterAll(() => Promise.all(Object.values(laptops).map(({ openvpn }) => openvpn.stop())));

  test('each client reaches what it was granted and nothing else, also with a route of its own', async () => {
    const targets = {
      ...WEB,
      webOtherPort: '10.96.4.20:8080',
      otherService: '10.96.4.21:80',
      pod: `${webPod}:8080`,
      nodeSsh: `${lab.ip('node1')}:22`,
      nodeOtherPort: `${lab.ip('node1')}:8022`,
      benHimself: '10.20.0.11:80',
    };
    const matrix = async () =>
      Object.fromEntries(
        await Promise.all(Object.entries(laptops).map(async ([name, laptop]) => [name, await laptop.reaches(targets)])),
      );
    const granted = {
      ann: ['web'],
      ben: ['benHimself', 'nodeSsh', 'pod'],
      ci: ['otherService', 'web'],
      ci2: ['otherService', 'web'],
    };
    expect(await Promise.all([targets.webOtherPort, targets.nodeOtherPort].map(podReaches))).toEqual([true, true]);
    expect(await matrix()).toEqual(granted);
    await Promise.all(Object.values(laptops).map((laptop) => laptop.exec('ip route add default dev tun0')));
    expect(await matrix()).toEqual(granted);
  });

  test("a client resolves a Service's name with the resolver that was pushed", async () => {
    const [, resolver] = /dns server 0 address ([\d.]+)/.exec(laptops.ann.openvpn.output)!;
    await laptops.ann.exec('ip route del default dev tun0 || true');
    expect(await laptops.ann.exec(`busybox nslookup -type=a web.default.svc.cluster.local ${resolver}`)).toContain(
      'Address: 10.96.4.20',
    );
  });

  test(
    'a second connection of a client takes over from the first, ' + 'although the gateway has a shared client',
    async () => {
      laptops.annAgain = await Laptop.connect(lab, await profile('ann'));
      expect(await Promise.all([laptops.ann, laptops.annAgain].map((laptop) => laptop.reaches(WEB, 2)))).toEqual([
        [],
        ['web'],
      ]);
    },
  );
});

describe('the pod', () => {
  test('runs OpenVPN as 65534 with no capability, and forwards although the CNI turns that off', async () => {
    const facts = await inPod(
      await podIn('openvpn-vpn'),
      '/bin/busybox cat /proc/1/status /proc/sys/net/ipv4/ip_forward',
    );
    expect(facts).toMatch(
      /^Name:\topenvpn$.*^Uid:(\t65534){4}$.*^CapEff:\t0+$.*^CapBnd:\t0+$.*^NoNewPrivs:\t1$.*^1$/ms,
    );
    expect(await lab.kubectl(['exec', 'web', '--', 'cat', '/proc/sys/net/ipv4/ip_forward'])).toBe('0');
  });

  test('fits TCP in the tunnel to the MTU of its own link', async () => {
    expect(await inPod(await podIn('openvpn-vpn'), '/bin/busybox tail -n 1 /var/lib/openvpn/openvpn.conf')).toBe(
      'mssfix 1400 mtu',
    );
  });

  test('does not start where no iptables works', async () => {
    await eventually(async () =>
      expect(await logOf('openvpn-broken', 'init')).toContain('neither iptables-nft nor iptables-legacy'),
    );
    const {
      items: [{ status }],
    } = await lab.get('pods', '-n', 'openvpn-broken');
    expect(status.containerStatuses[0].state.waiting.reason).toBe('PodInitializing');
    await lab.kubectl(['-n', 'openvpn-broken', 'delete', 'deployment', 'broken']);
  });
});

describe('the hub example', () => {
  const behind = { pod: '172.25.0.7:80', service: '10.240.16.20:443', node: '10.254.1.5:10250' };
  let callers: Laptop[];
  let hub: any;

  beforeAll(async () => {
    hub = await podIn('cluster-acme');
    await podIn('kube-system', SITE_CLIENT);
  });
  afterAll(() => Promise.all(callers.map(({ openvpn }) => openvpn.stop())));

  test('both ends of the outer connection announce an MSS of 1300', async () => {
    const profile = await profileOf(admins.hub, 'openvpn-server', 'caller', 'caller openvpn-ca');
    callers = await Promise.all([1, 2].map(() => Laptop.connect(lab, profile)));
    expect(await callers[0].exec('ss -Htin dport 31194')).toMatch(/ mss:1288 /); // less 12 bytes of timestamps
    const pid = await pidOf(hub);
    const sockets = await lab.exec('node1', `nsenter -t ${pid} -n ss -Htin sport 1194`);
    expect(new Set(sockets.match(/ mss:\d+/g))).toEqual(new Set([' mss:1288']));
  });

  test("two callers with one certificate reach the site's three ranges, and not the seed or the exporter", async () => {
    for (const caller of callers) await caller.exec('ip route add default dev tun0');
    const targets = {
      ...behind,
      realNode: '192.168.1.5:10250',
      seedPod: `${webPod}:8080`,
      exporter: '10.20.0.1:9176',
      exporterByPod: `${hub.status.podIP}:9176`,
    };
    expect(await Promise.all(callers.map((caller) => caller.reaches(targets)))).toEqual([
      ['node', 'pod', 'service'],
      ['node', 'pod', 'service'],
    ]);
    expect(await podReaches('tenant-metrics.cluster-acme.svc.cluster.local:443')).toBe(true);
  });

  test("the exporter's container reads a status file in the form that it needs", async () => {
    await eventually(async () => {
      const { CLIENT_LIST: clients, ROUTING_TABLE: routes } = readStatus(
        await lab.exec('node1', `curl -sf -m 3 http://${hub.status.podIP}:9176/status`),
      );
      expect(clients.map((client) => client['Common Name']).sort()).toEqual([
        'internal-client',
        'internal-client',
        'user-cluster-client',
      ]);
      for (const client of clients) {
        expect(Number(client['Bytes Received']) * Number(client['Bytes Sent'])).toBeGreaterThan(0);
      }
      expect(routes).toContainEqual(
        expect.objectContaining({
          'Virtual Address': '172.25.0.0/16',
          'Last Ref (time_t)': expect.stringMatching(/^\d+$/),
        }),
      );
    });
  });

  test("the CA's private key is not in the pod", async () => {
    expect(await inPod(hub, 'cd /etc/openvpn/keys; echo *')).toBe('ca.crt tls.crt tls.key');
  });

  test('without its gateway the site turns unready and is not restarted, and it returns by itself', async () => {
    const scale = (replicas: number) =>
      lab.kubectl(['-n', 'cluster-acme', 'scale', 'deployment', 'openvpn-server', `--replicas=${replicas}`]);
    const state = async () =>
      (await lab.get('pods', '-n', 'kube-system', '-l', SITE_CLIENT)).items[0].status.containerStatuses[0];
    await scale(0);
    await eventually(async () => !(await state()).ready);
    await scale(1);
    await eventually(async () => expect(await callers[0].reaches(behind, 1)).toHaveLength(3));
    expect((await state()).restartCount).toBe(0);
  });
});

describe('a gateway for a team', () => teamTests(lab));

describe('certificates', () => {
  const block = (tag: string) => new RegExp(`<${tag}>.*</${tag}>`, 's');
  const withKeys = (profile: string, admin: Admin) =>
    profile
      .replace(block('cert'), `<cert>\n${admin.read('ann.crt')}</cert>`)
      .replace(block('key'), `<key>\n${admin.read('ann.key')}</key>`);

  async function expectRefused(laptop: Laptop, reason: RegExp): Promise<void> {
    await eventually(async () => expect(await logOf('openvpn-tcp')).toMatch(reason));
    expect(await laptop.reaches(WEB, 1)).toEqual([]);
    await laptop.openvpn.stop();
  }

  test(
    "an admitted name is refused with a server's certificate, " + "with another CA's, and without the tls-crypt key",
    async () => {
      const profile = await tcpProfile('ann');
      await admins.tcp.issue('ann serverAuth unused');
      const attempts: [string, RegExp][] = [
        [withKeys(profile, admins.tcp), /VERIFY ERROR: depth=0, error=uns\w+ certificate purpose: CN=ann/],
        [withKeys(profile, admins.udp), /VERIFY ERROR: depth=0, error=unable to get local issuer certificate: CN=ann/],
        [profile.replace(block('tls-crypt'), ''), /tls-crypt unwrap error/],
      ];
      await Promise.all(attempts.map(async ([text, reason]) => expectRefused(await Laptop.dial(lab, text), reason)));
    },
  );

  test(
    'a removed client and a revoked serial lose their connections and are refused, ' + 'while others stay',
    async () => {
      const [ann, gone, lost] = await Promise.all(
        ['ann', 'gone', 'lost'].map(async (name) => Laptop.connect(lab, await tcpProfile(name))),
      );
      expect(await Promise.all([gone, lost].map((laptop) => laptop.reaches(WEB)))).toEqual([['web'], ['web']]);
      const serial = await admins.tcp.run(documented('Revoke').replace('-ann', '-lost'));
      await lab.apply(tcpGateway([serial]));
      await admins.tcp.run(documented('Make a change take effect at once', 'openvpn-team.md'));
      await Promise.all([
        expectRefused(gone, /--client-config-dir authentication failed for common name 'gone'/),
        expectRefused(lost, /CN=lost.* is revoked/),
      ]);
      await eventually(async () => expect(await ann.reaches(WEB, 1)).toEqual(['web']));
      expect(ann.wasInterrupted).toBe(false);
      await ann.openvpn.stop();
    },
  );

  test('a renewed server certificate is served with no manual step, and the site comes back', async () => {
    await eventually(async () => (await podIn('openvpn-both')).status.containerStatuses[0].restartCount === 1, {
      timeoutMs: 150_000,
      intervalMs: 2000,
    });
    const serial = BigInt(`0x${(await admins.both.run('openssl x509 -in both.crt -noout -serial')).split('=')[1]}`);
    const printSerial = ['--script-security', '2', '--tls-verify', '/bin/sh -c "echo served=$tls_serial_0"'];
    const dora = await Laptop.connect(lab, admins.both.read('dora.ovpn'), ...printSerial);
    expect(dora.openvpn.output).toContain(`served=${serial}\n`);
    await eventually(async () => expect(await dora.reaches({ site: '10.50.0.2:80' }, 1)).toEqual(['site']));
    await dora.openvpn.stop();
  });
});

test('a server that hangs turns unready, and is restarted', async () => {
  const pod = await podIn('openvpn-tcp');
  const pid = await pidOf(pod);
  const state = async () => (await lab.get('pod', '-n', 'openvpn-tcp', pod.metadata.name)).status.containerStatuses[0];
  // Backdating the status file saves waiting for it to go stale.
  await lab.exec('node1', `kill -STOP ${pid}; touch -d '-1 minute' /proc/${pid}/root/run/openvpn/status`);
  await eventually(async () => !(await state()).ready);
  await eventually(async () => expect(await state()).toMatchObject({ ready: true, restartCount: 1 }));
});

test('after the pod is killed with no word to its UDP clients, traffic is back within 30 s', async () => {
  const ann = await Laptop.connect(lab, admins.udp.read('ann.ovpn'));
  const pod = await podIn('openvpn-vpn');
  const pid = await pidOf(pod);
  const killed = Date.now();
  await lab.exec('node1', `kill -KILL ${pid}`);
  await lab.kubectl(['-n', 'openvpn-vpn', 'delete', 'pod', pod.metadata.name, '--force', '--grace-period=0']);
  await eventually(async () => expect(await ann.reaches(WEB, 1)).toEqual(['web']));
  expect(Date.now() - killed).toBeLessThan(30_000);
  expect(ann.openvpn.output).toContain('Inactivity timeout');
  expect((await podIn('openvpn-vpn')).metadata.uid).not.toBe(pod.metadata.uid);
});

/** OpenVPN's process id on the node. */
async function pidOf({ status }: any): Promise<string> {
  const id = status.containerStatuses.find(({ name }: any) => name === 'openvpn').containerID.split('//')[1];
  return new RegExp(`^${id}\\s+(\\d+)`, 'm').exec(await lab.exec('node1', 'ctr -n k8s.io tasks list'))![1];
}

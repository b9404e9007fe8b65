import { readFileSync, statSync, writeFileSync } from 'fs';
import { join } from 'path';
import { Admin, documented } from './admin';
import { Laptop } from './laptop';
import { ANN, BEN, CY, DEE, shopService, Team, teamApp } from './team';
import { NetworkPeer, Port, Reachability, Verdict } from '../../../src';
import { peerSecretName } from '../../../src/values/vpn-names';
import { eventually, Lab } from '../../lab';
import { LAB_NETWORK } from '../../lab/lab';
import { Process } from '../../lab/process';

const NAMESPACE = 'openvpn-team';
const GATEWAY = 'app.kubernetes.io/name=openvpn-gateway';
/** The time that the docs state for a change to take effect. */
const STATED_TIME = { timeoutMs: 120_000, intervalMs: 200 };

let admin: Admin;

/** Issues the team's certificates, and applies its app. */
export async function startTeam(lab: Lab): Promise<void> {
  admin = new Admin(lab, NAMESPACE);
  await lab.apply([{ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } }]);
  await admin.run(documented('Make a CA'));
  const names = [ANN, BEN, CY, DEE, 'pinger', 'newcomer', 'depot'];
  await admin.issue('team serverAuth server', ...names.map((name) => clientCertificate(name)));
  await lab.apply(teamApp().app.synthYaml());
}

/** Makes a change that nothing hurries along, so that the kubelet's delay passes while other tests run. */
export async function addNewcomer(lab: Lab): Promise<void> {
  await lab.readyPods(NAMESPACE, GATEWAY, 1);
  await lab.apply(teamApp({ hasNewcomer: true }).app.synthYaml());
}

function clientCertificate(name: string, commonName: string = name): string {
  return `"${commonName}" clientAuth ${peerSecretName('team', name)}`;
}

const linesOf = ({ stdout }: Process): number[] => stdout.split('\n').slice(0, -1).map(Number);
const upTo = (count: number, first: number): number[] => Array.from({ length: count }, (_, index) => first + index);

/** The tests of a gateway for a team. They run in order, and Ann and the pinger stream from the second to the last. */
export function teamTests(lab: Lab): void {
  const laptops: Record<string, Laptop> = {};
  let team: Team = { hasNewcomer: true };
  let pod: any;
  let shopPod: string;
  let adminService: Record<string, string>;
  let stream: Process;
  let ping: Process;

  const inNamespace = (...args: string[]) => lab.kubectl(['-n', NAMESPACE, ...args]);
  const updaterLog = () => inNamespace('logs', pod.metadata.name, '-c', 'updater');
  const hurry = () => admin.run(documented('Make a change take effect at once', 'openvpn-team.md'));
  const cli = (...args: string[]) => admin.cli(...args, `--gateway=${NAMESPACE}/team`);
  const gauge = async () => {
    const metrics = await lab.exec('node1', `curl -sf -m 5 http://${pod.status.podIP}:9177/metrics`);
    return /^netfabric_openvpn_update_failed (.*)$/m.exec(metrics)![1];
  };

  async function connect(name: string): Promise<Laptop> {
    await admin.run(teamApp(team).peers[name].profileCommand);
    laptops[name] = await Laptop.connect(lab, admin.read(`${name}.ovpn`));
    return laptops[name];
  }

  async function change(next: Team): Promise<void> {
    team = { ...team, ...next };
    await lab.apply(teamApp(team).app.synthYaml());
    await hurry();
  }

  async function untilLoaded(file: string): Promise<void> {
    const path = `/var/lib/openvpn/current/clients/${file}`;
    await eventually(
      () => inNamespace('exec', pod.metadata.name, '-c', 'updater', '--', '/bin/busybox', 'ls', path),
      STATED_TIME,
    );
  }

  const untilReaches = (laptop: Laptop, targets: Record<string, string>, expected: string[]) =>
    eventually(async () => expect(await laptop.reaches(targets, 1)).toEqual(expected), STATED_TIME);

  /** The gateway has ended the session, and refused the next. */
  async function untilRefused(laptop: Laptop, reason: RegExp): Promise<void> {
    await laptop.logs(/server-pushed-connection-reset/, STATED_TIME.timeoutMs);
    await eventually(async () => expect(await inNamespace('logs', pod.metadata.name, '-c', 'openvpn')).toMatch(reason));
    expect(await laptop.reaches({ ...adminService, pod: `${shopPod}:8081` }, 1)).toEqual([]);
    await laptop.openvpn.stop();
  }

  /** Looks the name up through the client's tunnel. */
  async function addressOf(laptop: Laptop, service: string): Promise<string> {
    const answer = await laptop.exec(`busybox nslookup -type=a ${service}.shop.svc.cluster.local ${LAB_NETWORK.dnsIp}`);
    return /^Address: ([\d.]+)$/m.exec(answer)![1];
  }

  beforeAll(async () => {
    [pod] = await lab.readyPods(NAMESPACE, GATEWAY, 1);
    shopPod = (await lab.readyPods('shop', 'app=shop', 1))[0].status.podIP;
  });
  afterAll(() => Promise.all(Object.values(laptops).map(({ openvpn }) => openvpn.stop())));

  test('a plain apply reaches the running pod', async () => {
    await untilLoaded('newcomer');
    expect(await updaterLog()).toMatch(/with 4 clients and sites.*with 5 clients and sites/s);
  });

  test('three clients in two groups reach exactly what Reachability says, Services by their names', async () => {
    const [ann, ben, cy, pinger] = await Promise.all([ANN, BEN, CY, 'pinger'].map(connect));
    const [adminIp, billingIp] = await Promise.all(['admin', 'billing'].map((name) => addressOf(ann, name)));
    const destinations = [
      ['admin', NetworkPeer.service('shop', 'admin'), adminIp, [80, 443]],
      ['billing', NetworkPeer.service('shop', 'billing'), billingIp, [80, 443]],
      ['pod', NetworkPeer.workload('shop', 'shop'), shopPod, [8080, 8081]],
      ['node', NetworkPeer.node(), lab.ip('node1'), [22]],
    ] as const;
    const cases = destinations.flatMap(([name, peer, ip, ports]) =>
      ports.map((port) => ({ name: `${name}:${port}`, peer, port, target: `${ip}:${port}` })),
    );
    const { app, vpn } = teamApp(team);
    const reach = Reachability.of(app);
    const predicted = [ANN, BEN, CY].map((client) => {
      const verdicts = cases.map(
        ({ peer, port }) => reach.check(NetworkPeer.vpnClient(vpn, client), peer, Port.tcp(port)).verdict,
      );
      expect(verdicts).not.toContain(Verdict.DEPENDS);
      return cases
        .filter((_, index) => verdicts[index] === Verdict.ALLOWED)
        .map(({ name }) => name)
        .sort();
    });
    expect(predicted).toEqual([['admin:443'], ['pod:8081'], ['admin:443', 'billing:80', 'pod:8081']]);

    // With a default route of their own, only the gateway's firewall is in the clients' way.
    const targets = Object.fromEntries(cases.map(({ name, target }) => [name, target]));
    await Promise.all([ann, ben, cy].map((laptop) => laptop.exec('ip route add default dev tun0')));
    await eventually(async () =>
      expect(await Promise.all([ann, ben, cy].map((laptop) => laptop.reaches(targets, 2)))).toEqual(predicted),
    );

    adminService = { admin: `${adminIp}:443` };
    stream = ann.spawn('sh', '-c', `sleep 2000 | busybox nc ${adminIp} 9000`);
    ping = pinger.spawn('busybox', 'ping', '-i', '0.05', '-c', '40000', shopPod);
    await eventually(() => linesOf(stream).length > 0);
  });

  test('a person is added, and gets a private profile from one command', async () => {
    await change({ dee: { group: 'support' } });
    await untilLoaded(DEE);
    const file = join(admin.dir, `${DEE}.ovpn`);
    writeFileSync(file, 'an earlier profile', { mode: 0o644 });
    expect((await cli('vpn-profile', DEE)).stdout).toMatch(/^Wrote .*valid until/);
    expect(statSync(file).mode.toString(8)).toBe('100600');
    laptops[DEE] = await Laptop.connect(lab, readFileSync(file, 'utf8'));
    await untilReaches(laptops[DEE], { ...adminService, pod: `${shopPod}:8081` }, ['admin']);
  });

  test("she moves to another group, and gets that group's routes and access alone", async () => {
    await change({ dee: { group: 'ops' } });
    await untilReaches(laptops[DEE], { pod: `${shopPod}:8081` }, ['pod']);
    await laptops[DEE].exec('ip route add default dev tun0');
    expect(await laptops[DEE].reaches(adminService, 1)).toEqual([]);
  });

  test('her serial is revoked', async () => {
    await change({ revokedSerials: [await admin.run(`openssl x509 -in "${DEE}.crt" -noout -serial`)] });
    await untilRefused(laptops[DEE], /ee.*x@example.com.* is revoked/);
  });

  test('the next generation stops the certificate that replaced it, and admits a new one', async () => {
    await admin.issue(clientCertificate(DEE));
    const renewed = await connect(DEE);
    await change({ dee: { group: 'ops', generation: 2 } });
    await untilRefused(renewed, /authentication failed for common name 'd'ee\+x@example.com'/);
    expect(await cli('vpn-profile', DEE)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`not for "${DEE}#2"`),
    });
    await admin.issue(clientCertificate(DEE, `${DEE}#2`));
    await untilReaches(await connect(DEE), { pod: `${shopPod}:8081` }, ['pod']);
  });

  test('a bad update keeps the old rules and clients, and shows in the log, the gauge and the command', async () => {
    await eventually(async () => (await gauge()) === '0');
    const { data } = await lab.get('configmap', '-n', NAMESPACE, 'team-clients');
    // Only the kernel refuses this NAT rule, and by then it has taken the new filter table.
    const rules = data['iptables.rules']
      .replace(/^-A g-ops .*8081.*\n/m, '')
      .replace('*nat\n', '*nat\n-A PREROUTING -j MASQUERADE\n');
    const patch = { data: { 'iptables.rules': rules, 'peers': data.peers.replace(/^d'ee.*\n/m, '') } };
    await inNamespace('patch', 'configmap', 'team-clients', '--type=merge', '-p', JSON.stringify(patch));
    await hurry();
    await eventually(async () => (await gauge()) === '1', STATED_TIME);
    expect(await updaterLog()).toMatch(/kernel refuses the new rules.*UPDATE FAILED/s);
    await untilReaches(laptops[DEE], { pod: `${shopPod}:8081` }, ['pod']);
    expect(laptops[DEE].wasInterrupted).toBe(false);
    expect(await cli('vpn-status')).toMatchObject({ status: 1, stderr: expect.stringContaining('not in force') });
  });

  test('a Service is granted once it exists, and followed to another address, even after that bad update', async () => {
    const addresses = { first: '10.96.7.1:443', second: '10.96.7.2:443' };
    await lab.apply([shopService('later', '10.96.7.1')]);
    await untilReaches(laptops[ANN], addresses, ['first']);

    // Another Service takes the address over.
    await lab.kubectl(['-n', 'shop', 'delete', 'service', 'later']);
    await lab.apply([shopService('stranger', '10.96.7.1')]);
    await eventually(() => lab.exec('node1', 'curl -s -m 1 -o /dev/null http://10.96.7.1:443/'));
    await untilReaches(laptops[ANN], addresses, []);

    await lab.apply([shopService('later', '10.96.7.2')]);
    await untilReaches(laptops[ANN], addresses, ['second']);
  });

  test('she is removed, which also mends the update', async () => {
    await change({ dee: undefined });
    await untilRefused(laptops[DEE], /authentication failed for common name 'd'ee\+x@example.com#2'/);
    await eventually(async () => (await gauge()) === '0');
  });

  test('withdrawn access ends an open connection, while the client stays connected', async () => {
    const withdrawn = laptops[BEN].spawn('sh', '-c', `sleep 2000 | busybox nc ${shopPod} 9000`);
    await eventually(() => linesOf(withdrawn).length > 0);
    await change({ opsPort: 8080 });
    await untilReaches(laptops[BEN], { pod: `${shopPod}:8080` }, ['pod']);
    // Ann's stream counts at the same pace, so it serves as the clock.
    await eventually(async () => {
      const [count, clock] = [withdrawn, stream].map((each) => linesOf(each).length);
      await eventually(() => linesOf(stream).length >= clock + 15);
      expect(linesOf(withdrawn)).toHaveLength(count);
    });
    expect(withdrawn.running).toBe(true);
    expect(laptops[BEN].wasInterrupted).toBe(false);
    await withdrawn.stop();
  });

  test('a site is added, and the group that is granted it gets the route', async () => {
    await change({ hasSite: true });
    await untilLoaded('depot');
    const depot = await connect('depot');
    await depot.exec('ip address add 10.70.0.2/32 dev lo');
    depot.spawn('busybox', 'httpd', '-f', '-p', '80', '-h', '/opt/cni/bin');
    await eventually(async () => expect(await laptops[BEN].exec('ip route')).toContain('10.70.0.0/24'), STATED_TIME);
    await untilReaches(laptops[BEN], { site: '10.70.0.2:80' }, ['site']);
    expect(await laptops[ANN].reaches({ site: '10.70.0.2:80' }, 1)).toEqual([]);
  });

  test('one command shows who is connected', async () => {
    const annsAddress = /inet ([\d.]+)/.exec(await laptops[ANN].exec('ip -4 address show tun0'))![1];
    await eventually(async () => {
      const { sessions } = JSON.parse((await cli('vpn-status', '--output=json')).stdout);
      expect(sessions.map(({ name }: any) => name)).toEqual([ANN, BEN, CY, 'depot', 'pinger']);
      expect(sessions[0].address).toBe(annsAddress);
    });
  });

  test('the site is removed, and its route with it', async () => {
    const routes = () => inNamespace('exec', pod.metadata.name, '-c', 'updater', '--', '/sbin/ip', 'route');
    expect(await routes()).toContain('10.70.0.0/24');
    await change({ hasSite: false });
    await laptops.depot.logs(/AUTH_FAILED/, STATED_TIME.timeoutMs);
    expect(await routes()).not.toContain('10.70.0.0/24');
  });

  test('through all of that the streams lost nothing, and the pod was left alone', async () => {
    const countSoFar = linesOf(stream).length;
    await eventually(() => linesOf(stream).length > countSoFar);
    const counted = linesOf(stream);
    expect(counted).toEqual(upTo(counted.length, 1));

    await ping.stop('SIGINT');
    const answered = [...ping.stdout.matchAll(/seq=(\d+) /g)].map(([, sequence]) => Number(sequence));
    const sent = Number(/(\d+) packets transmitted/.exec(ping.stdout)![1]);
    expect(answered).toEqual(upTo(answered.length, 0));
    // The last few may have been on their way.
    expect(answered.length).toBeGreaterThan(0.9 * sent);

    for (const name of [ANN, 'pinger']) expect(laptops[name].wasInterrupted).toBe(false);
    const [now] = await lab.readyPods(NAMESPACE, GATEWAY, 1);
    expect(now.metadata.uid).toBe(pod.metadata.uid);
    expect(now.status.containerStatuses.map(({ restartCount }: any) => restartCount)).toEqual([0, 0, 0, 0]);
    await stream.stop();
  });
}

// How long changes and restarts take on a gateway of 2,000 clients in 20 groups, in the lab. One client pings through
// the tunnel all the while, and the longest gap in the answers is what a step costs those whom it does not concern.
// Usage: npm run bench:openvpn-changes
import { ok } from 'assert';
import { OpenVpnAccess, OpenVpnExposure, OpenVpnGateway, OpenVpnPki, Port } from '../src';
import { withLab } from './lab';
import { CATALOGUE } from '../src/model/catalogue';
import { Admin, documented } from '../test/cluster/openvpn/admin';
import { labYaml } from '../test/cluster/openvpn/apps';
import { addOpenVpnImage } from '../test/cluster/openvpn/images';
import { Laptop, NODE_PUBLIC_IP, openInternet } from '../test/cluster/openvpn/laptop';
import { eventually } from '../test/lab/eventually';
import { Lab } from '../test/lab/lab';

const CLIENTS = 2000;
const GROUPS = 20;
const ROUNDS = 3;
const PING_SECONDS = 0.1;
/** What docs/openvpn-team.md states for a change. */
const STATED_SECONDS = 120;
const NAMESPACE = 'openvpn-vpn';
const GATEWAY = 'app.kubernetes.io/name=openvpn-gateway';
const PATIENTLY = { timeoutMs: 300_000, intervalMs: 100 };

function gatewayYaml(hasBen: boolean): string {
  return labYaml((chart, network) => {
    const vpn = new OpenVpnGateway(chart, 'vpn', {
      network,
      clientCidr: '10.20.0.0/20',
      exposure: OpenVpnExposure.nodePort({ host: NODE_PUBLIC_IP, nodePort: 31194 }),
      pki: OpenVpnPki.fromSecrets({ secretName: 'vpn-server' }),
    });
    const groups = Array.from({ length: GROUPS }, (_, n) =>
      vpn.addGroup(`team-${n}`, {
        access: [OpenVpnAccess.service('shop', `app-${n}`, [Port.tcp(443)]), OpenVpnAccess.cidr(`10.244.${n}.0/24`)],
      }),
    );
    for (let n = 2; n < CLIENTS; n++) {
      vpn.addClient(`user-${n}@example.com`, { groups: [groups[n % GROUPS], groups[(n * 7 + 1) % GROUPS]] });
    }
    for (const name of hasBen ? ['ann', 'ben'] : ['ann']) {
      vpn.addClient(name, { access: [OpenVpnAccess.cidr('172.30.0.1')] });
    }
  });
}

async function measure(lab: Lab): Promise<boolean> {
  const admin = new Admin(lab, NAMESPACE);
  const inNamespace = (...args: string[]): Promise<string> => lab.kubectl(['-n', NAMESPACE, ...args]);
  const readyPod = async (): Promise<any> => (await lab.readyPods(NAMESPACE, GATEWAY, 1, { timeoutMs: 300_000 }))[0];
  const hurry = (): Promise<string> => admin.run(documented('Make a change take effect at once', 'openvpn-team.md'));
  const profileOf = async (name: string): Promise<string> => {
    ok((await admin.cli('vpn-profile', name)).ok);
    return admin.read(`${name}.ovpn`);
  };

  await openInternet(lab);
  await addOpenVpnImage(lab, `${CATALOGUE.openVpn.repository}:${CATALOGUE.openVpn.tag}`);
  const [withBen, withoutBen] = [true, false].map(gatewayYaml);
  await lab.apply(withBen);
  await admin.run(documented('Make a CA') + documented('Issue a certificate'));
  await admin.issue('ben clientAuth vpn-client-ben');
  await readyPod();
  const bensProfile = await profileOf('ben');
  const ann = await Laptop.connect(lab, await profileOf('ann'));

  /** Runs a step, and returns the longest time for which Ann had no answer. */
  async function annsGap(step: () => Promise<unknown>): Promise<number> {
    const ping = ann.spawn('busybox', 'ping', '-i', String(PING_SECONDS), '-c', '6000', lab.ip('control'));
    const answered = (): number[] => [...ping.stdout.matchAll(/seq=(\d+) /g)].map(([, sequence]) => Number(sequence));
    await eventually(() => answered().length > 0, PATIENTLY);
    await step();
    const count = answered().length;
    await eventually(() => answered().length > count + 10, PATIENTLY);
    await ping.stop();
    const missed = answered().map((sequence, index, all) => (index === 0 ? 0 : sequence - all[index - 1] - 1));
    return Math.max(...missed) * PING_SECONDS;
  }

  let met = true;
  for (const isHurried of [true, false]) {
    const seconds: number[] = [];
    const gap = await annsGap(async () => {
      for (let round = 0; round < ROUNDS; round++) {
        const ben = await Laptop.connect(lab, bensProfile);
        await lab.apply(withoutBen);
        const applied = Date.now();
        if (isHurried) await hurry();
        await ben.logs(/server-pushed-connection-reset/, PATIENTLY.timeoutMs);
        seconds.push((Date.now() - applied) / 1000);
        await ben.openvpn.stop();
        await lab.apply(withBen);
        await hurry();
        const bensFile = '/var/lib/openvpn/current/clients/ben';
        await eventually(() =>
          inNamespace('exec', 'deployment/vpn', '-c', 'updater', '--', '/bin/busybox', 'ls', bensFile),
        );
      }
    });
    console.log(`A removal, ${isHurried ? 'hurried' : 'by a plain apply'}: ${listed(seconds)}; others' gap ${gap} s`);
    met &&= gap === 0 && Math.max(...seconds) <= STATED_SECONDS;
  }

  const restarts: Record<string, (pod: any) => Promise<unknown>> = {
    'A new pod': () => inNamespace('rollout', 'restart', 'deployment/vpn'),
    "OpenVPN's container restarts": (pod) =>
      inNamespace('exec', pod.metadata.name, '-c', 'openvpn', '--', '/bin/busybox', 'kill', '1'),
  };
  for (const [name, restart] of Object.entries(restarts)) {
    const gaps: number[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      // A second restart of one container would meet the kubelet's back-off.
      if (name !== 'A new pod') await annsGap(() => untilReconnected(ann, () => restarts['A new pod'](undefined)));
      const pod = await readyPod();
      gaps.push(await annsGap(() => untilReconnected(ann, () => restart(pod))));
    }
    console.log(`${name}: no traffic for ${listed(gaps)}`);
  }
  console.log(`The target, no gap for others and a change within ${STATED_SECONDS} s, is ${met ? 'met' : 'missed'}.`);
  return met;
}

async function untilReconnected(laptop: Laptop, restart: () => Promise<unknown>): Promise<void> {
  const connections = (): number => laptop.openvpn.output.split('Initialization Sequence Completed').length;
  const before = connections();
  await restart();
  await eventually(() => connections() > before, PATIENTLY);
}

function listed(seconds: readonly number[]): string {
  return `${seconds.map((each) => each.toFixed(1)).join(', ')} s`;
}

void withLab(measure);

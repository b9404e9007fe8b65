// iperf3 through the default gateway, beside two bare OpenVPN servers: one in a plain privileged pod, which shows what
// the gateway adds, and one on the node itself, which shows what Kubernetes adds too. All lead to the same iperf3 pod.
// Their runs alternate, so that other load on the machine hits them alike. Usage: npm run bench:openvpn [-- ROUNDS]
import { ok } from 'assert';
import { OpenVpnAccess, OpenVpnExposure, OpenVpnGateway, OpenVpnPki } from '../src';
import { withLab } from './lab';
import { Admin, documented } from '../test/cluster/openvpn/admin';
import { labYaml } from '../test/cluster/openvpn/apps';
import { addOpenVpnImage } from '../test/cluster/openvpn/images';
import { Laptop, NODE_PUBLIC_IP, openInternet } from '../test/cluster/openvpn/laptop';
import { Lab } from '../test/lab/lab';

const TARGET = 0.95;
const CIPHER = 'AES-256-GCM';
const GATEWAY = 'app.kubernetes.io/name=openvpn-gateway';
const SECONDS = 2;
const ROUNDS = Number(process.argv[2] ?? 11);

async function connectToGateway(lab: Lab, admin: Admin): Promise<Laptop> {
  let images: string[] = [];
  let profileCommand = '';
  await lab.apply(
    labYaml((chart, network) => {
      const exposure = OpenVpnExposure.nodePort({ host: NODE_PUBLIC_IP, nodePort: 31194 });
      const vpn = new OpenVpnGateway(chart, 'vpn', {
        network,
        exposure,
        clientCidr: '10.20.0.0/20',
        pki: OpenVpnPki.fromSecrets({ secretName: 'vpn-server' }),
      });
      // Ann's rule comes after those of 2,000 others.
      const groups = [vpn.addGroup('staff', { access: [OpenVpnAccess.pods()] })];
      for (let n = 0; n < 2000; n++) vpn.addClient(`a-${n}`, { groups });
      ({ profileCommand } = vpn.addClient('ann', { groups }));
      ({ images } = network);
    }),
  );
  await addOpenVpnImage(lab, images[0]);
  await admin.run(documented('Make a CA') + documented('Issue a certificate'));
  await lab.readyPods('openvpn-vpn', GATEWAY, 1);
  return Laptop.connect(lab, await admin.profile('ann', profileCommand));
}

/** The options of either end of a bare tunnel. */
function bareOptions(folder: string, keys: string): string {
  const files = `--ca ${folder}/ca.crt --cert ${folder}/${keys}.crt --key ${folder}/${keys}.key`;
  return `--dev tun --disable-dco --verb 3 --data-ciphers ${CIPHER} ${files}`;
}

function bareServer(folder: string, keys: string): string {
  return `exec openvpn ${bareOptions(folder, keys)} --topology subnet --server 10.21.0.0 255.255.255.0 --dh none`;
}

async function dialBare(lab: Lab, admin: Admin, port: number, target: string): Promise<Laptop> {
  return Laptop.connect(
    lab,
    `client\nremote ${NODE_PUBLIC_IP} ${port}\nnobind\nroute ${target}\n`,
    ...bareOptions(admin.dir, 'ann').split(' '),
  );
}

async function connectToBarePod(lab: Lab, admin: Admin, target: string): Promise<Laptop> {
  const [
    {
      spec: {
        containers: [{ image }],
      },
    },
  ] = await lab.readyPods('openvpn-vpn', GATEWAY, 1);
  const metadata = { name: 'bare', namespace: 'openvpn-vpn', labels: { app: 'bare' } };
  const script = `echo 1 >/proc/sys/net/ipv4/ip_forward
    printf '*nat\\n-A POSTROUTING -s 10.21.0.0/24 -j MASQUERADE\\nCOMMIT\\n' | iptables-nft-restore
    ${bareServer('/keys', 'tls')}`;
  const container = {
    name: 'openvpn',
    image,
    command: ['/bin/sh', '-ec', script],
    securityContext: { privileged: true },
    resources: { requests: { cpu: '100m' } }, // the gateway's, for the same share of a busy machine
    volumeMounts: [{ name: 'keys', mountPath: '/keys' }],
  };
  await lab.apply([
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { containers: [container], volumes: [{ name: 'keys', secret: { secretName: 'vpn-server' } }] },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata,
      spec: { type: 'NodePort', selector: metadata.labels, ports: [{ protocol: 'UDP', port: 1194, nodePort: 31195 }] },
    },
  ]);
  await lab.readyPods('openvpn-vpn', 'app=bare', 1);
  return dialBare(lab, admin, 31195, target);
}

async function connectToBareNode(lab: Lab, admin: Admin, target: string): Promise<Laptop> {
  lab.spawn('node1', `${bareServer(admin.dir, 'vpn')} --local ${NODE_PUBLIC_IP}`);
  return dialBare(lab, admin, 1194, target);
}

async function startIperf(lab: Lab): Promise<string> {
  const image = 'lab.example/iperf3:1';
  await lab.standInImage(image, ['iperf3']);
  await lab.kubectl(['run', 'iperf', '--image', image, '--', '--server']);
  return (await lab.readyPods('default', 'run=iperf', 1))[0].status.podIP;
}

async function megabits(laptop: Laptop, target: string, flags: string): Promise<number> {
  // The server needs a moment between two tests.
  const report = JSON.parse(
    await laptop.exec(`sleep 0.3; iperf3 --json --client ${target} --time ${SECONDS} ${flags}`),
  );
  ok(!report.error, report.error);
  return report.end.sum_received.bits_per_second / 1e6;
}

function median(values: number[]): number {
  return [...values].sort((a, b) => a - b)[Math.floor(values.length / 2)];
}

async function compare(lab: Lab): Promise<boolean> {
  await openInternet(lab);
  const admin = new Admin(lab, 'openvpn-vpn');
  const target = await startIperf(lab);
  const laptops = [
    await connectToGateway(lab, admin),
    await connectToBarePod(lab, admin, target),
    await connectToBareNode(lab, admin, target),
  ];
  for (const laptop of laptops) await laptop.logs(new RegExp(`Data Channel: cipher '${CIPHER}'`));

  let met = true;
  for (const [direction, flags] of [
    ['client to pod', ''],
    ['pod to client', '--reverse'],
  ]) {
    const rates = laptops.map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const side of laptops.map((_, turn) => (round + turn) % laptops.length)) {
        rates[side].push(await megabits(laptops[side], target, flags));
      }
    }
    const [gateway, inPod, onNode] = rates;
    console.log(`${direction}, medians of ${ROUNDS} rounds: gateway ${median(gateway).toFixed(0)} Mbit/s`);
    for (const [place, bare] of [
      ['in a pod', inPod],
      ['on the node', onNode],
    ] as const) {
      const ratios = gateway.map((rate, round) => rate / bare[round]);
      const spread = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
      console.log(`  bare ${place}: ${median(bare).toFixed(0)} Mbit/s, ratio ${median(ratios).toFixed(2)} (${spread})`);
      if (bare === inPod) met &&= median(ratios) >= TARGET;
    }
  }
  console.log(`The target, ${TARGET} times the bare server in a pod, is ${met ? 'met' : 'missed'}.`);
  return met;
}

ok(Number.isInteger(ROUNDS) && ROUNDS > 0, 'ROUNDS must be a positive whole number');
void withLab(compare);

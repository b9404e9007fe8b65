// One oversized input: node oversized.js NAME. Without a name, lists the names. Fails unless it ends as it should.
import { writeFileSync } from 'fs';
import { join } from 'path';
import { App, Chart } from 'cdk8s';
import {
  Calico,
  CalicoCrds,
  CalicoDefaultDeny,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkSet,
  CalicoIpPool,
  CalicoProps,
  CalicoRule,
  ClusterNetwork,
  CniPlugin,
  OpenVpnAccess,
  OpenVpnGateway,
  OpenVpnPki,
  Port,
} from 'cdk8s-netfabric';

const MAX_ERROR_LENGTH = 40_000;

const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  nodeCidrs: ['192.168.8.0/24'],
});

const addCalico = (props: Partial<CalicoProps> = {}) => new Calico(chart, 'calico', { network, ...props });
const times = <T>(count: number, make: (n: number) => T): T[] => Array.from({ length: count }, (_, n) => make(n));
const lastOctets = (n: number) => `${Math.floor(n / 256) % 256}.${n % 256}`;
const addressAt = (n: number) => `172.${16 + Math.floor(n / 65536)}.${lastOctets(n)}`;

function addSet(count: number): void {
  new CalicoGlobalNetworkSet(chart, 'set', { calico: addCalico(), nets: times(count, addressAt) });
}

function addCrdsFrom(text: string): void {
  const file = join(process.env.CDK8S_OUTDIR!, 'input');
  writeFileSync(file, text);
  addCalico({ crds: CalicoCrds.fromFile(file) });
}

function addGatewayUnderDefaultDeny(clients: number): void {
  const vpn = new OpenVpnGateway(chart, 'vpn', { network, clientCidr: '10.20.0.0/16', pki: OpenVpnPki.certManager() });
  for (let n = 0; n < clients; n++) {
    const access = [OpenVpnAccess.cidr(addressAt(2 * n), [Port.tcp(1000 + n)])];
    vpn.addClient(`user-${n}`, { address: `10.20.${lastOctets(256 + n)}`, access });
  }
  new CalicoDefaultDeny(chart, 'deny', { calico: addCalico(), namespaces: [vpn.namespace] });
}

function addWideDeny(): void {
  const destination = { nets: times(500, (n) => `${addressAt(2 * n)}/32`), notPorts: [Port.tcp(22), Port.udp(53)] };
  const ingress = [CalicoRule.deny({ destination })];
  new CalicoGlobalNetworkPolicy(chart, 'deny', { calico: addCalico(), selector: "app == 'web'", ingress });
}

function addEqualPools(count: number): void {
  const calico = addCalico({ defaultPools: false });
  times(count, (n) => new CalicoIpPool(chart, `pool-${n}`, { calico, cidr: '10.244.0.0/24' }));
}

const doublings = times(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');
const keys = (count: number) => times(count, (n) => `key${n}: value\n`).join('');

/** Each input, and what its error must say. One with no pattern must synthesize. */
const INPUTS: Record<string, readonly [build: () => unknown, refusal?: RegExp]> = {
  'A network set of 16,000 addresses': [() => addSet(16_000)],
  'A network set of 100,000 addresses': [() => addSet(100_000), /etcd/],
  'A default-deny over a gateway with 800 clients': [() => addGatewayUnderDefaultDeny(800)],
  'A Deny with `notPorts` of two protocols and 500 nets': [addWideDeny, /KiB|MiB|etcd/],
  '1,000 pools of one CIDR': [() => addEqualPools(1000), /and \d+ more/],
  'A CNI config 10,000 deep': [
    () => CniPlugin.custom('own', { config: times(10_000, String).reduce((a) => ({ a }), {}) }),
    /nests deeper/,
  ],
  'An unknown key of 300,000 characters': [() => addCalico({ ['k'.repeat(300_000)]: true }), /not a known prop/],
  'A CRD file with 20,000 keys in one document': [() => addCrdsFrom(keys(20_000)), /lacks \d+ kinds/],
  'A CRD file of 15 MB': [() => addCrdsFrom(`---\n${keys(1000)}`.repeat(1080)), /lacks \d+ kinds/],
  'A CRD file of 32 MB': [() => addCrdsFrom('a: 1234\n'.repeat(4_000_000)), /limit of 16 MiB/],
  'A CRD file whose aliases double 40 times': [() => addCrdsFrom(`a0: &a0 x\n${doublings}`), /has aliases/],
};

function errorOf(build: () => unknown): string | undefined {
  try {
    build();
    app.synth();
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

const name = process.argv[2];
if (name === undefined) {
  console.log(JSON.stringify(Object.entries(INPUTS).map(([input, [, refusal]]) => [input, refusal !== undefined])));
} else {
  const [build, refusal] = INPUTS[name];
  const error = errorOf(build);
  const isExpected = error === undefined ? !refusal : refusal?.test(error) && error.length <= MAX_ERROR_LENGTH;
  if (!isExpected) throw new Error(`${name}: ${error?.slice(0, 500) ?? 'was accepted'}`);
}

// Holds Reachability to the real Felix, on random policies. It prints how many probes agreed.
import { writeFileSync } from 'fs';
import { join } from 'path';
import fc from 'fast-check';
import { importCalico, installCalico } from './support/calico';
import { PATIENTLY } from './support/guard';
import { NetworkPeer, Port, Reachability, Verdict } from '../../src';
import { attempts, hostOf, IdlePod, Place, serve, Service, startPods } from '../cluster/support/connections';
import { describeWithUpstreamImages, eventually, LAB_NETWORK, useLab } from '../lab';
import { ALLOW, CALICO, calicoPolicy, manifest } from '../support/manifests';
import { NAMESPACES, randomPolicies } from '../support/random-policies';

jest.setTimeout(1_800_000);

const POLICY_SETS = 30;
const SERVICES: Service[] = ['tcp 80', 'tcp 81', 'udp 5432'];
const HOSTS = { one: 'node1', two: 'node2' } as const;

const http = (containerPort: number) => ({ name: 'http', containerPort });
const PODS: IdlePod[] = [
  { namespace: 'shop', name: 'web', node: 'node1', labels: { app: 'web' }, ports: [http(80)] },
  {
    namespace: 'shop',
    name: 'db',
    node: 'node2',
    labels: { app: 'db' },
    ports: [{ name: 'db', containerPort: 5432, protocol: 'UDP' }],
  },
  { namespace: 'blog', name: 'web', node: 'node2', labels: { app: 'web', edge: 'yes' }, ports: [http(81)] },
];

const calicoKinds = (...kinds: string[]) => kinds.map((kind) => `${kind}.crd.projectcalico.org`);
const POLICY_KINDS = [
  'networkpolicies.networking.k8s.io',
  ...calicoKinds('networkpolicies', 'globalnetworkpolicies', 'stagednetworkpolicies', 'stagedglobalnetworkpolicies'),
];
const OTHER_KINDS = [
  ...['namespaces', 'serviceaccounts', 'pods', 'daemonsets', 'nodes'],
  ...calicoKinds('tiers', 'networksets', 'globalnetworksets', 'hostendpoints', 'ippools', 'felixconfigurations'),
];
const RANDOM = { random: 'yes' };

interface End extends Place {
  readonly name: string;
  readonly peer: NetworkPeer;
}

describeWithUpstreamImages('Reachability and the real Felix', () => {
  const lab = useLab({ ownKernel: true });
  const counts = { sets: 0, allowed: 0, denied: 0, depends: 0 };
  let ends: End[];
  let policySets: any[][];

  /** Host endpoints, and a first tier that keeps any policy from cutting the nodes off from the control plane. */
  function hostObjects(): object[] {
    const needed = [`${LAB_NETWORK.apiServerHost}/32`, '127.0.0.0/8'];
    const endpoints = Object.entries(HOSTS).map(([host, node]) => {
      const interfaceName = host === 'one' ? '*' : undefined;
      const spec = { node, interfaceName, expectedIPs: [lab.ip(node)], profiles: ['projectcalico-default-allow'] };
      return manifest(CALICO, 'HostEndpoint', host, spec, { host });
    });
    const ingress = [{ ...ALLOW, source: { nets: needed } }];
    const egress = [{ ...ALLOW, destination: { nets: needed } }];
    return [
      manifest(CALICO, 'Tier', 'lab', { order: 1, defaultAction: 'Pass' }),
      calicoPolicy('lab', 'has(host)', { tier: 'lab', ingress, egress }),
      calicoPolicy('lab-early', 'has(host)', { tier: 'lab', preDNAT: true, applyOnForward: true, ingress }),
      ...endpoints,
    ];
  }

  /** Reads the cluster as a user would, from a dump. */
  async function readDump(): Promise<Reachability> {
    const file = join(lab.dir, 'dump.json');
    writeFileSync(file, await lab.kubectl(['get', [...POLICY_KINDS, ...OTHER_KINDS].join(), '-A', '-o', 'json']));
    return Reachability.fromFiles([file]);
  }

  /** Tries every connection from one end, and returns each outcome with what the analysis says of it. */
  async function probeFrom(reach: Reachability, source: End) {
    const probes = ends.filter((end) => end !== source).flatMap((end) => SERVICES.map((service) => ({ end, service })));
    const targets = probes.map(({ end, service }) => [`${end.name} ${service}`, [end.ip, service]] as const);
    const outcomes = Object.values(await attempts(lab, source, Object.fromEntries(targets)));
    return probes.map(({ end, service }, index) => {
      const [protocol, port] = service.split(' ');
      const answer = reach.check(source.peer, end.peer, Port[protocol as 'tcp' | 'udp'](Number(port)));
      return { ...answer, outcome: outcomes[index] };
    });
  }

  /** Felix takes a moment to program a change, so the probes are repeated until all of one round agree. */
  async function awaitAgreement(): Promise<Verdict[]> {
    const reach = await readDump();
    return eventually(
      async () => {
        const results = (await Promise.all(ends.map((source) => probeFrom(reach, source)))).flat();
        const wrong = results
          .filter(({ verdict }) => verdict !== Verdict.DEPENDS)
          .filter(({ verdict, outcome }) => outcome !== (verdict === Verdict.ALLOWED ? 'open' : 'dropped'));
        expect(wrong.map(({ outcome, explanation }) => `${outcome}, but ${explanation}`)).toEqual([]);
        return results.map(({ verdict }) => verdict);
      },
      { ...PATIENTLY, intervalMs: 0 },
    );
  }

  beforeAll(async () => {
    await importCalico(lab);
    await installCalico(lab, {});
    await lab.apply(
      Object.entries(NAMESPACES).map(([name, labels]) => manifest('v1', 'Namespace', name, undefined, labels)),
    );
    const places = await startPods(lab, PODS);
    await lab.kubectl(['label', 'serviceaccount', 'db', '--namespace=shop', 'role=admin']);
    ends = [
      ...PODS.map(({ namespace, name }, index) => ({
        ...places[index],
        name: `${namespace}/${name}`,
        peer: NetworkPeer.workload(namespace, name),
      })),
      ...Object.entries(HOSTS).map(([host, node]) => ({
        ...hostOf(lab, node),
        name: node,
        peer: NetworkPeer.node({ labels: { host } }),
      })),
    ];
    for (const end of ends) await serve(lab, end, SERVICES);
    await lab.apply(hostObjects());

    const nets = [
      [LAB_NETWORK.podCidr],
      [LAB_NETWORK.nodeCidr],
      [`${places[0].ip}/32`, `${lab.ip('node2')}/32`],
      [`${places[1].ip}/32`],
      ['fd00::/8'],
    ];
    const arbitrary = randomPolicies({ nets, clusterPolicies: false }, 4);
    policySets = fc.sample(arbitrary, { seed: 1, numRuns: POLICY_SETS, unbiased: true });
  });

  afterAll(() => process.stderr.write(`Reachability and Felix agree on: ${JSON.stringify(counts)}\n`));

  test('control: without the random policies, every connection is open', async () => {
    expect(new Set(await awaitAgreement())).toEqual(new Set([Verdict.ALLOWED]));
  });

  test.each(Array.from({ length: POLICY_SETS }, (_, index) => index))('policy set %i', async (index) => {
    await lab.kubectl(['delete', POLICY_KINDS.join(), '-A', '--selector=random']);
    const isPolicy = ({ kind }: any) => kind.endsWith('Policy');
    await lab.apply(
      policySets[index].map((each) =>
        isPolicy(each) ? { ...each, metadata: { ...each.metadata, labels: RANDOM } } : each,
      ),
    );
    for (const verdict of await awaitAgreement()) counts[verdict]++;
    counts.sets++;
  });

  test('many probes were denied, and hardly any depended on an unknown', () => {
    const total = counts.allowed + counts.denied + counts.depends;
    expect(counts.denied).toBeGreaterThan(total / 10);
    expect(counts.depends).toBeLessThan(total / 100);
  });
});

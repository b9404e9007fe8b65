import { randomInt } from 'crypto';
import { once } from 'events';
import { AddressInfo, connect, createServer, Server } from 'net';
import { Agent } from '../../../src/check/program/agent';
import { withBackOff } from '../../../src/check/program/back-off';
import { codedError } from '../../../src/check/program/client';
import { Directory } from '../../../src/check/program/directory';
import { runJob } from '../../../src/check/program/job';
import { KubeApi } from '../../../src/check/program/kube-api';
import { Machine } from '../../../src/check/program/machine';
import { JobSettings, Network, NETWORKS, Settings } from '../../../src/check/program/protocol';
import { Verdict } from '../../../src/check/program/verdict';

/** Only Linux answers on all of 127.0.0.0/8. */
export const describeOnLinux = process.platform === 'linux' ? describe : describe.skip;

export const SERVICE_IP = '127.0.3.1';

export const SETTINGS: Settings = {
  revision: 'current',
  namespace: 'net',
  agents: { pod: 'check-pod', host: 'check-host' },
  clusterDomain: 'cluster.local',
  port: 9779,
  maxPeers: 10,
  intervalMs: 3_600_000,
  probeTimeoutMs: 1000,
  families: [4],
  podMtu: 1450,
  keyFamilies: [],
  tunnels: [],
  skip: [],
};

export const HEALTHY_MACHINE: Machine = {
  mtuOf: () => 1450,
  addressOn: () => '10.250.0.1',
  fragmented: () => 0,
  sentBytes: () => 0,
  routeDevice: async () => 'eth0',
  resolve: async (name) =>
    name === 'check-pod.net.svc.cluster.local.' ? [SERVICE_IP] : Promise.reject(codedError('ENOTFOUND', name)),
};

export const addressOf = (node: string, network: Network) => `127.0.${network === 'host' ? 1 : 2}.${node.slice(1)}`;

export async function freePort(): Promise<number> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  server.close();
  return port;
}

/** What one agent has other than the healthy default. */
export interface Quirks {
  readonly machine?: Partial<Machine>;
  readonly settings?: Partial<Settings>;
  readonly api?: KubeApi;
}

/** Real agents and a real Job on loopback addresses, with the API, the Service and the kernel's answers made up. */
export class LoopbackCluster {
  public readonly nodes: string[];
  public readonly annotations: Record<string, Record<string, string>> = {};
  /** Agents that no EndpointSlice lists, as `n1 pod`. */
  public readonly unlisted = new Set<string>();
  /** Answers of the API by path, before the healthy ones. */
  public readonly answers: Record<string, unknown> = {};
  public readonly requests: string[] = [];
  public readonly log: string[] = [];
  public backends: string[];
  public settings: Settings;
  private readonly agents = new Map<string, Agent>();
  private readonly servers: Server[] = [];

  constructor(nodes: number, settings: Partial<Settings> = {}) {
    this.nodes = Array.from({ length: nodes }, (_, index) => `n${index + 1}`);
    this.backends = this.nodes;
    this.settings = { ...SETTINGS, ...settings };
  }

  public get api(): KubeApi {
    return async (url) => {
      this.requests.push(url);
      const path = url.split('?')[0];
      const answer = this.answers[path] ?? this.answer(path);
      if (answer === undefined) throw codedError('HTTP 404', `HTTP 404 for ${path}`);
      return answer as never;
    };
  }

  public async up(
    quirksOf: (node: string, network: Network) => Quirks | undefined | false = () => undefined,
  ): Promise<this> {
    this.settings = { ...this.settings, port: await freePort() };
    await this.serve(
      SERVICE_IP,
      createServer((client) => {
        const backend = connect(this.settings.port, addressOf(this.backends[randomInt(this.backends.length)], 'pod'));
        client
          .on('error', () => backend.destroy())
          .pipe(backend.on('error', () => client.destroy()))
          .pipe(client);
      }),
    );
    const contexts = this.nodes.flatMap((node) =>
      NETWORKS.map((network) => {
        const { machine, settings: own, api: bareApi = this.api } = quirksOf(node, network) || {};
        const settings = { ...this.settings, ...own };
        const api = withBackOff(bareApi, () => settings.probeTimeoutMs);
        const directory = new Directory(api, settings);
        return {
          node,
          network,
          addresses: [addressOf(node, network)],
          settings,
          api,
          directory,
          machine: { ...HEALTHY_MACHINE, ...machine },
        };
      }),
    );
    for (const context of contexts) this.agents.set(`${context.node} ${context.network}`, new Agent(context, () => {}));
    await Promise.all([...this.agents.values()].map((agent) => agent.listen()));
    return this;
  }

  /** Puts a server of the test's on the agents' port. */
  public async serve(address: string, server: Server): Promise<void> {
    this.servers.push(server);
    await once(server.listen(this.settings.port, address), 'listening');
  }

  public kill(node: string, network: Network): void {
    this.agents.get(`${node} ${network}`)!.close();
  }

  public down(): void {
    for (const each of [...this.agents.values(), ...this.servers]) each.close();
  }

  /** One attempt, unless `job` gives more time. */
  public check(job: Partial<JobSettings> = {}, api = this.api): Promise<Verdict> {
    const { settings } = this;
    const jobSettings = { timeoutMs: 0, agentSelector: 'app=check', rollouts: [], transports: [], ...job };
    return runJob({ settings, job: jobSettings, api }, (line) => this.log.push(line));
  }

  private answer(path: string): unknown {
    const name = path.split('/').pop()!;
    const metadataOf = (node: string) => ({
      metadata: { name: node, labels: { os: 'linux' }, annotations: this.annotations[node] },
    });
    const slices = NETWORKS.map((network) => ({
      metadata: {
        name: `${network}-x`,
        resourceVersion: String([...this.unlisted]),
        labels: { 'kubernetes.io/service-name': `check-${network}` },
      },
      endpoints: this.nodes
        .filter((node) => !this.unlisted.has(`${node} ${network}`))
        .map((nodeName) => ({ nodeName, addresses: [addressOf(nodeName, network)] })),
    }));
    if (name === 'endpointslices') return { items: slices.map(({ metadata }) => ({ metadata })) };
    if (path.includes('/endpointslices/')) return slices.find(({ metadata }) => metadata.name === name);
    if (path.includes('/services/')) return { spec: { clusterIPs: [SERVICE_IP] } };
    if (name === 'nodes') return { metadata: {}, items: this.nodes.map(metadataOf) };
    if (path.includes('/nodes/')) return metadataOf(name);
    if (path.includes('/net/daemonsets/')) {
      return {
        spec: { template: { spec: { nodeSelector: { os: 'linux' } } } },
        status: { desiredNumberScheduled: this.nodes.length },
      };
    }
    if (name !== 'pods') return undefined;
    const items = this.nodes.flatMap((nodeName) =>
      NETWORKS.map((network) => ({
        metadata: { name: `${network}-${nodeName}` },
        spec: { nodeName, hostNetwork: network === 'host' },
        status: this.unlisted.has(`${nodeName} ${network}`)
          ? { phase: 'Pending', containerStatuses: [{ state: { waiting: { reason: 'ImagePullBackOff' } } }] }
          : { phase: 'Running' },
      })),
    );
    return { metadata: {}, items };
  }
}

/** Gives a function that makes clusters, each of which is taken down after its test. */
export function useLoopbackClusters(): (nodes: number, settings?: Partial<Settings>) => LoopbackCluster {
  const clusters: LoopbackCluster[] = [];
  afterEach(() => clusters.splice(0).forEach((cluster) => cluster.down()));
  return (nodes, settings) => clusters[clusters.push(new LoopbackCluster(nodes, settings)) - 1];
}

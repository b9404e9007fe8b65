import { once } from 'events';
import { readFileSync } from 'fs';
import { Agent, request } from 'https';
import { join } from 'path';
import { text } from 'stream/consumers';
import { nodeOf } from '../../test/cluster/support/mock-nodes';
import { ApiServer } from '../../test/lab/api-server';

const IMAGES_PER_NODE = 50;
const WRITERS = 8;

function conditionsAt(time: Date): object[] {
  return ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'Ready'].map((type) => ({
    type,
    status: type === 'Ready' ? 'True' : 'False',
    reason: `KubeletHasNo${type}`,
    message: `kubelet has no ${type}`,
    lastHeartbeatTime: time.toISOString(),
    lastTransitionTime: '2026-01-01T00:00:00Z',
  }));
}

/** A Node of about the size that a busy kubelet reports. */
export function busyNode(index: number): any {
  const node = nodeOf(index);
  const resources = {
    'cpu': '16',
    'memory': '64Gi',
    'pods': '110',
    'ephemeral-storage': '100Gi',
    'hugepages-2Mi': '0',
  };
  const images = Array.from({ length: IMAGES_PER_NODE }, (_, image) => ({
    names: [`registry.example/team/app-${image}@sha256:${'a'.repeat(64)}`, `registry.example/team/app-${image}:v1.2.3`],
    sizeBytes: 100_000_000,
  }));
  node.metadata.labels = {
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': 'amd64',
    'kubernetes.io/hostname': node.metadata.name,
    'node.kubernetes.io/instance-type': 'large',
    'topology.kubernetes.io/zone': `zone-${index % 3}`,
  };
  Object.assign(node.status, {
    images,
    capacity: resources,
    allocatable: resources,
    conditions: conditionsAt(new Date()),
  });
  return node;
}

/** A real API server with many Node objects, and no kubelet or controller. */
export class LargeCluster {
  public readonly server = new ApiServer('1.34');
  public port = 0;
  public ca = '';
  public token = '';
  private readonly connections = new Agent({ keepAlive: true });

  constructor(public readonly size: number) {}

  public get serverPid(): number {
    return Number(readFileSync(join(this.server.dir, 'kube-apiserver.pid'), 'utf8'));
  }

  public async up(): Promise<void> {
    await this.server.up();
    const kubeconfig = readFileSync(this.server.kubeconfig, 'utf8');
    this.port = Number(/127\.0\.0\.1:(\d+)/.exec(kubeconfig)![1]);
    this.token = /token: "(\w+)"/.exec(kubeconfig)![1];
    this.ca = readFileSync(join(this.server.dir, 'apiserver-pki/apiserver.crt'), 'utf8');
    await this.createAll('/api/v1/nodes', this.size, busyNode);
  }

  public async down(): Promise<void> {
    this.connections.destroy();
    await this.server.down();
  }

  public async createAll(path: string, count: number, objectOf: (index: number) => object): Promise<void> {
    let next = 0;
    const write = async (): Promise<void> => {
      while (next < count) await this.send('POST', path, objectOf(next++));
    };
    await Promise.all(Array.from({ length: WRITERS }, write));
  }

  /** What a kubelet writes every five minutes while nothing changes. */
  public async heartbeat(index: number, time = new Date()): Promise<void> {
    await this.send('PATCH', `/api/v1/nodes/n${index}/status`, { status: { conditions: conditionsAt(time) } });
  }

  /** The server's own count of the lists of Nodes that it has served. */
  public async nodeLists(): Promise<number> {
    const labels = ['resource="nodes"', 'verb="LIST"'];
    return (await this.send('GET', '/metrics'))
      .split('\n')
      .filter((line) => line.startsWith('apiserver_request_total{') && labels.every((label) => line.includes(label)))
      .reduce((total, line) => total + Number(line.split(' ').pop()), 0);
  }

  /** A request as the cluster's admin, which has to succeed. */
  public async send(method: string, path: string, body?: object): Promise<string> {
    const { port, ca, connections: agent } = this;
    const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
    const headers = { 'authorization': `Bearer ${this.token}`, 'content-type': type };
    const sent = request({ host: '127.0.0.1', port, ca, agent, method, path, headers }).end(JSON.stringify(body));
    const [response] = await once(sent, 'response');
    const answer = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${answer}`);
    return answer;
  }
}

// A seeded cluster of Deployments and Kubernetes NetworkPolicies, which every analyser can read.
import { stringify } from 'yaml';

export const POD_CIDR = '10.244.0.0/16';

const WORKLOADS_PER_TEAM = 10;
const PORTS = [80, 443, 3000, 5432, 6379, 8080, 8443, 9000, 9200, 50051];

interface Workload {
  readonly namespace: string;
  readonly name: string;
  readonly port: { readonly protocol: string; readonly port: number };
  readonly ingress: object[];
  readonly egress: object[];
}

function workload(namespace: string, name: string, port: number, protocol = 'TCP'): Workload {
  return { namespace, name, port: { protocol, port }, ingress: [], egress: [] };
}

/** Returns a function that gives a whole number below its argument. This is Park and Miller's generator. */
function seededRandom(): (limit: number) => number {
  let state = 2026;
  return (limit) => (state = (state * 48271) % 2147483647) % limit;
}

function podsOf({ namespace, name }: Workload, policyNamespace: string): object {
  const elsewhere = namespace === policyNamespace ? {} : { namespaceSelector: { matchLabels: { name: namespace } } };
  return { ...elsewhere, podSelector: { matchLabels: { app: name } } };
}

function policy(
  name: string,
  podSelector: object,
  { namespace, ingress, egress }: Omit<Workload, 'name' | 'port'>,
): object {
  const spec = { podSelector, policyTypes: ['Ingress', 'Egress'], ingress, egress };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', metadata: { name, namespace }, spec };
}

function deployment({ namespace, name, port }: Workload): object {
  const labels = { app: name };
  const ports = [{ name: 'main', containerPort: port.port, protocol: port.protocol }];
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'main', image: 'example.com/app:1', ports }] },
  };
  const spec = { replicas: 1, selector: { matchLabels: labels }, template };
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, namespace }, spec };
}

/**
 * Each workload calls one to three of its team, one in ten another team's, and one in twenty an outside range. Each
 * team's first workload is open to the outside.
 */
function connect(apps: readonly Workload[]): void {
  const random = seededRandom();
  apps.forEach((client, index) => {
    const firstOfTeam = index - (index % WORKLOADS_PER_TEAM);
    const indexes = Array.from({ length: 1 + random(3) }, () => firstOfTeam + random(WORKLOADS_PER_TEAM));
    if (random(10) === 0) indexes.push(random(apps.length));
    for (const server of new Set(indexes.filter((each) => each !== index).map((each) => apps[each]))) {
      client.egress.push({ to: [podsOf(server, client.namespace)], ports: [server.port] });
      server.ingress.push({ from: [podsOf(client, server.namespace)], ports: [server.port] });
    }
    if (random(20) === 0) {
      client.egress.push({
        to: [{ ipBlock: { cidr: `198.18.${random(256)}.0/24` } }],
        ports: [{ protocol: 'TCP', port: 443 }],
      });
    }
    if (index === firstOfTeam) {
      client.ingress.push({ from: [{ ipBlock: { cidr: '0.0.0.0/0', except: ['10.0.0.0/8'] } }], ports: [client.port] });
    }
  });
}

/**
 * Teams of ten workloads, each with a policy. A team's namespace denies the rest, except for DNS and a scraper.
 *
 * @param count a multiple of ten
 */
export function clusterYaml(count: number): string {
  const dns = workload('kube-system', 'dns', 53, 'UDP');
  const scraper = workload('monitoring', 'scraper', 9090);
  const apps = Array.from({ length: count }, (_, index) =>
    workload(`team-${Math.floor(index / WORKLOADS_PER_TEAM)}`, `app-${index}`, PORTS[(index * 7) % PORTS.length]),
  );
  connect(apps);

  const teams = [...new Set(apps.map(({ namespace }) => namespace))];
  const defaultDeny = (namespace: string) => {
    const ingress = [{ from: [podsOf(scraper, namespace)], ports: [{ protocol: 'TCP', port: 9100 }] }];
    return policy(
      'default-deny',
      {},
      { namespace, ingress, egress: [{ to: [podsOf(dns, namespace)], ports: [dns.port] }] },
    );
  };
  const objects = [
    ...[dns.namespace, scraper.namespace, ...teams].map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels: { name } },
    })),
    ...teams.map(defaultDeny),
    ...[dns, scraper, ...apps].map(deployment),
    ...apps.map((app) => policy(app.name, { matchLabels: { app: app.name } }, app)),
  ];
  return objects.map((object) => `---\n${stringify(object, { aliasDuplicateObjects: false })}`).join('');
}

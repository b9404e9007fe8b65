// What Felix does with one packet in a cluster of Pods, Nodes and policies, written apart from the library's analysis.
// Every address is known, and pod traffic is routed without a tunnel.
import { End, felixMatches, inRange, NUMBERS } from './felix-model';
import { felixSelects } from './felix-selector';

type Labels = Record<string, string>;
type Direction = 'ingress' | 'egress';
type Stage = 'normal' | 'forward' | 'preDnat';

export interface Probe {
  readonly from: string;
  readonly to: string;
  readonly protocol: 'TCP' | 'UDP' | 'ICMP' | 'ICMPv6';
  /** For ICMP, the type. */
  readonly port: number;
}

/** A pod, a host endpoint or a network set. */
interface Member {
  readonly kind: string;
  readonly object: any;
  readonly labels: Labels;
  readonly namespaceLabels?: Labels;
  readonly accountLabels?: Labels;
  readonly nets: string[];
  readonly ports: { name: string; protocol: string; port: number }[];
  readonly node?: string;
}

interface Policy {
  readonly tier: string;
  readonly order: number;
  readonly id: string;
  readonly stages: Stage[];
  readonly governs: (member: Member, direction: Direction) => boolean;
  /** The actions of the rules that match, in order. */
  readonly actions: (probe: Probe, direction: Direction) => string[];
}

const BUILT_IN_TIERS = [
  { name: 'kube-admin', order: 1e3, defaultAction: 'Pass' },
  { name: 'default', order: 1e6, defaultAction: 'Deny' },
  { name: 'kube-baseline', order: 1e7, defaultAction: 'Pass' },
];
const BOTH_WAYS = [179, 2379, 2380, 5473, 6443, 6666, 6667].map((port) => `TCP ${port}`);
const FAILSAFES = { ingress: [...BOTH_WAYS, 'TCP 22', 'UDP 68'], egress: [...BOTH_WAYS, 'UDP 53', 'UDP 67'] };
const TYPES = { ingress: 'Ingress', egress: 'Egress' };

const hostNet = (address: string) => `${address}/${address.includes(':') ? 128 : 32}`;
const compare = (a: number | string, b: number | string) => Number(a > b) - Number(a < b);
const peerAddress = (probe: Probe, direction: Direction) => (direction === 'ingress' ? probe.from : probe.to);

function kubernetesSelects({ matchLabels = {}, matchExpressions = [] }: any, labels: Labels): boolean {
  const holds = ({ key, operator, values }: any) =>
    operator.endsWith('In')
      ? values.includes(labels[key]) === (operator === 'In')
      : key in labels === (operator === 'Exists');
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) && matchExpressions.every(holds);
}

function selectsNamespace(selector: string, { namespaceLabels }: Member): boolean {
  if (selector === 'all()' || selector === 'global()') return (selector === 'all()') === Boolean(namespaceLabels);
  return felixSelects(selector, namespaceLabels ?? {});
}

export class FelixCluster {
  private readonly members: Member[];
  private readonly policies: Policy[];
  private readonly tiers: typeof BUILT_IN_TIERS;
  private readonly membersByAddress = new Map<string, Member[]>();

  constructor(private readonly objects: readonly any[]) {
    this.members = this.all('Pod', 'HostEndpoint', 'NetworkSet', 'GlobalNetworkSet').map((each) => this.member(each));
    this.policies = this.all('NetworkPolicy', 'GlobalNetworkPolicy', 'ClusterNetworkPolicy')
      .map((object) => {
        if (object.kind === 'ClusterNetworkPolicy') return this.clusterPolicy(object);
        return object.apiVersion.includes('calico') ? this.calicoPolicy(object) : this.kubernetesPolicy(object);
      })
      .sort((a, b) => compare(a.order, b.order) || compare(a.id, b.id));
    const tiers = this.all('Tier').map(({ metadata, spec }) => ({ name: metadata.name, order: Infinity, ...spec }));
    this.tiers = [...BUILT_IN_TIERS, ...tiers].sort((a, b) => compare(a.order, b.order) || compare(a.name, b.name));
  }

  public allows(probe: Probe): boolean {
    const [client, server] = [this.podAt(probe.from), this.podAt(probe.to)];
    const [clientNode, serverNode] = [this.nodeAt(probe.from), this.nodeAt(probe.to)];
    const [first, last] = [client?.node ?? clientNode, server?.node ?? serverNode];
    if (clientNode && server && first === last) return true;

    // Each is true if the packet gets past that place.
    const checks: boolean[] = [];
    if (client) checks.push(this.walk(client, 'egress', 'normal', probe) !== 'Deny');
    if (server) checks.push(this.walk(server, 'ingress', 'normal', probe) !== 'Deny');
    if (client && serverNode === first) {
      return checks[0] && this.beforeDnat(this.hostEndpoint(first, 'pod'), probe) !== 'Deny';
    }
    if (client) checks.push(this.forwards(this.hostEndpoint(first, 'pod'), 'ingress', probe));
    if (server) checks.push(this.forwards(this.hostEndpoint(last, 'pod'), 'egress', probe));
    if (first === last) return !checks.includes(false);

    const [exit, entrance] = [this.hostEndpoint(first, 'wire'), this.hostEndpoint(last, 'wire')];
    checks.push(client ? this.forwards(exit, 'egress', probe) : this.hostAccepts(exit, 'egress', probe));
    const isMasqueraded = client && !server && this.all('IPPool')[0].spec.natOutgoing;
    const arriving = isMasqueraded ? { ...probe, from: this.addressOfNode(first!) } : probe;
    checks.push(
      server ? this.forwards(entrance, 'ingress', arriving) : this.hostAccepts(entrance, 'ingress', arriving),
    );
    return !checks.includes(false);
  }

  private all(...kinds: string[]): any[] {
    return this.objects.filter(({ kind }) => kinds.includes(kind));
  }

  private member(object: any): Member {
    const { kind, metadata, spec } = object;
    const { namespace } = metadata;
    const labelsOf = (ownerKind: string, name: string) => {
      const isOwner = (each: any) =>
        each.metadata.name === name && (each.metadata.namespace ?? namespace) === namespace;
      return { ...this.all(ownerKind).find(isOwner).metadata.labels, 'projectcalico.org/name': name };
    };
    const labels = { ...metadata.labels, ...(namespace && { 'projectcalico.org/namespace': namespace }) };
    const namespaceLabels = namespace && {
      ...labelsOf('Namespace', namespace),
      'kubernetes.io/metadata.name': namespace,
    };
    const shared = { kind, object, labels, namespaceLabels };
    if (kind === 'HostEndpoint') {
      return { ...shared, nets: spec.expectedIPs.map(hostNet), ports: spec.ports, node: spec.node };
    }
    if (kind !== 'Pod') return { ...shared, nets: spec.nets, ports: [] };
    return {
      ...shared,
      accountLabels: labelsOf('ServiceAccount', spec.serviceAccountName),
      nets: object.status.podIPs.map(({ ip }: any) => hostNet(ip)),
      ports: spec.containers[0].ports.map((port: any) => ({ ...port, port: port.containerPort })),
      node: spec.nodeName,
    };
  }

  private at(address: string): Member[] {
    if (!this.membersByAddress.has(address)) {
      this.membersByAddress.set(
        address,
        this.members.filter(({ nets }) => nets.some((net) => inRange(net, address))),
      );
    }
    return this.membersByAddress.get(address)!;
  }

  private podAt(address: string): Member | undefined {
    return this.at(address).find(({ kind }) => kind === 'Pod');
  }

  private nodeAt(address: string): string | undefined {
    return this.all('Node').find(({ status }) => status.addresses[0].address === address)?.metadata.name;
  }

  private addressOfNode(name: string): string {
    return this.all('Node').find(({ metadata }) => metadata.name === name).status.addresses[0].address;
  }

  private hostEndpoint(node: string | undefined, link: 'pod' | 'wire'): Member | undefined {
    const endpoint = this.members.find((member) => member.kind === 'HostEndpoint' && member.node === node);
    return link === 'wire' || endpoint?.object.spec.interfaceName === '*' ? endpoint : undefined;
  }

  /** Allow, Deny, or undefined if the packet comes out of the last tier. */
  private walk(member: Member, direction: Direction, stage: Stage, probe: Probe): string | undefined {
    for (const { name, defaultAction } of this.tiers) {
      const policies = this.policies.filter(
        ({ tier, stages, governs }) => tier === name && stages.includes(stage) && governs(member, direction),
      );
      if (policies.length === 0) continue;
      const matched = policies.flatMap(({ actions }) => actions(probe, direction)).find((action) => action !== 'Log');
      const action = matched ?? (stage === 'preDnat' ? 'Pass' : defaultAction);
      if (action !== 'Pass') return action;
    }
    return undefined;
  }

  private beforeDnat(endpoint: Member | undefined, probe: Probe): string | undefined {
    const isFailsafe = FAILSAFES.ingress.includes(`${probe.protocol} ${probe.port}`);
    return endpoint && !isFailsafe ? this.walk(endpoint, 'ingress', 'preDnat', probe) : undefined;
  }

  private forwards(endpoint: Member | undefined, direction: Direction, probe: Probe): boolean {
    const early = direction === 'ingress' ? this.beforeDnat(endpoint, probe) : undefined;
    return !endpoint || (early ?? this.walk(endpoint, direction, 'forward', probe)) !== 'Deny';
  }

  private hostAccepts(endpoint: Member | undefined, direction: Direction, probe: Probe): boolean {
    if (!endpoint || FAILSAFES[direction].includes(`${probe.protocol} ${probe.port}`)) return true;
    const early = direction === 'ingress' ? this.beforeDnat(endpoint, probe) : undefined;
    const action = early ?? this.walk(endpoint, direction, 'normal', probe);
    return action ? action === 'Allow' : endpoint.object.spec.profiles.length > 0;
  }

  private portName(member: Member | undefined, { protocol, port }: Probe): string | undefined {
    return member?.ports.find((each) => each.protocol === protocol && each.port === port)?.name;
  }

  private calicoPolicy({ kind, metadata: { name, namespace = '' }, spec }: any): Policy {
    const selects = (member: Member) =>
      felixSelects(spec.selector, member.labels) &&
      (!namespace || member.object.metadata.namespace === namespace) &&
      (!spec.namespaceSelector || selectsNamespace(spec.namespaceSelector, member)) &&
      (!spec.serviceAccountSelector || felixSelects(spec.serviceAccountSelector, member.accountLabels ?? {})) &&
      (spec.selector !== 'all()' || !(spec.namespaceSelector ?? spec.serviceAccountSelector) || member.kind === 'Pod');
    const forwarded: Stage[] = spec.applyOnForward ? ['forward'] : [];
    return {
      tier: spec.tier,
      order: spec.order ?? Infinity,
      id: `${name}/${namespace}/${kind}`,
      stages: spec.preDNAT ? ['preDnat'] : ['normal', ...forwarded],
      governs: (member, direction) => spec.types.includes(TYPES[direction]) && selects(member),
      actions: (probe, direction) =>
        (spec[direction] ?? [])
          .filter((rule: any) => this.matchesCalicoRule(rule, namespace, probe))
          .map(({ action }: any) => action),
    };
  }

  private matchesCalicoRule({ icmp, notICMP, ...rule }: any, namespace: string, probe: Probe): boolean {
    if ((icmp && icmp.type !== probe.port) || notICMP?.type === probe.port) return false;
    const [clients, servers] = [
      this.selectedAt(rule.source, namespace, probe.from),
      this.selectedAt(rule.destination, namespace, probe.to),
    ];
    if (!clients || !servers) return false;
    const portName = servers.map((member) => this.portName(member, probe)).find(Boolean);
    const destination: End = { address: probe.to, port: probe.port, portName };
    const withoutSelector = (end: any) => ({ ...end, selector: undefined });
    return felixMatches(
      { ...rule, source: withoutSelector(rule.source), destination: withoutSelector(rule.destination) },
      { protocol: NUMBERS[probe.protocol], source: { address: probe.from }, destination },
    );
  }

  /** The members at the address that one end of a rule takes, or undefined if that end does not match. */
  private selectedAt(end: any = {}, namespace: string, address: string): Member[] | undefined {
    const { selector, notSelector, namespaceSelector, serviceAccounts } = end;
    const isExcluded = ({ labels }: Member) => Boolean(notSelector) && felixSelects(notSelector, labels);
    const members = this.at(address);
    if (!selector && !namespaceSelector && !serviceAccounts && !(namespace && notSelector)) {
      return members.some(isExcluded) ? undefined : members;
    }
    const selected = members.filter(
      (member) =>
        (namespaceSelector
          ? selectsNamespace(namespaceSelector, member)
          : !namespace || member.object.metadata.namespace === namespace) &&
        (!selector || felixSelects(selector, member.labels)) &&
        (!serviceAccounts?.names || serviceAccounts.names.includes(member.object.spec.serviceAccountName)) &&
        (!serviceAccounts?.selector || felixSelects(serviceAccounts.selector, member.accountLabels ?? {})) &&
        !isExcluded(member),
    );
    return selected.length > 0 ? selected : undefined;
  }

  private isSelectedPod(member: Member | undefined, { podSelector = {}, namespaceSelector }: any, namespace?: string) {
    return (
      member?.kind === 'Pod' &&
      kubernetesSelects(podSelector, member.labels) &&
      (namespaceSelector
        ? kubernetesSelects(namespaceSelector, member.namespaceLabels!)
        : member.object.metadata.namespace === namespace)
    );
  }

  private kubernetesPolicy({ metadata: { name, namespace }, spec }: any): Policy {
    const types = spec.policyTypes ?? ['Ingress', ...(spec.egress?.length > 0 ? ['Egress'] : [])];
    const isPeer = ({ ipBlock, ...selectors }: any, address: string) =>
      ipBlock
        ? inRange(ipBlock.cidr, address) && !ipBlock.except?.some((net: string) => inRange(net, address))
        : this.isSelectedPod(this.podAt(address), selectors, namespace);
    const isPort = ({ protocol = 'TCP', port, endPort = port }: any, probe: Probe) => {
      if (protocol !== probe.protocol || port === undefined) return protocol === probe.protocol;
      return port <= probe.port && probe.port <= endPort;
    };
    const matches = ({ from, to, ports = [] }: any, probe: Probe, direction: Direction) => {
      const peers: any[] = (from ?? to)?.length > 0 ? (from ?? to) : [undefined];
      return peers.some((peer) => {
        if (peer && !isPeer(peer, peerAddress(probe, direction))) return false;
        const namesPods = direction === 'egress' && peer && !peer.ipBlock;
        const owners = namesPods ? [this.podAt(probe.to)] : this.at(probe.to);
        const isNamed = ({ protocol = 'TCP', port }: any) =>
          port && protocol === probe.protocol && owners.some((owner) => this.portName(owner, probe) === port);
        return ports.length === 0 || ports.some((port: any) => isPort(port, probe) || isNamed(port));
      });
    };
    return {
      tier: 'default',
      order: 1000,
      id: `${name}/${namespace}/KubernetesNetworkPolicy`,
      stages: ['normal'],
      governs: (member, direction) => types.includes(TYPES[direction]) && this.isSelectedPod(member, spec, namespace),
      actions: (probe, direction) =>
        spec[direction]?.some((rule: any) => matches(rule, probe, direction)) ? ['Allow'] : [],
    };
  }

  private clusterPolicy({ metadata: { name }, spec }: any): Policy {
    const isPeer = ({ networks, namespaces, pods }: any, address: string) => {
      if (networks) return networks.some((net: string) => inRange(net, address));
      if (pods) return this.isSelectedPod(this.podAt(address), pods);
      return this.at(address).some(
        ({ namespaceLabels }) => namespaceLabels && kubernetesSelects(namespaces, namespaceLabels),
      );
    };
    const matches = ({ from, to, protocols }: any, probe: Probe, direction: Direction) =>
      (from ?? to).some((peer: any) => isPeer(peer, peerAddress(probe, direction))) &&
      (protocols?.some((each: any) => each[probe.protocol.toLowerCase()]?.destinationPort.number === probe.port) ??
        true);
    const subject = spec.subject.pods ?? { namespaceSelector: spec.subject.namespaces };
    return {
      tier: spec.tier === 'Admin' ? 'kube-admin' : 'kube-baseline',
      order: spec.priority,
      id: `${name}//KubernetesClusterNetworkPolicy`,
      stages: ['normal'],
      governs: (member, direction) => spec[direction]?.length > 0 && this.isSelectedPod(member, subject),
      actions: (probe, direction) =>
        spec[direction]
          .filter((rule: any) => matches(rule, probe, direction))
          .map(({ action }: any) => (action === 'Accept' ? 'Allow' : action)),
    };
  }
}

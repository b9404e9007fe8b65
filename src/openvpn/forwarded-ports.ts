import { ApiObject } from 'cdk8s';
import { CalledPort, callerFlows, callerList, checkCallers, OpenVpnCaller } from './callers';
import { portMatch } from './firewall';
import { PodConfig } from './pod-config';
import { ipv4Address, serviceName, tcpOrUdpPort } from './values';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { GrantClaim } from '../model/claims';
import { ConstructContext } from '../network/construct-context';
import { IpAddress } from '../values/address';
import { sortedBy } from '../values/lists';
import { optional, refine, struct } from '../values/parse';
import { Port, portNumber } from '../values/port';
import { PropPath } from '../values/prop-path';

/** A target at the other end of the tunnel, which pods reach through a Service. */
export interface OpenVpnForwardedPortOptions {
  /** The target's IPv4 address. */
  readonly address: string;
  /** The target's TCP or UDP port: a single port, not a range. The Service uses the same port. */
  readonly port: Port;
  /**
   * The port of the OpenVPN pod that forwards to the target. Each forwarded port needs a different one.
   *
   * @default - the same as `port`
   */
  readonly podPort?: number;
  /**
   * The pods that a `CalicoDefaultDeny` lets through to the port. With an empty list, only your own policies do.
   *
   * @default - required under a default-deny; without one, every pod can call the port
   */
  readonly callers?: OpenVpnCaller[];
}

export interface ForwardedPort {
  readonly name: string;
  readonly address: IpAddress;
  readonly port: Port;
  readonly podPort: number;
  readonly service: ApiObject;
  readonly ingress: CalledPort;
}

const singlePort = refine(tcpOrUdpPort, (port, propPath) => {
  const isSingle = port.first !== undefined && port.first === port.last;
  return isSingle ? port : propPath.invalid(port, 'is more than one port; give one, such as Port.tcp(5432)');
});

const parseOptions = struct<OpenVpnForwardedPortOptions>()({
  address: ipv4Address,
  port: singlePort,
  podPort: optional(portNumber),
  callers: callerList,
});

/** The fields of a Service in front of an OpenVPN pod, which listens on IPv4 only. */
export function serviceBase({ pods, network }: PodConfig): k8s.ServiceSpec {
  const isDualStack = network._facts.serviceCidrs.some(({ family }) => family === 6);
  return { selector: pods.labels, ipFamilies: isDualStack ? ['IPv4'] : undefined };
}

function forwardingService(config: PodConfig, name: string, port: Port, podPort: number): Manifest {
  const servicePort = { protocol: port.protocol, port: port.first!, targetPort: k8s.IntOrString.fromNumber(podPort) };
  return k8s.KubeService.manifest({
    metadata: { name, namespace: config.namespace, labels: config.pods.labels },
    spec: { ...serviceBase(config), ports: [servicePort] },
  });
}

/** The forwarded ports of one pod. */
export class ForwardedPorts {
  private readonly ports: ForwardedPort[] = [];
  /** What uses each of the pod's ports, by keys such as `UDP 1194`. */
  private readonly portUsers: Map<string, string>;

  /** @param openVpnPorts the ports that OpenVPN itself listens on, such as `UDP 1194` */
  constructor(
    private readonly context: ConstructContext,
    private readonly config: PodConfig,
    openVpnPorts: readonly string[] = [],
  ) {
    this.portUsers = new Map(openVpnPorts.map((port) => [port, 'OpenVPN']));
    const { exporter } = config;
    if (!exporter) return;
    if (this.portUsers.has(`TCP ${exporter.port}`)) {
      context.propPath.at('exporter').at('port').invalid(exporter.port, "is OpenVPN's own; pick another");
    }
    this.portUsers.set(`TCP ${exporter.port}`, 'the exporter');
  }

  /** Keeps a TCP port of the pod for another use, such as `the updater's metrics`. */
  public reserve(port: number, user: string, propPath: PropPath): void {
    const portUser = this.portUsers.get(`TCP ${port}`);
    if (portUser) propPath.invalid(port, `is taken by ${portUser}; pick another`);
    this.portUsers.set(`TCP ${port}`, user);
  }

  /** Sorted by name. */
  public get all(): ForwardedPort[] {
    return sortedBy(this.ports, ({ name }) => name);
  }

  /** Adds the Service, and returns its name in the cluster's DNS. */
  public add(givenName: string, options: OpenVpnForwardedPortOptions): string {
    const { context, config } = this;
    const name = serviceName()(givenName, context.propPath.at('addForwardedPort name'));
    const title = `forwarded port "${name}"`;
    const propPath = context.propPath.at(title);
    const parsed = parseOptions(options, propPath);
    const { address, port } = parsed;
    const podPort = parsed.podPort ?? port.first!;

    const portKey = `${port.protocol} ${podPort}`;
    const portUser = this.portUsers.get(portKey);
    if (portUser) propPath.at('podPort').invalid(podPort, `is taken by ${portUser}; set podPort to a free port`);
    this.portUsers.set(portKey, `the ${title}`);

    const service = context.addObject(forwardingService(config, name, port, podPort));
    const ingress: CalledPort = {
      purpose: `forwarded port ${name}`,
      pods: config.pods,
      protocol: port.protocol,
      ports: [podPort, podPort],
      callers: parsed.callers,
      prop: `${title}.callers`,
    };
    checkCallers(context, ingress);
    this.ports.push({ name, address, port, podPort, service, ingress });
    return `${name}.${config.namespace}.svc.${config.network._facts.clusterDomain}`;
  }
}

/** Claims the flows and grants of a pod's forwarded ports, including those that are added later. */
export function claimForwardedPorts(
  context: ConstructContext,
  { namespace }: PodConfig,
  forwarded: ForwardedPorts,
): void {
  context.claim('podFlows', () => forwarded.all.flatMap(({ ingress }) => callerFlows(ingress)));
  context.claim('grants', () =>
    forwarded.all.map(({ name, address, port }): GrantClaim => ({
      grantee: { kind: 'service', namespace, name },
      target: { kind: 'address' },
      cidrs: [address.toCidr()],
      ports: [port],
    })),
  );
}

/** The iptables rules for forwarded ports. */
export function forwardingRules(ports: readonly ForwardedPort[]): { accept: string[]; translate: string[] } {
  return { accept: ports.map(acceptMatch), translate: ports.map(dnatRule) };
}

/** Requiring DNAT keeps out a packet that was routed to the pod with the target's own address. */
function acceptMatch({ address, port }: ForwardedPort): string {
  return `! -i tun0 -o tun0 -d ${address} ${portMatch(port)} -m conntrack --ctstate DNAT`;
}

function dnatRule({ address, port, podPort }: ForwardedPort): string {
  const protocol = port.protocol.toLowerCase();
  return `! -i tun0 -p ${protocol} --dport ${podPort} -j DNAT --to-destination ${address}:${port.first}`;
}

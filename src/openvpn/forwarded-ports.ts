import { ApiObject } from 'cdk8s';
import { portMatch } from './firewall';
import { PodConfig } from './pod';
import { ipv4Address, serviceName, tcpOrUdpPort, Transport } from './values';
import { k8s } from '../kube/k8s';
import { GrantClaim, PodFlowClaim } from '../model/claims';
import { ConstructContext } from '../network/construct-context';
import { IpAddress } from '../values/address';
import { sortedBy } from '../values/lists';
import { optional, refine, struct } from '../values/parse';
import { Port, portNumber } from '../values/port';

/** Something at the tunnel's other end that pods reach through a Service. */
export interface OpenVpnForwardedPortOptions {
  /** Its IPv4 address. */
  readonly address: string;
  /** Its one TCP or UDP port, which the Service has too. */
  readonly port: Port;
  /**
   * The port of the OpenVPN pod that leads to it. Each forwarded port needs its own.
   *
   * @default - the same as `port`
   */
  readonly podPort?: number;
}

export interface ForwardedPort {
  readonly name: string;
  readonly address: IpAddress;
  readonly port: Port;
  readonly podPort: number;
  readonly service: ApiObject;
}

const parseOptions = struct<OpenVpnForwardedPortOptions>()({
  address: ipv4Address,
  port: refine(tcpOrUdpPort, (port, propPath) =>
    port.first !== undefined && port.first === port.last
      ? port
      : propPath.invalid(port, 'is more than one port; give one, such as Port.tcp(5432)'),
  ),
  podPort: optional(portNumber),
});

/** The fields of a Service in front of an OpenVPN pod, which listens on IPv4 alone. */
export function serviceBase({ pods, network }: PodConfig): k8s.ServiceSpec {
  return { selector: pods.labels, ipFamilies: network._facts.serviceCidrs.length > 1 ? ['IPv4'] : undefined };
}

/** The forwarded ports of one pod. */
export class ForwardedPorts {
  private readonly ports: ForwardedPort[] = [];
  /** Who has each of the pod's ports. */
  private readonly holders: Map<string, string>;

  /** @param listening the ports that OpenVPN itself has, such as `UDP 1194` */
  constructor(
    private readonly context: ConstructContext,
    private readonly config: PodConfig,
    listening: readonly string[] = [],
  ) {
    this.holders = new Map(listening.map((port) => [port, 'OpenVPN']));
    const { exporter } = config;
    if (!exporter) return;
    if (this.holders.has(`TCP ${exporter.port}`)) {
      context.propPath.at('exporter').at('port').invalid(exporter.port, "is OpenVPN's own; pick another");
    }
    this.holders.set(`TCP ${exporter.port}`, 'the exporter');
  }

  /** By name. */
  public get all(): ForwardedPort[] {
    return sortedBy(this.ports, ({ name }) => name);
  }

  /** Adds the Service, and returns its name in the cluster's DNS. */
  public add(given: string, options: OpenVpnForwardedPortOptions): string {
    const {
      context,
      config: { pods, namespace, network },
    } = this;
    const name = serviceName()(given, context.propPath.at('addForwardedPort name'));
    const propPath = context.propPath.at(`forwarded port "${name}"`);
    const { address, port, podPort = port.first! } = parseOptions(options, propPath);
    const protocol = port.protocol as Transport;
    const holder = this.holders.get(`${protocol} ${podPort}`);
    if (holder) propPath.at('podPort').invalid(podPort, `is taken by ${holder}; set podPort to a free port`);
    this.holders.set(`${protocol} ${podPort}`, `the forwarded port "${name}"`);

    const service = context.addObject(
      k8s.KubeService.manifest({
        metadata: { name, namespace, labels: pods.labels },
        spec: {
          ...serviceBase(this.config),
          ports: [{ protocol, port: port.first!, targetPort: k8s.IntOrString.fromNumber(podPort) }],
        },
      }),
    );
    this.ports.push({ name, address, port, podPort, service });
    return `${name}.${namespace}.svc.${network._facts.clusterDomain}`;
  }
}

/** Claims the flows and grants of a pod's forwarded ports, whenever they are added. */
export function claimForwardedPorts(
  context: ConstructContext,
  { pods, namespace }: PodConfig,
  forwarded: ForwardedPorts,
): void {
  context.claim('podFlows', () =>
    forwarded.all.map(({ name, port, podPort }): PodFlowClaim => ({
      purpose: `forwarded port ${name}`,
      pods,
      direction: 'ingress',
      peers: ['pods'],
      protocol: port.protocol,
      ports: [podPort, podPort],
    })),
  );
  context.claim('grants', () =>
    forwarded.all.map(({ name, address, port }): GrantClaim => ({
      grantee: { kind: 'service', namespace, name },
      target: { kind: 'address' },
      cidrs: [address.toCidr()],
      ports: [port],
    })),
  );
}

/** The firewall's part in forwarded ports. A packet that was routed to the pod with the target's own address is not let through. */
export function forwardingRules(ports: readonly ForwardedPort[]): { accept: string[]; translate: string[] } {
  return {
    accept: ports.map(
      ({ address, port }) => `! -i tun0 -o tun0 -d ${address} ${portMatch(port)} -m conntrack --ctstate DNAT`,
    ),
    translate: ports.map(
      ({ address, port, podPort }) =>
        `! -i tun0 -p ${port.protocol.toLowerCase()} --dport ${podPort} -j DNAT --to-destination ${address}:${port.first}`,
    ),
  };
}

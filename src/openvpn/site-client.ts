import { Construct } from 'constructs';
import { DNS_PORTS, Egress } from './egress';
import { claimForwardedPorts, ForwardedPort, ForwardedPorts, OpenVpnForwardedPortOptions } from './forwarded-ports';
import { OpenVpnSite } from './peers';
import { deployment } from './pod';
import { SiteAttributes, siteAttributes } from './site-attributes';
import { OpenVpnSiteClientProps, parseSiteClientProps, resolveSiteClient, SiteConfig } from './site-config';
import { siteFiles } from './site-files';
import { SERVER_PORT } from './values';
import { Component, propPathOf } from '../kube/component';
import { k8s } from '../kube/k8s';
import { PodFlowClaim, RangeClaim } from '../model/claims';
import { ConstructContext } from '../network/construct-context';
import { IpAddress } from '../values/address';
import { Port } from '../values/port';

/** A site's own end of the tunnel: it dials the gateway, and passes its calls on to the site's ranges. */
export class OpenVpnSiteClient extends Component {
  /** The name of its Deployment. */
  public readonly name: string;
  /** The namespace of its objects, and of the Secrets that it reads. */
  public readonly namespace: string;

  private readonly forwarded: ForwardedPorts;

  constructor(scope: Construct, id: string, props: OpenVpnSiteClientProps) {
    super(scope, id);
    const parsed = parseSiteClientProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    // The gateway can still grant the site more, so its attributes are read anew each time.
    const readSite = (): SiteAttributes => siteAttributes(parsed.site.attributes, context.propPath.at('site'));
    const config = resolveSiteClient(context, parsed, readSite());
    const {
      name,
      namespace,
      pods: { labels },
    } = config;
    this.name = name;
    this.namespace = namespace;
    this.forwarded = new ForwardedPorts(context, config);

    claimSite(context, config, readSite);
    claimForwardedPorts(context, config, this.forwarded);
    context.check(() => ungrantedPorts(readSite(), this.forwarded.all));
    const gateway = parsed.site instanceof OpenVpnSite ? parsed.site._registry.config : undefined;
    if (gateway && gateway.exposure.host === undefined && gateway.network !== config.network) {
      context.warn(
        'openvpn-internal-gateway',
        `only the gateway's own cluster resolves ${gateway.remote.host}; give the gateway an exposure with a host`,
      );
    }

    const files = (): Record<string, string> => siteFiles(config, readSite(), this.forwarded.all);
    context.addLazyObject(() => k8s.KubeConfigMap.manifest({ metadata: { name, namespace, labels }, data: files() }));
    // Liveness ignores the gateway: its outage must not restart every site.
    context.addLazyObject(() =>
      deployment(context, config, { replicas: 1, readiness: ['tunnel'], liveness: ['keys'], contents: files() }),
    );
    context.writeInOrder(() => this.forwarded.all.map(({ service }) => service));
  }

  /**
   * Lets pods, which have no route across the tunnel, reach one port that the site was granted.
   *
   * @param name the name of the Service that pods call
   * @returns that Service's name in the cluster's DNS
   */
  public addForwardedPort(name: string, options: OpenVpnForwardedPortOptions): string {
    return this.forwarded.add(name, options);
  }
}

function ungrantedPorts(site: SiteAttributes, forwarded: readonly ForwardedPort[]): string[] {
  return forwarded
    .filter(({ address }) => !site.routes.some((route) => route.contains(address)))
    .map(
      ({ name, address }) =>
        `forwarded port "${name}".address ${address} is not granted to site "${site.name}"; add it to the site's access, or correct the address`,
    );
}

function claimSite(context: ConstructContext, config: SiteConfig, readSite: () => SiteAttributes): void {
  const site = readSite();
  const { host, port, protocol, clientCidr } = site;
  context.claim('ranges', { prop: "the site's clientCidr", cidr: clientCidr, role: 'tunnel', podLocal: true });
  // The pod routes these into the tunnel, so they must not be ranges of its own cluster.
  context.claim('ranges', () =>
    readSite().routes.map((cidr): RangeClaim => ({
      prop: "the site's access to",
      cidr,
      role: 'remote',
      mayOverlap: ['remote'],
      podLocal: true,
    })),
  );
  context.claim('neighbours', { kind: 'vpnGateway', name: String(host), protocol, port });
  context.claim('podFlows', () => egressOf(config, site));
}

function egressOf(config: SiteConfig, { host, port, protocol, cidrs }: SiteAttributes): PodFlowClaim[] {
  const egress = new Egress(config);
  const portOf = (number: number): Port => (protocol === 'UDP' ? Port.udp(number) : Port.tcp(number));
  egress.add('its gateway', [host instanceof IpAddress ? host.toCidr() : 'anywhere'], portOf(port));
  // For a gateway in the same cluster, a policy sees the pod behind the Service.
  egress.add('a gateway in this cluster', ['pods'], portOf(SERVER_PORT));
  if (!(host instanceof IpAddress)) {
    const { dnsIp } = config.network._facts;
    if (dnsIp) egress.to(dnsIp.toCidr(), DNS_PORTS);
    else DNS_PORTS.forEach((dnsPort) => egress.add('cluster DNS', ['pods'], dnsPort));
  }
  for (const range of [...cidrs, ...config.netmap.map(({ to }) => to)]) egress.to(range, []);
  return egress.flows;
}

import { Construct } from 'constructs';
import { DNS_PORTS, Egress } from './egress';
import { ForwardedPorts, OpenVpnForwardedPortOptions } from './forwarded-ports';
import { OpenVpnSite } from './peers';
import { deployment } from './pod';
import { SiteAttributes, siteAttributes } from './site-attributes';
import { OpenVpnSiteClientProps, parseSiteClientProps, resolveSiteClient, SiteConfig } from './site-config';
import { siteFiles } from './site-files';
import { SERVER_PORT } from './values';
import { Component, propPathOf } from '../kube/component';
import { k8s } from '../kube/k8s';
import { ConstructContext } from '../network/construct-context';
import { defineWarning } from '../network/warnings';
import { IpAddress } from '../values/address';
import { Port } from '../values/port';

const INTERNAL_GATEWAY = defineWarning('openvpn-internal-gateway', "An OpenVPN site client dials a name that only the gateway's own cluster resolves.");

/** A site's own end of the tunnel: it dials the gateway, and passes its calls on to the site's ranges. */
export class OpenVpnSiteClient extends Component {
  /** The name of its Deployment. */
  public readonly name: string;
  /** The namespace of its objects, and of the Secrets that it reads. */
  public readonly namespace: string;

  private readonly forwarded: ForwardedPorts;
  private readonly claimedRoutes = new Set<string>();

  constructor(scope: Construct, id: string, props: OpenVpnSiteClientProps) {
    super(scope, id);
    const parsed = parseSiteClientProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const readSite = (): SiteAttributes => siteAttributes(parsed.site.attributes, context.propPath.at('site'));
    let site = readSite();
    const config = resolveSiteClient(context, parsed, site);
    const { name, namespace, pods: { labels } } = config;
    this.name = name;
    this.namespace = namespace;
    this.forwarded = new ForwardedPorts(context, config);

    enterSite(context, config, site);
    this.claimRoutes(context, site);
    if (parsed.site instanceof OpenVpnSite) {
      const { _registry: registry, _peer: peer } = parsed.site;
      registry.onGrant(peer, () => {
        site = readSite();
        this.claimRoutes(context, site);
      });
      if (registry.config.exposure.host === undefined && registry.config.network !== config.network) {
        context.warn(INTERNAL_GATEWAY, `only the gateway's own cluster resolves ${site.host}; give the gateway an exposure with a host`);
      }
    }
    context.check(() => this.forwarded.all.filter(({ address }) => !site.routes.some((route) => route.contains(address))).map((port) =>
      `forwarded port "${port.name}".address ${port.address} is not granted to site "${site.name}"; add it to the site's access, or correct the address`));

    const files = (): Record<string, string> => siteFiles(config, site, this.forwarded.all);
    context.addLazyObject(() => k8s.KubeConfigMap.manifest({ metadata: { name, namespace, labels }, data: files() }));
    // Liveness ignores the gateway: its outage must not restart every site.
    context.addLazyObject(() => deployment(context, config, { replicas: 1, readiness: ['tunnel'], liveness: ['keys'], contents: files() }));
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

  /** The pod routes these into the tunnel, so they must not be ranges of its own cluster. */
  private claimRoutes(context: ConstructContext, { routes }: SiteAttributes): void {
    for (const cidr of routes.filter((route) => !this.claimedRoutes.has(String(route)))) {
      this.claimedRoutes.add(String(cidr));
      context.enter('ranges', { prop: "the site's access to", cidr, role: 'remote', mayOverlap: ['remote'], reach: this });
    }
  }
}

function enterSite(context: ConstructContext, config: SiteConfig, { host, port, protocol, clientCidr, cidrs }: SiteAttributes): void {
  context.enter('ranges', { prop: "the site's clientCidr", cidr: clientCidr, role: 'tunnel', reach: context.construct });
  context.enter('neighbours', { name: String(host), kind: 'vpnGateway', link: `OpenVPN, ${protocol} ${port}` });
  const egress = new Egress(context, config);
  const portOf = (number: number): Port => (protocol === 'UDP' ? Port.udp(number) : Port.tcp(number));
  egress.enter('its gateway', [host instanceof IpAddress ? host.toCidr() : 'anywhere'], portOf(port));
  // For a gateway in the same cluster, a policy sees the pod behind the Service.
  egress.enter('a gateway in this cluster', ['pods'], portOf(SERVER_PORT));
  if (!(host instanceof IpAddress)) {
    const { dnsIp } = config.network._facts;
    if (dnsIp) egress.to(dnsIp.toCidr(), DNS_PORTS);
    else DNS_PORTS.forEach((dnsPort) => egress.enter('cluster DNS', ['pods'], dnsPort));
  }
  for (const range of [...cidrs, ...config.netmap.map(({ to }) => to)]) egress.to(range, []);
}

import { Construct } from 'constructs';
import { Component, propPathOf } from '../../kube/component';
import { deployment } from '../deployment';
import { claimForwardedPorts, ForwardedPort, ForwardedPorts, OpenVpnForwardedPortOptions } from '../forwarded-ports';
import { OpenVpnSite } from '../gateway/peers';
import { IOpenVpnSite, SiteAttributes, siteAttributes } from '../site-attributes';
import { claimSite } from './site-claims';
import { OpenVpnSiteClientProps, parseSiteClientProps, resolveSiteClient, SiteConfig } from './site-config';
import { siteFiles } from './site-files';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';

/**
 * The site's end of a tunnel: a pod that connects to an `OpenVpnGateway`, and forwards the gateway's traffic to the
 * site's CIDRs.
 */
export class OpenVpnSiteClient extends Component {
  /** The name of the Deployment. */
  public readonly name: string;
  /** The namespace of the site client's objects, and of the Secrets that the site client reads. */
  public readonly namespace: string;

  private readonly forwarded: ForwardedPorts;

  constructor(scope: Construct, id: string, props: OpenVpnSiteClientProps) {
    super(scope, id);
    const parsed = parseSiteClientProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    // The gateway can still grant the site more access, so the attributes are read again each time.
    const readSite = (): SiteAttributes => siteAttributes(parsed.site.attributes, context.propPath.at('site'));
    const config = resolveSiteClient(context, parsed, readSite());
    this.name = config.name;
    this.namespace = config.namespace;
    this.forwarded = new ForwardedPorts(context, config);

    claimSite(context, config, readSite);
    claimForwardedPorts(context, config, this.forwarded);
    context.check(() => forwardedPortProblems(readSite(), this.forwarded.all));
    warnOfInternalGateway(context, config, parsed.site);

    const files = (): Record<string, string> => siteFiles(config, readSite(), this.forwarded.all);
    context.addLazyObject(() => configMap(config, files()));
    // The liveness probe ignores the tunnel, because an outage of the gateway must not restart every site.
    context.addLazyObject(() =>
      deployment(context, config, { replicas: 1, readiness: ['tunnel'], liveness: ['keys'], contents: files() }),
    );
    context.writeInOrder(() => this.forwarded.all.map(({ service }) => service));
  }

  /**
   * Adds a Service through which pods reach one port that the site has access to. Pods have no route across the tunnel
   * otherwise.
   *
   * @param name the name of the Service that pods call
   * @returns that Service's name in the cluster's DNS
   */
  public addForwardedPort(name: string, options: OpenVpnForwardedPortOptions): string {
    return this.forwarded.add(name, options);
  }
}

function configMap({ name, namespace, pods }: SiteConfig, data: Record<string, string>): Manifest {
  return k8s.KubeConfigMap.manifest({ metadata: { name, namespace, labels: pods.labels }, data });
}

function warnOfInternalGateway(context: ConstructContext, config: SiteConfig, site: IOpenVpnSite): void {
  // The gateway's exposure is known only if the gateway is in this app.
  if (!(site instanceof OpenVpnSite)) return;
  const gateway = site._registry.config;
  if (gateway.exposure.host === undefined && gateway.network !== config.network) {
    context.warn(
      'openvpn-internal-gateway',
      `only the gateway's own cluster resolves ${gateway.remote.host}; give the gateway an exposure with a host`,
    );
  }
}

function forwardedPortProblems(site: SiteAttributes, forwarded: readonly ForwardedPort[]): string[] {
  const notGranted = forwarded.filter(({ address }) => !site.routes.some((route) => route.contains(address)));
  return notGranted.map(
    ({ name, address }) =>
      `forwarded port "${name}".address ${address} is not granted to site "${site.name}"; ` +
      "add it to the site's access, or correct the address",
  );
}

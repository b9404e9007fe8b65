import { CalledPort, callerFlows, checkCallers } from './callers';
import { Credentials } from './pki';
import { PodOptions } from './pod-options';
import { serviceName } from './values';
import { nameOf } from '../kube/component';
import { SecretKeyRef } from '../kube/secret-key-ref';
import { PodSet } from '../model/claims';
import { ConstructContext } from '../network/construct-context';
import { claimMetricsTarget, namedScrapers } from '../network/metrics';
import { resolveNamespace } from '../network/namespace';
import { Cidr } from '../values/address';

const NAMESPACE_PREFIX = 'openvpn-';

type Exporter = NonNullable<PodOptions['exporter']>;

/** What the pod of a gateway or of a site client is rendered from. */
export interface PodConfig extends Omit<PodOptions, 'name' | 'namespace'> {
  readonly name: string;
  readonly namespace: string;
  readonly pods: PodSet;
  readonly credentials: Credentials;
  readonly tlsCrypt?: SecretKeyRef;
}

/** Resolves the pod's name, namespace and labels, and claims the flow to its metrics port. */
export function resolvePod(
  context: ConstructContext,
  options: PodOptions,
  appName: string,
): Pick<PodConfig, 'name' | 'namespace' | 'pods'> {
  requireIpv4(context, options);
  const name = nameOf(context.construct, options.name, serviceName(NAMESPACE_PREFIX.length));
  // The prefix keeps a gateway that is named after a tenant from taking over the tenant's namespace.
  const namespace = resolveNamespace(context, {
    given: options.namespace,
    own: NAMESPACE_PREFIX + name,
    followsChart: true,
    level: 'privileged',
  });
  const pods = { namespace, labels: { 'app.kubernetes.io/name': appName, 'app.kubernetes.io/instance': name } };
  warnOfLowCpuLimit(context, options);
  const kind = appName === 'openvpn-gateway' ? 'vpn-gateway' : 'vpn-site-client';
  if (options.exporter) {
    claimMetricsFlow(context, pods, options.exporter);
    claimMetricsTarget(context, { kind, pods, port: options.exporter.port, hostNetwork: false });
  } else {
    context.claim('metricsGaps', { state: 'off', prop: 'exporter' });
  }
  return { name, namespace, pods };
}

function requireIpv4(context: ConstructContext, { network }: PodOptions): void {
  const hasIpv4 = (cidrs: readonly Cidr[]): boolean => cidrs.some(({ family }) => family === 4);
  if (hasIpv4(network._facts.podCidrs) && hasIpv4(network._facts.serviceCidrs)) return;
  const problem = 'lacks IPv4 pods or Services, and the OpenVPN constructs do not carry IPv6; use a cluster with IPv4';
  context.propPath.at('network').invalid(network.node.path, problem);
}

function warnOfLowCpuLimit(context: ConstructContext, options: PodOptions): void {
  const { cpu } = options.resources.limits;
  if (cpu?.amount < 0.5) {
    context.warn(
      'openvpn-cpu-limit',
      `resources.limits.cpu ${cpu.text} throttles all traffic in the tunnel; give at least 500m, or no limit`,
    );
  }
}

/** The traffic from the scrapers to one port of the pod. */
export function metricsPort(purpose: string, pods: PodSet, port: number, { callers }: Exporter): CalledPort {
  return { purpose, pods, protocol: 'TCP', ports: [port, port], callers, prop: 'exporter.callers' };
}

function claimMetricsFlow(context: ConstructContext, pods: PodSet, exporter: Exporter): void {
  const metrics = metricsPort('OpenVPN metrics', pods, exporter.port, exporter);
  // The scrapers that a `NetworkMonitoring` names are callers enough.
  checkCallers(exporter.callers ? context : context.onlyWhile(() => !namedScrapers(context)), metrics);
  context.claim('podFlows', () => callerFlows(metrics));
}

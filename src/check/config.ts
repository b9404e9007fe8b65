import { Construct } from 'constructs';
import { cronSchedule } from './cron';
import { NetworkCheckKind, NetworkCheckProps } from './network-check-props';
import { Network } from './program/protocol';
import { nameOf, propPathOf } from '../kube/component';
import { workload, WORKLOAD_FIELDS } from '../kube/workload-options';
import { clusterNetwork } from '../network/cluster-network';
import { ConstructContext } from '../network/construct-context';
import { resolveNamespace } from '../network/namespace';
import { mtu } from '../values/mtu';
import { dnsLabel } from '../values/names';
import { distinct, integer, listOf, memberOf, optional, refine, struct, text, withDefault } from '../values/parse';

// A CronJob's name has 52 characters at most, and a Job's 63.
const MAX_NAME_LENGTH = 40;

const checkName = refine(dnsLabel, (name, propPath) => {
  if (name.length > MAX_NAME_LENGTH) propPath.invalid(name, `is too long; use at most ${MAX_NAME_LENGTH} characters`);
  if (!/^[a-z]/.test(name)) propPath.invalid(name, "cannot be a Service's name; start it with a letter");
  return name;
});

const parseProps = struct<NetworkCheckProps>()({
  ...WORKLOAD_FIELDS,
  network: clusterNetwork,
  name: optional(text),
  namespace: optional(dnsLabel),
  // The agents are unprivileged, so they cannot bind a port below 1024.
  port: withDefault(integer(1024, 65535), 9779),
  maxPeers: withDefault(integer(1, 50), 10),
  intervalSeconds: withDefault(integer(1, 3600), 30),
  probeTimeoutSeconds: withDefault(integer(1, 60), 2),
  timeoutSeconds: withDefault(integer(0, 86400), 300),
  schedule: optional(cronSchedule),
  podMtu: optional(mtu),
  skipChecks: withDefault(distinct(listOf(memberOf(NetworkCheckKind, 'NetworkCheckKind'))), []),
  job: workload,
});

/** `NetworkCheckProps`, validated and with their defaults. */
export interface CheckConfig extends ReturnType<typeof parseProps> {
  readonly context: ConstructContext;
  readonly name: string;
  readonly namespace: string;
  /** The name of the agents' DaemonSet and Service, for the pod network and for the host network. */
  readonly agents: Readonly<Record<Network, string>>;
}

export function resolveConfig(construct: Construct, given: NetworkCheckProps): CheckConfig {
  const props = parseProps(given, propPathOf(construct));
  const context = props.network._contextOf(construct);
  const name = nameOf(construct, props.name, checkName);
  const namespace = resolveNamespace(context, {
    given: props.namespace,
    own: `netfabric-${name}`,
    followsChart: true,
    level: 'privileged',
  });
  return { ...props, context, name, namespace, agents: { pod: `${name}-pod`, host: `${name}-host` } };
}

export const COMPONENT_LABEL = 'app.kubernetes.io/component';

/** The values of `COMPONENT_LABEL`. */
export type CheckComponent = `${Network}-agent` | 'job';

/** The labels that all the check's pods share, or the labels of one component's pods. */
export function labelsOf({ name }: CheckConfig, component?: CheckComponent): Record<string, string> {
  return {
    'app.kubernetes.io/name': 'network-check',
    'app.kubernetes.io/instance': name,
    ...(component && { [COMPONENT_LABEL]: component }),
  };
}

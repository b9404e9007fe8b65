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
const LONGEST_NAME = 40;

const checkName = refine(dnsLabel, (name, propPath) => {
  if (name.length > LONGEST_NAME) propPath.invalid(name, `is too long; use at most ${LONGEST_NAME} characters`);
  return /^[a-z]/.test(name) ? name : propPath.invalid(name, "cannot be a Service's name; start it with a letter");
});

const parseProps = struct<NetworkCheckProps>()({
  ...WORKLOAD_FIELDS,
  network: clusterNetwork,
  name: optional(text),
  namespace: optional(dnsLabel),
  // The agents have no right to a lower one.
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

/** `NetworkCheckProps`, checked and settled. */
export interface CheckConfig extends ReturnType<typeof parseProps> {
  readonly context: ConstructContext;
  readonly name: string;
  readonly namespace: string;
  /** The name of each network's DaemonSet and Service. */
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

export type Part = `${Network}-agent` | 'job';

/** Those of all the check's pods, or of one part. */
export function labelsOf({ name }: CheckConfig, part?: Part): Record<string, string> {
  return {
    'app.kubernetes.io/name': 'network-check',
    'app.kubernetes.io/instance': name,
    ...(part && { [COMPONENT_LABEL]: part }),
  };
}

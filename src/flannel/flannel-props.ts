import { FLANNELD_FIELDS, FlanneldProps } from './flanneld-props';
import { CNI_FIELDS, CniProps } from '../cni/cni-options';
import { ContainerResources, WORKLOAD_FIELDS, WorkloadOptions } from '../kube/workload-options';
import { ClusterNetwork, clusterNetwork } from '../network/cluster-network';
import { dnsLabel } from '../values/names';
import { absentMeans, bool, optional, struct, withDefault } from '../values/parse';
import { portNumber } from '../values/port';

/** Options of the controller that enforces NetworkPolicy beside flanneld. */
export interface FlannelNetworkPolicyOptions {
  /**
   * Lets traffic pass unchecked while the controller is down and while a pod is new, as upstream does.
   *
   * @default false
   */
  readonly failOpen?: boolean;
  /**
   * The host port of the controller's metrics.
   *
   * @default 9080
   */
  readonly metricsPort?: number;
  /**
   * The controller's resource requests and limits.
   *
   * @default - requests of 100m CPU and 50Mi memory, and no limits
   */
  readonly resources?: ContainerResources;
}

/** Props of `Flannel`. */
export interface FlannelProps extends FlanneldProps, CniProps, WorkloadOptions {
  /** The cluster to install Flannel in. Every Node needs a `spec.podCIDR` within the cluster's pod CIDR. */
  readonly network: ClusterNetwork;
  /**
   * An existing namespace for the pods. The namespace must allow privileged pods.
   *
   * @default - `kube-flannel`, which is created
   */
  readonly namespace?: string;
  /**
   * Runs kube-network-policies beside flanneld. Without that controller, NetworkPolicy objects are accepted and
   * ignored, so one in the app is a hazard.
   *
   * @default false
   */
  readonly networkPolicy?: boolean;
  /**
   * Options of the controller that `networkPolicy` turns on.
   *
   * @default - the default of each option
   */
  readonly networkPolicyOptions?: FlannelNetworkPolicyOptions;
}

export const parsePolicyOptions = struct<FlannelNetworkPolicyOptions>()({
  failOpen: withDefault(bool, false),
  metricsPort: withDefault(portNumber, 9080),
  resources: WORKLOAD_FIELDS.resources,
});

export const parseFlannelProps = struct<FlannelProps>()({
  network: clusterNetwork,
  ...FLANNELD_FIELDS,
  ...CNI_FIELDS,
  ...WORKLOAD_FIELDS,
  namespace: optional(dnsLabel),
  networkPolicy: absentMeans('that no NetworkPolicy is enforced', withDefault(bool, false)),
  networkPolicyOptions: optional(parsePolicyOptions),
});

export type ParsedFlannelProps = ReturnType<typeof parseFlannelProps>;

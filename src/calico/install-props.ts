import { CalicoCrds, calicoCrds } from './crds/calico-crds';
import { CalicoDatastore, calicoDatastore } from './datastore';
import { felixSpec } from './felix/spec';
import { CalicoIdentities, calicoIdentities } from './identity';
import { KUBE_CONTROLLERS_METRICS_PORT } from './ports';
import { TyphaOptions, typhaOptions } from './typha-options';
import { versionNumber } from './version';
import * as crd from '../../imports/crd.projectcalico.org';
import { CNI_FIELDS, CniProps } from '../cni/cni-options';
import { workload, WorkloadOptions } from '../kube/workload-options';
import { ClusterNetwork, clusterNetwork } from '../network/cluster-network';
import { cidrs } from '../values/address';
import { dnsLabel } from '../values/names';
import { bool, memberOf, optional, Parsed, struct, withDefault } from '../values/parse';
import { portNumber } from '../values/port';

/** The data plane with which Felix enforces policy. */
export enum CalicoDataplane {
  /** iptables. */
  IPTABLES = 'Iptables',
  /** nftables. kube-proxy must be in its nftables mode, which needs Kubernetes 1.31. */
  NFTABLES = 'Nftables',
  /** eBPF, which also takes over Services. Requires the network's `apiServer`. */
  EBPF = 'BPF',
}

/** Prometheus metrics. Felix and Typha serve theirs on every address of the node, with no authentication. */
export interface CalicoMetricsOptions {
  /**
   * Felix's metrics port, on every node.
   *
   * @default 9091
   */
  readonly felixPort?: number;
  /**
   * Typha's metrics port, on the nodes that run Typha.
   *
   * @default 9093
   */
  readonly typhaPort?: number;
  /**
   * The metrics port of the kube-controllers pod.
   *
   * @default 9094
   */
  readonly kubeControllersPort?: number;
  /**
   * The CIDRs of scrapers outside the cluster. Only a host firewall enforces them, so without a `HostFirewall` this is
   * a hazard.
   *
   * @default - a host firewall allows only pods and nodes
   */
  readonly scraperCidrs?: string[];
}

/** The props that `Calico` and `Canal` share. */
export interface CalicoInstallProps extends CniProps {
  /** The cluster's network. */
  readonly network: ClusterNetwork;
  /**
   * The Calico to install: a release such as `3.30.7`, or one of the lines `3.29` to `3.32`, which takes the patch
   * release that the library pins. A prop that the line lacks is an error.
   *
   * @default - the 3.32 line, in every later release of the library too
   */
  readonly version?: string;
  /**
   * Names each policy `<tier>.<name>`, such as `security.block` or `default.web`. Before Calico 3.32 a policy runs in
   * the tier that its name says, so an app with a policy needs this. It suits every later line too: keep it when you
   * upgrade, as changing it renames the policies.
   *
   * @default false
   */
  readonly tierPrefixedNames?: boolean;
  /**
   * The namespace of Calico's pods. Create any other namespace than the default yourself, and allow privileged pods in
   * it.
   *
   * @default "kube-system"
   */
  readonly namespace?: string;
  /**
   * Which CRDs get installed.
   *
   * @default - `CalicoCrds.builtIn()`, or none with the etcd datastore
   */
  readonly crds?: CalicoCrds;
  /**
   * Where Calico keeps its data.
   *
   * @default CalicoDatastore.kubernetes()
   */
  readonly datastore?: CalicoDatastore;
  /**
   * The data plane with which Felix enforces policy.
   *
   * @default - iptables or nftables, whichever kube-proxy uses; before Calico 3.32, iptables
   */
  readonly dataplane?: CalicoDataplane;
  /**
   * Runs Typha, which watches the API server on behalf of the nodes.
   *
   * @default - each node watches the API server itself
   */
  readonly typha?: TyphaOptions;
  /**
   * Serves Prometheus metrics and annotates the pods for scraping; `{}` takes upstream's ports.
   *
   * @default - only kube-controllers serves metrics
   */
  readonly metrics?: CalicoMetricsOptions;
  /**
   * How the CNI plugin, calicoctl and istio-cni authenticate to the API server.
   *
   * @default - ServiceAccounts for the plugins, and nothing for calicoctl
   */
  readonly identities?: CalicoIdentities;
  /**
   * Sends Calico's version and the cluster's size to Calico's maintainers.
   *
   * @default false
   */
  readonly usageReportingEnabled?: boolean;
  /**
   * Leaves IP forwarding on inside every pod. An `OpenVpnGateway` does not need this.
   *
   * @default false
   */
  readonly allowIpForwarding?: boolean;
  /**
   * Makes the API server refuse to delete Calico's CRDs and pools until they are annotated with
   * `cdk8s-netfabric/allow-delete=true`. The admission policy that does so outlives the prop, and is removed by hand.
   *
   * @default - true if the network's `kubernetesVersion` is 1.30 or later, and the datastore is Kubernetes
   */
  readonly deleteProtection?: boolean;
  /**
   * Any other field of the `default` FelixConfiguration. A field that another prop sets is an error.
   *
   * @default - Felix's own defaults
   */
  readonly felix?: crd.FelixConfigurationSpec;
  /**
   * Options of the calico-node pods, which run on every node.
   *
   * @default - a request of 250m CPU; every taint tolerated
   */
  readonly calicoNode?: WorkloadOptions;
  /**
   * Options of the kube-controllers pod.
   *
   * @default - no requests; the control planes' taints tolerated
   */
  readonly kubeControllers?: WorkloadOptions;
}

const metricsOptions = struct<CalicoMetricsOptions>()({
  felixPort: withDefault(portNumber, 9091),
  typhaPort: withDefault(portNumber, 9093),
  kubeControllersPort: withDefault(portNumber, KUBE_CONTROLLERS_METRICS_PORT),
  scraperCidrs: optional(cidrs),
});

/** The parsers of `CalicoInstallProps`. */
export const INSTALL_FIELDS = {
  ...CNI_FIELDS,
  network: clusterNetwork,
  version: optional(versionNumber),
  tierPrefixedNames: withDefault(bool, false),
  namespace: optional(dnsLabel),
  crds: optional(calicoCrds),
  datastore: optional(calicoDatastore),
  dataplane: optional(memberOf(CalicoDataplane, 'CalicoDataplane')),
  typha: optional(typhaOptions),
  metrics: optional(metricsOptions),
  identities: withDefault(calicoIdentities, {}),
  usageReportingEnabled: withDefault(bool, false),
  allowIpForwarding: withDefault(bool, false),
  deleteProtection: optional(bool),
  felix: withDefault(felixSpec, {}),
  calicoNode: workload,
  kubeControllers: workload,
};

/** `CalicoInstallProps`, parsed. */
export type ParsedInstallProps = Parsed<typeof INSTALL_FIELDS>;

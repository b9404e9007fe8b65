import { CrdRules, RULES_OF_3_29, RULES_OF_3_32 } from './crds/rules';
import { CALICO_VERSION } from '../model/catalogue';
import { PolicyOrdering, policyOrderingOf } from '../model/policy-order';

/**
 * What differs between Calico's lines, apart from their kinds and fields, which the import task writes to
 * `imports/calico`.
 */
export interface CalicoRelease {
  /** Such as `3.32`. */
  readonly line: string;
  /** The image tag for a `version` that names only the line. The import is of this patch release. */
  readonly pinnedTag: string;
  /** The registry to which upstream publishes the images. */
  readonly registry: string;
  /** The oldest and newest Kubernetes 1.x on which upstream tests it. */
  readonly testedKubernetesMinors: readonly [number, number];
  /** The built-in tiers, and how policies are named and ordered. */
  readonly policies: PolicyOrdering;
  readonly crdRules: CrdRules;

  /** The name of the init container that mounts the BPF file system. */
  readonly bpfInitContainer: string;
  /** Whether calico-node reads the host's `/sys/kernel/security`, to learn of a kernel lockdown. */
  readonly readsKernelSecurity: boolean;
  /** The chained plugins whose binaries the CNI image has. */
  readonly cniBinaries: readonly string[];
  /** Whether kube-controllers assigns addresses to LoadBalancer Services. */
  readonly hasLoadBalancerIpam: boolean;
  /** Whether kube-controllers renames the policies that an older line stored. */
  readonly hasPolicyNameMigrator: boolean;

  /** Whether Felix takes `nftablesMode: Auto`, and so follows kube-proxy by default. */
  readonly detectsNftables: boolean;
  /** The Felix fields that 0 switches off, while Calico's validator refuses that value in an object. */
  readonly zeroOnlyAsVariable: readonly string[];
  /** The first patch release whose calico-node reads `CALICO_IPV6POOL_VXLAN` when it creates no IPv4 pool. */
  readonly ipv6OnlyVxlanSincePatch?: number;
}

const LINE_3_29: CalicoRelease = {
  line: '3.29',
  pinnedTag: 'v3.29.7',
  registry: 'docker.io',
  testedKubernetesMinors: [29, 32],
  policies: policyOrderingOf('3.29')!,
  crdRules: RULES_OF_3_29,
  bpfInitContainer: 'mount-bpffs',
  readsKernelSecurity: false,
  cniBinaries: ['portmap', 'tuning', 'bandwidth'],
  hasLoadBalancerIpam: false,
  hasPolicyNameMigrator: false,
  detectsNftables: false,
  zeroOnlyAsVariable: [],
};

const LINE_3_30: CalicoRelease = {
  ...LINE_3_29,
  line: '3.30',
  pinnedTag: 'v3.30.7',
  testedKubernetesMinors: [31, 35],
  policies: policyOrderingOf('3.30')!,
  cniBinaries: ['portmap', 'tuning'],
  hasLoadBalancerIpam: true,
  zeroOnlyAsVariable: ['bpfKubeProxyHealthzPort'],
};

const LINE_3_31: CalicoRelease = {
  ...LINE_3_30,
  line: '3.31',
  pinnedTag: 'v3.31.7',
  registry: 'quay.io',
  testedKubernetesMinors: [32, 35],
  policies: policyOrderingOf('3.31')!,
  bpfInitContainer: 'ebpf-bootstrap',
  readsKernelSecurity: true,
  ipv6OnlyVxlanSincePatch: 7,
};

const LINE_3_32: CalicoRelease = {
  ...LINE_3_31,
  line: '3.32',
  pinnedTag: CALICO_VERSION,
  testedKubernetesMinors: [34, 36],
  policies: policyOrderingOf('3.32')!,
  crdRules: RULES_OF_3_32,
  readsKernelSecurity: false,
  hasPolicyNameMigrator: true,
  detectsNftables: true,
  zeroOnlyAsVariable: [],
  ipv6OnlyVxlanSincePatch: undefined,
};

/** Oldest first. */
export const RELEASES: readonly CalicoRelease[] = [LINE_3_29, LINE_3_30, LINE_3_31, LINE_3_32];

/** The line of an app that gives no `version`. It never changes, so that updating the library upgrades nothing. */
export const DEFAULT_RELEASE: CalicoRelease = LINE_3_32;

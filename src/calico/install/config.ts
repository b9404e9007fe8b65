import { FelixConfig, resolveFelix } from './felix';
import { Identities, resolveIdentities } from './identities';
import { InstallNames } from './names';
import { CniChain, resolveChain } from '../../cni/chain';
import { ImageName } from '../../model/catalogue';
import { ClusterFacts } from '../../model/facts';
import { ConstructContext } from '../../network/construct-context';
import { resolveNamespace } from '../../network/namespace';
import { LoadBalancerAssignment } from '../calico-props';
import { CalicoCrds } from '../crds/calico-crds';
import { EtcdConfig } from '../datastore';
import { PASSED_AS_ENV } from '../felix/owned';
import { ParsedInstallProps } from '../install-props';
import { RELEASE } from '../releases';
import { Routing } from '../routing';

/** The part of the config that `Calico` and `Canal` each resolve in their own way. */
export interface PodNetwork {
  readonly names: InstallNames;
  /** Undefined if Felix detects the MTU. */
  readonly podMtu?: number;
  /** Undefined if Flannel connects the pods, which take their addresses from the Node's podCIDR. */
  readonly routing?: Routing;
  /** A file that must exist on a node before any pod can start there. */
  readonly readyFile?: string;
  readonly assignIps?: LoadBalancerAssignment;
}

/** An install's props, checked and with defaults applied. */
export interface InstallConfig
  extends
    PodNetwork,
    FelixConfig,
    Pick<ParsedInstallProps, 'typha' | 'metrics' | 'allowIpForwarding' | 'calicoNode' | 'kubeControllers'> {
  readonly facts: ClusterFacts;
  readonly namespace: string;
  readonly crds: CalicoCrds;
  readonly etcd?: EtcdConfig;
  readonly chain: CniChain;
  readonly identities: Identities;
}

export function resolveInstall(
  context: ConstructContext,
  props: ParsedInstallProps,
  podNetwork: PodNetwork,
): InstallConfig {
  const { names } = podNetwork;
  const etcd = props.datastore?._etcd;
  if (etcd) checkEtcd(context, props, podNetwork, etcd);
  warnOfUntestedKubernetes(context, props.network._facts);
  warnOfOtherReleases(context, props);
  warnOfNodeSelector(context, props);
  const mainPlugin = { type: 'calico', confName: names.variant, binaries: ['portmap', 'tuning'] };
  const chain = resolveChain(props, mainPlugin, context.propPath);
  return {
    ...props,
    ...podNetwork,
    ...resolveFelix(context, props, podNetwork.routing),
    facts: props.network._facts,
    namespace: resolveNamespace(context, {
      given: props.namespace,
      own: 'kube-system',
      followsChart: false,
      level: 'privileged',
    }),
    crds: props.crds ?? (etcd ? CalicoCrds.external() : CalicoCrds.builtIn()),
    etcd,
    chain,
    identities: resolveIdentities(props.identities, chain, names, context.propPath.at('identities')),
  };
}

/** Refuses the props that need Calico's resources to be Kubernetes objects. */
function checkEtcd(
  context: ConstructContext,
  props: ParsedInstallProps,
  { routing, assignIps }: PodNetwork,
  etcd: EtcdConfig,
): void {
  const { propPath } = context;
  const refuse = (prop: string, value: unknown, fix: string): never =>
    propPath.at(prop).invalid(value, `cannot be a Kubernetes object, as the datastore is etcd; ${fix}`);
  if (props.crds && props.crds._load(propPath.at('crds')).length > 0) {
    propPath.at('crds').error('would go unused, as the datastore is etcd; leave it out');
  }
  if (props.typha) {
    propPath.at('typha').error('is for the Kubernetes datastore, as etcd serves many watchers by itself; leave it out');
  }
  for (const [field, value] of Object.entries(props.felix)) {
    // The install passes these fields as environment variables anyway.
    const isPassedAsEnv = PASSED_AS_ENV.includes(field) || field === 'logSeverityScreen';
    if (!isPassedAsEnv) refuse(`felix.${field}`, value, 'set its FELIX_ variable in calicoNode.env, or use calicoctl');
  }
  // calico-node takes the AS number as an environment variable.
  for (const [field, value] of Object.entries(routing?.bgp ?? {})) {
    if (value !== undefined && field !== 'asNumber') refuse(`bgp.${field}`, value, 'use calicoctl');
  }
  if (assignIps) refuse('loadBalancerAssignment', assignIps, 'use calicoctl');
  if (!etcd.secretName) {
    context.warn('calico-etcd-without-tls', 'talks to etcd with no TLS; give https endpoints and secretName');
  }
}

function warnOfUntestedKubernetes(context: ConstructContext, { kubernetesMinor: minor }: ClusterFacts): void {
  const [oldest, newest] = RELEASE.testedKubernetesMinors;
  if (minor !== undefined && (minor < oldest || minor > newest)) {
    context.warn(
      'calico-kubernetes-untested',
      `Calico ${RELEASE.line} is tested upstream on Kubernetes 1.${oldest} to 1.${newest}, ` +
        `and kubernetesVersion is 1.${minor}; try it on a spare cluster first`,
    );
  }
}

function warnOfOtherReleases(context: ConstructContext, { network, typha }: ParsedInstallProps): void {
  const { images } = network._facts;
  const usedImages: ImageName[] = ['calicoNode', 'calicoCni', 'calicoKubeControllers'];
  if (typha) usedImages.push('calicoTypha');
  for (const name of usedImages) {
    const tag = images.tag(name);
    const version = tag.replace(/^v/, '');
    if (version.startsWith(`${RELEASE.line}.`)) continue;
    context.warn(
      'calico-other-release',
      `imageOverrides.${name} has the tag "${tag}", but the RBAC, ` +
        `CRDs and commands are those of ${RELEASE.line}; use a ${RELEASE.line}.x image`,
    );
  }
}

function warnOfNodeSelector(context: ConstructContext, { calicoNode }: ParsedInstallProps): void {
  if (Object.keys(calicoNode.nodeSelector).some((label) => label !== 'kubernetes.io/os')) {
    context.warn(
      'calico-node-selector',
      "calicoNode.nodeSelector leaves the other nodes without Calico's network, policies and host firewall; " +
        'make sure that something else serves and protects them',
    );
  }
}

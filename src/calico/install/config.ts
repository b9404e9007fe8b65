import { checkEtcd } from './etcd';
import { FelixConfig, resolveFelix } from './felix';
import { Identities, resolveIdentities } from './identities';
import { imagesOfVersion, warnOfOtherReleases } from './images';
import { InstallNames } from './names';
import { CniChain, resolveChain } from '../../cni/chain';
import { ClusterFacts } from '../../model/facts';
import { ConstructContext } from '../../network/construct-context';
import { resolveNamespace } from '../../network/namespace';
import { PropPath } from '../../values/prop-path';
import { LoadBalancerAssignment } from '../calico-props';
import { CalicoCrds } from '../crds/calico-crds';
import { EtcdConfig } from '../datastore';
import { ParsedInstallProps } from '../install-props';
import { requireFeature } from '../line-checks';
import { Routing } from '../routing';
import { CalicoVersion, installedVersion } from '../version';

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
  readonly migratePolicyNames?: boolean;
}

/** An install's props, checked and with defaults applied. */
export interface InstallConfig
  extends
    PodNetwork,
    FelixConfig,
    Pick<
      ParsedInstallProps,
      | 'tierPrefixedNames'
      | 'typha'
      | 'metrics'
      | 'allowIpForwarding'
      | 'calicoNode'
      | 'kubeControllers'
      | 'deleteProtection'
    > {
  readonly version: CalicoVersion;
  /** The network's facts, with the images of `version`. */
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
  const version = installedVersion(context, props.version);
  const facts = { ...props.network._facts, images: imagesOfVersion(props.network._facts.images, version) };
  checkControllerProps(podNetwork, version, context.propPath);
  if (etcd) checkEtcd(context, { ...props, ...podNetwork, version }, etcd);
  warnOfUntestedKubernetes(context, facts, version);
  warnOfOtherReleases(context, facts.images, version, props.typha !== undefined);
  warnOfNodeSelector(context, props);
  const mainPlugin = { type: 'calico', confName: names.variant, binaries: version.release.cniBinaries };
  const chain = resolveChain(props, mainPlugin, context.propPath);
  return {
    ...props,
    ...podNetwork,
    ...resolveFelix(context, { ...props, version }, podNetwork.routing),
    version,
    facts,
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

function checkControllerProps(
  { assignIps, migratePolicyNames }: PodNetwork,
  version: CalicoVersion,
  propPath: PropPath,
): void {
  if (assignIps) {
    requireFeature(version, (release) => release.hasLoadBalancerIpam, propPath.at('loadBalancerAssignment'), assignIps);
  }
  if (migratePolicyNames) {
    requireFeature(version, (release) => release.hasPolicyNameMigrator, propPath.at('migratePolicyNames'), true);
  }
}

function warnOfUntestedKubernetes(context: ConstructContext, facts: ClusterFacts, { release }: CalicoVersion): void {
  const { kubernetesMinor: minor } = facts;
  const [oldest, newest] = release.testedKubernetesMinors;
  if (minor !== undefined && (minor < oldest || minor > newest)) {
    context.warn(
      'calico-kubernetes-untested',
      `Calico ${release.line} is tested upstream on Kubernetes 1.${oldest} to 1.${newest}, ` +
        `and kubernetesVersion is 1.${minor}; try it on a spare cluster first, or choose another version`,
    );
  }
}

function warnOfNodeSelector(context: ConstructContext, { calicoNode }: ParsedInstallProps): void {
  const hasSelector = Object.keys(calicoNode.nodeSelector).some((label) => label !== 'kubernetes.io/os');
  if (hasSelector || calicoNode.nodeAffinity) {
    context.warn(
      'calico-node-selector',
      `calicoNode.${hasSelector ? 'nodeSelector' : 'nodeAffinity'} ` +
        "leaves the other nodes without Calico's network, policies and host firewall; " +
        'make sure that something else serves and protects them',
    );
  }
}

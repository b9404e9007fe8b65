import { FelixConfig, resolveFelix } from './felix';
import { Identities, resolveIdentities } from './identities';
import { CniChain, resolveChain } from '../../cni/chain';
import { CALICO_VERSION, ImageName } from '../../network/catalogue';
import { ClusterFacts } from '../../network/facts';
import { resolveNamespace } from '../../network/namespace';
import { ConstructContext } from '../../network/construct-context';
import { defineWarning } from '../../network/warnings';
import { LoadBalancerAssignment } from '../calico-props';
import { CalicoCrds } from '../crds/calico-crds';
import { EtcdConfig } from '../datastore';
import { PASSED_AS_ENV } from '../felix/owned';
import { ParsedInstallProps } from '../install-props';
import { Routing } from '../routing';

const TESTED_MINORS = [34, 36];
const RELEASE = CALICO_VERSION.replace(/^v|\.\d+$/g, '');

const KUBERNETES_UNTESTED = defineWarning('calico-kubernetes-untested', `\`kubernetesVersion\` is outside 1.${TESTED_MINORS.join(' to 1.')}, on which upstream tests Calico ${RELEASE}.`);
const OTHER_RELEASE = defineWarning('calico-other-release', `An image tag of Calico is not ${RELEASE}.x. RBAC, CRDs and commands change with each minor release.`);
const ETCD_IN_CLEAR = defineWarning('calico-etcd-without-tls', 'Calico talks to etcd with no TLS, so whoever reaches etcd can read and change its policy.');
const SOME_NODES = defineWarning('calico-node-selector', 'calico-node is kept to some nodes, so the others have no pod network.');

/** The names in which upstream's manifests for Calico and for Canal differ. */
export interface InstallNames {
  /** Of the DaemonSet and its ServiceAccount. */
  readonly node: string;
  readonly nodeBinding: string;
  readonly cniAccount: string;
  /** As in `<variant>-config` and `10-<variant>.conflist`. */
  readonly variant: string;
}

export const CALICO_NAMES: InstallNames = { node: 'calico-node', nodeBinding: 'calico-node', cniAccount: 'calico-cni-plugin', variant: 'calico' };

/** What `Calico` or `Canal` has settled by itself. */
export interface PodNetwork {
  readonly names: InstallNames;
  /** Undefined where Felix detects it. */
  readonly podMtu?: number;
  /** Undefined where Flannel connects the pods, which take their addresses from the Node's podCIDR. */
  readonly routing?: Routing;
  /** A file on the node, without which no pod starts there. */
  readonly readyFile?: string;
  readonly assignIps?: LoadBalancerAssignment;
}

/** An install, settled. */
export interface InstallConfig extends PodNetwork, FelixConfig,
  Pick<ParsedInstallProps, 'typha' | 'metrics' | 'allowIpForwarding' | 'calicoNode' | 'kubeControllers'> {
  readonly facts: ClusterFacts;
  readonly namespace: string;
  readonly crds: CalicoCrds;
  readonly etcd?: EtcdConfig;
  readonly chain: CniChain;
  readonly identities: Identities;
}

export function resolveInstall(context: ConstructContext, props: ParsedInstallProps, podNetwork: PodNetwork): InstallConfig {
  const { names } = podNetwork;
  const etcd = props.datastore?._etcd;
  if (etcd) checkEtcd(context, props, podNetwork, etcd);
  warnOfRisks(context, props);
  const chain = resolveChain(props, { type: 'calico', confName: names.variant, binaries: ['portmap', 'tuning'] }, context.propPath);
  return {
    ...props,
    ...podNetwork,
    ...resolveFelix(context, props, podNetwork.routing),
    facts: props.network._facts,
    namespace: resolveNamespace(context, { given: props.namespace, own: 'kube-system', followsChart: false, level: 'privileged' }),
    crds: props.crds ?? (etcd ? CalicoCrds.external() : CalicoCrds.builtIn()),
    etcd,
    chain,
    identities: resolveIdentities(props.identities, chain, names, context.propPath.at('identities')),
  };
}

function checkEtcd(context: ConstructContext, props: ParsedInstallProps, { routing, assignIps }: PodNetwork, etcd: EtcdConfig): void {
  const { propPath } = context;
  const refuse = (prop: string, value: unknown, fix: string): never =>
    propPath.at(prop).invalid(value, `cannot be a Kubernetes object, as the datastore is etcd; ${fix}`);
  if (props.crds && props.crds._load(propPath.at('crds')).length > 0) propPath.at('crds').error('would go unused, as the datastore is etcd; leave it out');
  if (props.typha) propPath.at('typha').error('is for the Kubernetes datastore, as etcd serves many watchers by itself; leave it out');
  for (const [field, value] of Object.entries(props.felix)) {
    // The install writes these as variables anyway.
    const ownVariable = PASSED_AS_ENV.includes(field) || field === 'logSeverityScreen';
    if (!ownVariable) refuse(`felix.${field}`, value, 'set its FELIX_ variable in calicoNode.env, or use calicoctl');
  }
  // calico-node takes the AS number as a variable.
  for (const [field, value] of Object.entries(routing?.bgp ?? {})) if (value !== undefined && field !== 'asNumber') refuse(`bgp.${field}`, value, 'use calicoctl');
  if (assignIps) refuse('loadBalancerAssignment', assignIps, 'use calicoctl');
  if (!etcd.secretName) context.warn(ETCD_IN_CLEAR, 'talks to etcd with no TLS; give https endpoints and secretName');
}

function warnOfRisks(context: ConstructContext, { network, typha, calicoNode }: ParsedInstallProps): void {
  const { kubernetesMinor: minor, images } = network._facts;
  const [oldest, newest] = TESTED_MINORS;
  if (minor !== undefined && (minor < oldest || minor > newest)) {
    context.warn(KUBERNETES_UNTESTED, `Calico ${RELEASE} is tested upstream on Kubernetes 1.${oldest} to 1.${newest}, and kubernetesVersion is 1.${minor}; try it on a spare cluster first`);
  }
  const used: ImageName[] = ['calicoNode', 'calicoCni', 'calicoKubeControllers', ...typha ? ['calicoTypha' as const] : []];
  for (const name of used.filter((each) => !images.tag(each).replace(/^v/, '').startsWith(`${RELEASE}.`))) {
    context.warn(OTHER_RELEASE, `imageOverrides.${name} has the tag "${images.tag(name)}", but the RBAC, CRDs and commands are those of ${RELEASE}; use a ${RELEASE}.x image`);
  }
  if (Object.keys(calicoNode.nodeSelector).some((label) => label !== 'kubernetes.io/os')) {
    context.warn(SOME_NODES, 'calicoNode.nodeSelector leaves the other nodes with no pod network; make sure that something else serves them');
  }
}

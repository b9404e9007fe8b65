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
  warnOfRisks(context, props);
  const chain = resolveChain(
    props,
    { type: 'calico', confName: names.variant, binaries: ['portmap', 'tuning'] },
    context.propPath,
  );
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
    // The install writes these as variables anyway.
    const ownVariable = PASSED_AS_ENV.includes(field) || field === 'logSeverityScreen';
    if (!ownVariable) refuse(`felix.${field}`, value, 'set its FELIX_ variable in calicoNode.env, or use calicoctl');
  }
  // calico-node takes the AS number as a variable.
  for (const [field, value] of Object.entries(routing?.bgp ?? {})) {
    if (value !== undefined && field !== 'asNumber') refuse(`bgp.${field}`, value, 'use calicoctl');
  }
  if (assignIps) refuse('loadBalancerAssignment', assignIps, 'use calicoctl');
  if (!etcd.secretName) {
    context.warn('calico-etcd-without-tls', 'talks to etcd with no TLS; give https endpoints and secretName');
  }
}

function warnOfRisks(context: ConstructContext, { network, typha, calicoNode }: ParsedInstallProps): void {
  const { kubernetesMinor: minor, images } = network._facts;
  const [oldest, newest] = RELEASE.testedKubernetesMinors;
  if (minor !== undefined && (minor < oldest || minor > newest)) {
    context.warn(
      'calico-kubernetes-untested',
      `Calico ${RELEASE.line} is tested upstream on Kubernetes 1.${oldest} to 1.${newest}, and kubernetesVersion is 1.${minor}; try it on a spare cluster first`,
    );
  }
  const used: ImageName[] = [
    'calicoNode',
    'calicoCni',
    'calicoKubeControllers',
    ...(typha ? ['calicoTypha' as const] : []),
  ];
  for (const name of used.filter((each) => !images.tag(each).replace(/^v/, '').startsWith(`${RELEASE.line}.`))) {
    context.warn(
      'calico-other-release',
      `imageOverrides.${name} has the tag "${images.tag(name)}", but the RBAC, CRDs and commands are those of ${RELEASE.line}; use a ${RELEASE.line}.x image`,
    );
  }
  if (Object.keys(calicoNode.nodeSelector).some((label) => label !== 'kubernetes.io/os')) {
    context.warn(
      'calico-node-selector',
      'calicoNode.nodeSelector leaves the other nodes with no pod network; make sure that something else serves them',
    );
  }
}

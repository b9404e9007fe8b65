import { CalicoNode, calicoNodeOf, daemonSetsWith, flannelConfigOf, podNetworkDaemonSets } from './installs';
import { Situation } from './situation';
import { someOf } from '../../values/lists';
import { counted } from '../../views/report/markdown';
import { advice, Notice, refusal } from '../notices';
import { containersOf, KubeObject, ObjectSet, titleOf } from '../objects';
import { networkedPods } from '../pods';

/** The names of other pod networks' DaemonSets. */
const OTHER_NETWORKS = [
  'antrea-agent',
  'aws-node',
  'cilium',
  'kindnet',
  'kube-ovn-cni',
  'kube-router',
  'ovnkube-node',
  'weave-net',
];

export function checkPodNetwork(situation: Situation): Notice[] {
  const { app, live } = situation;
  const installs = podNetworkDaemonSets(app.objects).length > 0;
  const notices = installs ? checkRivals(situation) : [];
  if (networkedPods(live).length === 0) return notices;

  const [before, after] = [live, situation.after].map(calicoNodeOf);
  const calicoNotices =
    installs && before && after
      ? [
          ...checkCalicoDatapath(before, after),
          ...checkNodeAddresses(before, after, live),
          ...noticeable(before, after),
        ]
      : [];
  return [...notices, ...checkRemoval(situation), ...checkFlannel(situation), ...calicoNotices];
}

function checkRivals({ app, after }: Situation): Notice[] {
  const operator = after.ofKind('Deployment').find(({ metadata }) => metadata.name === 'tigera-operator');
  if (operator) {
    const message = `the Tigera operator runs Calico here (${titleOf(operator)}); use Calico.fromExisting`;
    return [refusal('other-pod-network', message)];
  }
  const others = after.ofKind('DaemonSet').filter(({ metadata }) => OTHER_NETWORKS.includes(metadata.name));
  // A node selector that matches no node is the usual way to switch one off.
  const isSwitchedOff = ({ status }: KubeObject): boolean =>
    status?.observedGeneration && !status.desiredNumberScheduled;
  return [...podNetworkDaemonSets(after), ...others]
    .filter((daemonSet) => !app.objects.versionOf(daemonSet) && !isSwitchedOff(daemonSet))
    .map((daemonSet) => {
      const fix = 'remove it first, or give the app its name and namespace to take it over';
      return refusal(
        'other-pod-network',
        `${titleOf(daemonSet)} is a pod network, and would run beside the app's; ${fix}`,
      );
    });
}

function checkRemoval({ live, after }: Situation): Notice[] {
  const running = podNetworkDaemonSets(live);
  if (running.length === 0 || running.some((daemonSet) => after.versionOf(daemonSet))) return [];
  const pods = counted(networkedPods(live).length, 'pod');
  const problem = `${titleOf(running[0])} would be removed, and is the network of ${pods}`;
  return [refusal('pod-network-removed', `${problem}; check that every file of the app is given, and its --name`)];
}

/** What all nodes must agree on. Undefined without Flannel. */
function flannelTraits(state: ObjectSet): Record<string, unknown> | undefined {
  const config = flannelConfigOf(state);
  if (!config) return undefined;
  const { Type: backend, Port: port = 8472, VNI: vni = 1 } = config.Backend ?? {};
  const flanneld = containersOf(daemonSetsWith('kube-flannel', state)[0]).find(({ name }) => name === 'kube-flannel');
  const flags: string[] = [...(flanneld.command ?? []), ...(flanneld.args ?? [])];
  return {
    backend,
    ...(backend === 'vxlan' && { 'VXLAN port': port, 'VNI': vni }),
    interface: flags.find((flag) => /^--?iface/.test(flag)) ?? "the default route's",
  };
}

function checkFlannel({ live, after }: Situation): Notice[] {
  const [was, is] = [live, after].map(flannelTraits);
  const trait = was && is && Object.keys(was).find((key) => was[key] !== is[key]);
  if (!trait) return [];
  const problem = `Flannel's ${trait} would go from ${was[trait]} to ${is[trait]}, and nodes that differ cannot talk`;
  return [refusal('datapath-change', `${problem}; state what runs, or plan for an outage until all have restarted`)];
}

/** The library takes a node's address from its Node, where upstream takes the first that it finds. */
function checkNodeAddresses(before: CalicoNode, after: CalicoNode, live: ObjectSet): Notice[] {
  const [did, does] = [before, after].map(({ env }) => env.get('IP_AUTODETECTION_METHOD') === 'kubernetes-internal-ip');
  if (did || !does) return [];
  const moved = live.ofKind('Node').filter(({ metadata, status }) => {
    const inUse = metadata.annotations?.['projectcalico.org/IPv4Address']?.split('/')[0];
    return inUse && !status?.addresses?.some(({ type, address }: any) => type === 'InternalIP' && address === inUse);
  });
  if (moved.length === 0) return [];
  const problem = `Calico would move ${someOf(moved.map(titleOf))} from the address in use to the InternalIP`;
  return [refusal('datapath-change', `${problem}; set nodeAddressDetection to what runs`)];
}

function checkCalicoDatapath(before: CalicoNode, after: CalicoNode): Notice[] {
  const datastoreOf = ({ env }: CalicoNode): string => (env.has('ETCD_ENDPOINTS') ? 'etcd' : 'Kubernetes');
  const ipamOf = ({ cniPlugins }: CalicoNode): string | undefined => cniPlugins?.[0]?.ipam?.type;
  const notices: Notice[] = [];
  if (datastoreOf(before) !== datastoreOf(after)) {
    const problem = `the datastore would go from ${datastoreOf(before)} to an empty one in ${datastoreOf(after)}`;
    notices.push(refusal('datapath-change', `${problem}; set datastore to what runs, or migrate with calicoctl first`));
  }
  if (ipamOf(before) && ipamOf(after) && ipamOf(before) !== ipamOf(after)) {
    const problem = `IPAM would go from ${ipamOf(before)} to ${ipamOf(after)}, which knows no address in use`;
    notices.push(refusal('datapath-change', `${problem}; use Calico.fromExisting`));
  }
  return notices;
}

function noticeable(before: CalicoNode, after: CalicoNode): Notice[] {
  const typesOf = ({ cniPlugins = [] }: CalicoNode): string[] => cniPlugins.map(({ type }) => type);
  const dropped = after.cniPlugins ? typesOf(before).filter((type) => !typesOf(after).includes(type)) : [];
  const messages = dropped.map((type) => `the CNI plugin ${type} leaves the chain; to keep it, add it to cniPlugins`);

  const [was, is] = [before, after].map(
    ({ env }) => Number(env.get('FELIX_VXLANMTU') ?? env.get('FELIX_IPINIPMTU')) || 'detected',
  );
  if (was !== is) {
    messages.push(
      `the pods' MTU goes from ${was} to ${is}, and running pods keep the old one; restart them, or set podMtu`,
    );
  }
  return messages.map((message) => advice('behaviour-changes', message));
}

import { calicoNodeOf, daemonSetsWith, defaultObject, lineOf, minorOf } from './installs';
import { Situation } from './situation';
import { tryParseNet } from '../../analysis/sets/addresses';
import { Cidr } from '../../values/address';
import { someOf } from '../../values/lists';
import { advice, Notice, refusal, RefusalId } from '../notices';
import { KubeObject, titleOf } from '../objects';
import { addressesOfPod, networkedPods } from '../pods';

/** Compares what the app states about the cluster with the cluster. */
export function checkFacts(situation: Situation): Notice[] {
  return [checkKubernetes, checkCalico, checkRanges, checkNodePodCidrs].flatMap((check) => check(situation));
}

function checkKubernetes({ app, kubernetesVersion }: Situation): Notice[] {
  const [stated, actual] = [app.facts.kubernetesVersion, lineOf(kubernetesVersion)];
  if (!stated || !actual || stated === actual) return [];
  const message = `kubernetesVersion is ${stated}, and the cluster runs ${actual}; set it to '${actual}'`;
  return [
    minorOf(stated) > minorOf(actual) ? refusal('kubernetes-version', message) : advice('fact-outdated', message),
  ];
}

function checkCalico({ app, live }: Situation): Notice[] {
  const recorded = lineOf(defaultObject('ClusterInformation', live)?.spec?.calicoVersion);
  const running = calicoNodeOf(live)?.line ?? recorded;
  const install = calicoNodeOf(app.objects);
  const wanted = app.facts.calicoVersion ?? install?.line;
  if (!running || !wanted || running === wanted) return [];
  if (!install) {
    const message = `the app is for Calico ${wanted}, and the cluster runs ${running}; set version to '${running}'`;
    return [refusal('calico-version', message)];
  }

  const distance = minorOf(wanted) - minorOf(running);
  if (Math.abs(distance) <= 1) return [];
  const next = `3.${minorOf(running) + Math.sign(distance)}`;
  const fix = `go one line at a time, to ${next} first: set version, or below 3.29 use upstream's manifest`;
  return [refusal('calico-version', `Calico would go from ${running} to ${wanted}; ${fix}`)];
}

function checkRanges({ app, live, after }: Situation): Notice[] {
  const { podCidrs, serviceCidrs, nodeCidrs } = app.facts;
  // Pods stay in a disabled pool for as long as they are being moved out of it.
  const disabledPools = after.ofCalicoKind('IPPool').filter(({ spec }) => spec?.disabled);
  const drainingCidrs = parseAll(disabledPools.map(({ spec }) => spec.cidr));
  const podAddresses = (pod: KubeObject): Cidr[] =>
    addressesOfPod(pod).filter((address) => !drainingCidrs.some((cidr) => cidr.contains(address)));
  const clusterIps = ({ apiVersion, spec }: KubeObject): Cidr[] => parseAll(apiVersion === 'v1' ? spec.clusterIPs : []);
  const internalIps = ({ status }: KubeObject): Cidr[] =>
    parseAll(status?.addresses?.filter(({ type }: any) => type === 'InternalIP').map(({ address }: any) => address));
  return [
    ...outsideOf('pod-range', 'podCidrs', podCidrs, networkedPods(live), podAddresses),
    ...outsideOf('service-range', 'serviceCidrs', serviceCidrs, live.ofKind('Service'), clusterIps),
    ...outsideOf('node-range', 'nodeCidrs', nodeCidrs, live.ofKind('Node'), internalIps),
  ];
}

/** flanneld takes each node's pod range from its Node, and exits if that is missing or outside its network. */
function checkNodePodCidrs({ app, live }: Situation): Notice[] {
  if (daemonSetsWith('kube-flannel', app.objects).length === 0) return [];
  const nodes = live.ofKind('Node');
  const podCidrsOf = ({ spec }: KubeObject): Cidr[] => parseAll(spec?.podCIDRs);
  const without = nodes.filter((node) => podCidrsOf(node).length === 0).map(titleOf);
  const fix = 'start the controller manager with --allocate-node-cidrs and --cluster-cidr';
  return [
    ...(without.length > 0 ? [refusal('pod-range', `Flannel needs a podCIDR on ${someOf(without)}; ${fix}`)] : []),
    ...outsideOf('pod-range', 'podCidrs', app.facts.podCidrs, nodes, podCidrsOf),
  ];
}

/** Addresses of an IP family for which the app states nothing are not judged. */
function outsideOf(
  id: RefusalId,
  prop: string,
  stated: readonly Cidr[],
  objects: readonly KubeObject[],
  addressesOf: (object: KubeObject) => Cidr[],
): Notice[] {
  const isOutside = (address: Cidr): boolean =>
    stated.some(({ family }) => family === address.family) && !stated.some((cidr) => cidr.contains(address));
  const outside = objects.flatMap((object) =>
    addressesOf(object)
      .filter(isOutside)
      .map((address) => `${address.size === 1n ? address.first : address} of ${titleOf(object)}`),
  );
  if (outside.length === 0) return [];
  return [
    refusal(id, `${prop} ${stated.join(', ')} leaves out ${someOf(outside)}; set ${prop} to the cluster's ranges`),
  ];
}

function parseAll(texts: readonly string[] = []): Cidr[] {
  return texts.flatMap((text) => tryParseNet(text) ?? []);
}

import { Endpoint, podEndpoint, Probe } from './probe';
import { ClusterFacts, DnsPods, KUBE_DNS } from '../../model/facts';
import { ANYWHERE } from '../../model/flow-peers';
import { Cidr, IpAddress } from '../../values/address';
import { CalicoCapabilities } from '../capabilities';

/** The label of the host endpoints that kube-controllers creates. */
export const AUTOMATIC_HOST_LABELS = { 'projectcalico.org/created-by': 'calico-kube-controllers' };

/** The automatic host endpoint of a node. */
export const NODE_ENDPOINT: Endpoint = { labels: AUTOMATIC_HOST_LABELS };

const ANY_HOST: Endpoint = { labels: {} };
const API_SERVER: Endpoint = { labels: {}, services: ['kubernetes'] };

/** Where pods are assumed to be if the pod CIDRs are unknown. */
const PRIVATE_CIDRS = ['10.0.0.0/8', '100.64.0.0/10', '172.16.0.0/12', '192.168.0.0/16', 'fc00::/7'].map(Cidr.of);

/** Traffic that a system pod or a node needs, and the warning for a policy that drops it. */
export interface RequiredTraffic {
  readonly endpoint: Endpoint;
  readonly probe: Probe;
  readonly warningId: 'calico-policy-cuts-kube-system' | 'calico-policy-cuts-nodes';
  readonly message: string;
}

export function requiredTraffic({ facts, nodeAccount }: CalicoCapabilities): RequiredTraffic[] {
  const calicoNamespace = nodeAccount?.namespace ?? 'kube-system';
  const kubeControllers = podEndpoint(calicoNamespace, { 'k8s-app': 'calico-kube-controllers' });
  const toApiServer = apiServerProbe(facts);
  const dnsPods = `the DNS pods in ${dnsOf(facts).namespace}`;
  return [
    podTraffic(dnsEndpoint(facts), dnsServerProbe(facts), `${dnsPods}, which could then answer no query`),
    podTraffic(dnsEndpoint(facts), toApiServer, `${dnsPods}, which could then not reach the API server`),
    podTraffic(
      kubeControllers,
      toApiServer,
      `calico-kube-controllers in ${calicoNamespace}, which could then not reach the API server`,
    ),
    nodeTraffic(kubeletProbe(facts), 'whose kubelets nothing could then reach'),
    nodeTraffic(imagePullProbe(), 'which could then pull no image'),
  ];
}

function podTraffic(endpoint: Endpoint, probe: Probe, consequence: string): RequiredTraffic {
  return {
    endpoint,
    probe,
    warningId: 'calico-policy-cuts-kube-system',
    message: `selects ${consequence}; allow that traffic, or keep the policy off those pods`,
  };
}

function nodeTraffic(probe: Probe, consequence: string): RequiredTraffic {
  return {
    endpoint: NODE_ENDPOINT,
    probe,
    warningId: 'calico-policy-cuts-nodes',
    message: `also selects the nodes, ${consequence}; add namespaceSelector "all()" to keep it to pods`,
  };
}

function dnsOf(facts?: ClusterFacts): DnsPods {
  return facts?.dnsPods ?? KUBE_DNS;
}

function dnsEndpoint(facts?: ClusterFacts): Endpoint {
  const { namespace, labels, serviceName } = dnsOf(facts);
  return { ...podEndpoint(namespace, labels), services: [serviceName, 'coredns'] };
}

/** A DNS query, seen from the pod that sends it. */
export function dnsClientProbe(facts?: ClusterFacts): Probe {
  return {
    direction: 'egress',
    protocol: 'UDP',
    ports: [dnsOf(facts).podPort],
    peer: dnsEndpoint(facts),
    peerCidrs: podCidrs(facts),
  };
}

/** A DNS query, seen from the DNS pod. */
function dnsServerProbe(facts?: ClusterFacts): Probe {
  const peer = podEndpoint('default');
  return { direction: 'ingress', protocol: 'UDP', ports: [dnsOf(facts).podPort], peer, peerCidrs: podCidrs(facts) };
}

function apiServerProbe(facts?: ClusterFacts): Probe {
  const ports = [6443, facts?.apiServer?.port ?? 443];
  return { direction: 'egress', protocol: 'TCP', ports, peer: API_SERVER, peerCidrs: controlPlaneCidrs(facts) };
}

function kubeletProbe(facts?: ClusterFacts): Probe {
  return { direction: 'ingress', protocol: 'TCP', ports: [10250], peer: ANY_HOST, peerCidrs: controlPlaneCidrs(facts) };
}

function imagePullProbe(): Probe {
  return { direction: 'egress', protocol: 'TCP', ports: [443], peer: ANY_HOST, peerCidrs: ANYWHERE };
}

function podCidrs(facts?: ClusterFacts): readonly Cidr[] {
  return facts?.podCidrs ?? PRIVATE_CIDRS;
}

function controlPlaneCidrs(facts?: ClusterFacts): readonly Cidr[] {
  const apiHost = facts?.apiServer?.host;
  return facts?.nodeCidrs && apiHost instanceof IpAddress ? [...facts.nodeCidrs, apiHost.toCidr()] : ANYWHERE;
}

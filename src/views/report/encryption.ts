import { code, list, prose, table } from './markdown';
import { Subject } from './subject';
import { EncryptionClaim, InterfaceEncryption, NodeKeyEncryption, NodeSet } from '../../model/claims';
import { ClusterModel, podMeshOf, podNetworkOf } from '../../model/cluster-model';
import { IpFamily } from '../../values/address';
import { unique } from '../../values/lists';

/** The cells "Encrypted" and "How" of one row. */
type Answer = readonly [encrypted: string, how: string];

interface Protection {
  /** From a pod or a node to a pod on another node. */
  readonly toPods: Answer;
  readonly toNodes: Answer;
}

const NO = '**no**';
const ONLY_OWN_TLS: Answer = [NO, "only by a program's own TLS"];

const TRAFFIC: readonly (readonly [string, keyof Protection])[] = [
  ['Pod to a pod on another node', 'toPods'],
  ['Node to a pod on another node', 'toPods'],
  ["Pod or node to another node's own address: API server, kubelet, etcd, host-network pods", 'toNodes'],
];

export function encryption(subject: Subject): string[] {
  const byFamily = subject.facts.families.map((family) => ({ family, protection: protectionOf(subject, family) }));
  const rows = TRAFFIC.flatMap(([traffic, key]) => {
    const familiesAgree = unique(byFamily.map(({ protection }) => String(protection[key]))).length === 1;
    return byFamily.map(({ family, protection }) => [
      familiesAgree ? traffic : `${traffic}, IPv${family}`,
      ...protection[key],
    ]);
  });
  rows.push(['Pod to a pod on the same node', NO, 'it does not leave the node']);
  const { neighbours } = subject.model;
  if (neighbours.some(({ kind }) => kind !== 'router')) {
    rows.push(['VPN client or site to its gateway', 'yes', "OpenVPN; beyond the tunnel's end it is a pod's traffic"]);
  }
  if (neighbours.some(({ kind }) => kind === 'router')) rows.push(['To and from BGP routers', NO, '-']);
  rows.push(['Anything else that leaves the cluster', ...ONLY_OWN_TLS]);
  return [table(['Traffic', 'Encrypted', 'How'], rows)];
}

export function encryptionOf(model: ClusterModel, family: IpFamily): EncryptionClaim | undefined {
  return model.encryption.find((claim) => claim.family === family);
}

/** On how many of the nodes a family's pod traffic is encrypted. */
export function coverageOf(claim: EncryptionClaim | undefined): 'all' | 'some' | 'none' {
  if (!claim) return 'none';
  if (claim.kind === 'interface' || claim.exceptNodes.length === 0) return 'all';
  return claim.exceptNodes.some(isEveryNode) ? 'none' : 'some';
}

function protectionOf(subject: Subject, family: IpFamily): Protection {
  const claim = encryptionOf(subject.model, family);
  if (claim) return claim.kind === 'nodeKeys' ? nodeKeyProtection(claim) : interfaceProtection(subject, claim);
  const answer: Answer = podNetworkOf(subject.model)?.datapath
    ? [NO, '-']
    : ['not known', 'the pod network is installed elsewhere'];
  return { toPods: answer, toNodes: answer };
}

function nodeKeyProtection(claim: NodeKeyEncryption): Protection {
  const name = prose(claim.name);
  const exceptions = list(claim.exceptNodes.map(describeNodes).sort());
  const failsOpen: Answer = ['**not during a fault**', `${name}; a node that cannot encrypt is reached in clear`];
  const unguarded: Record<ReturnType<typeof coverageOf>, Answer> = {
    all: failsOpen,
    some: ['**not on all nodes**', `${name} is switched off on ${exceptions}, so their traffic goes in clear`],
    none: [NO, `${name} is switched off on ${exceptions}`],
  };
  const coverage = coverageOf(claim);
  const answer = unguarded[coverage];
  const isGuarded = claim.failsClosed && coverage === 'all';
  return {
    // The routing rule takes whatever is bound for another node's pods, from a pod or not.
    toPods: isGuarded ? ['yes', `${name}; traffic stops while a node cannot encrypt`] : answer,
    toNodes: claim.hostTraffic ? answer : ONLY_OWN_TLS,
  };
}

function interfaceProtection({ facts, model }: Subject, { family, interfaceName }: InterfaceEncryption): Protection {
  const tunnelled: Answer = ['yes', `WireGuard on ${code(interfaceName)}`];
  const meshCidrs = podMeshOf(model)?.cidrs ?? [];
  const nodeCidrs = (facts.nodeCidrs ?? []).filter((range) => range.family === family);
  const nodesAreInMesh =
    nodeCidrs.length > 0 && nodeCidrs.every((range) => meshCidrs.some((mesh) => mesh.contains(range)));
  return { toPods: tunnelled, toNodes: nodesAreInMesh ? tunnelled : ONLY_OWN_TLS };
}

function isEveryNode(nodes: NodeSet): boolean {
  return typeof nodes !== 'string' && nodes.tree.op === 'all';
}

function describeNodes(nodes: NodeSet): string {
  if (typeof nodes === 'string') return `the node ${code(nodes)}`;
  return isEveryNode(nodes) ? `every node (${code(nodes)})` : `the nodes that match ${code(nodes)}`;
}

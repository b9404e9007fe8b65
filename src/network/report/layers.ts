import { code, prose, table } from './markdown';
import { installsPodNetwork, rangesOf, Subject } from './subject';
import { IpFamily } from '../../values/address';
import { Entry } from '../claims';

const NO = '**no**';

export function mtuPath({ ledger }: Subject): string[] {
  const rows = (ledger.list('cni')[0]?.mtuLayers ?? []).map(({ name, overhead, mtu }, index) =>
    [prose(name), index === 0 ? '-' : String(overhead), mtu === undefined ? 'detected on the node' : String(mtu)]);
  return [table(['Layer', 'Overhead', 'MTU'], rows, 'The app does not install the pod network, so its MTU is not known.')];
}

export function encryptionOf({ ledger }: Subject, family: IpFamily): Entry<'encryption'> | undefined {
  return ledger.list('encryption').find((claim) => (claim.kind === 'calico' ? claim.families.includes(family) : claim.family === family));
}

/** Whether and how, for traffic between two pods, between a node and a pod, and between two nodes. */
function protection(subject: Subject, family: IpFamily): string[][] {
  const claim = encryptionOf(subject, family);
  if (!claim) return Array(3).fill(installsPodNetwork(subject) ? [NO, '-'] : ['not known', 'the pod network is installed elsewhere']);
  const ownTls = [NO, "only by a program's own TLS"];
  if (claim.kind === 'calico') {
    const keyed = ['yes', "Calico's WireGuard; a node that has published no key is reached in clear"];
    // Felix's routing rule takes whatever is bound for another node's pods, from a pod or not.
    return [keyed, keyed, claim.hostTraffic ? keyed : ownTls];
  }
  const tunnelled = ['yes', `WireGuard on ${code(claim.interfaceName)}`];
  const nodes = rangesOf(subject, 'nodes').filter((range) => range.family === family);
  const nodesAreInMesh = nodes.length > 0 && nodes.every((range) => rangesOf(subject, 'mesh').some((mesh) => mesh.contains(range)));
  return [tunnelled, tunnelled, nodesAreInMesh ? tunnelled : ownTls];
}

export function encryption(subject: Subject): string[] {
  const byFamily = subject.facts.families.map((family) => ({ family, cells: protection(subject, family) }));
  const rows = ['Pod to a pod on another node', 'Node to a pod on another node', "To a node's own address: kubelet, etcd, host-network pods"].flatMap((traffic, index) => {
    const alike = new Set(byFamily.map(({ cells }) => String(cells[index]))).size === 1;
    return byFamily.map(({ family, cells }) => [alike ? traffic : `${traffic}, IPv${family}`, ...cells[index]]);
  });
  rows.push(['Pod to a pod on the same node', NO, 'it does not leave the node']);
  const neighbours = subject.ledger.list('neighbours');
  if (neighbours.some(({ kind }) => kind !== 'router')) rows.push(['VPN client or site to its gateway', 'yes', "OpenVPN; beyond the tunnel's end it is a pod's traffic"]);
  if (neighbours.some(({ kind }) => kind === 'router')) rows.push(['To and from BGP routers', NO, '-']);
  rows.push(['Anything else that leaves the cluster', NO, "only by a program's own TLS"]);
  return [table(['Traffic', 'Encrypted', 'How'], rows)];
}

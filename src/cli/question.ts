import { Peer } from '../analysis/cluster';
import { Analyzer } from '../analysis/engine/analyzer';
import { anyNode, findAddress, findNode, findNodesByLabels, findService, findWorkload } from '../analysis/peers';
import {
  ICMP_PROTOCOLS,
  icmpTraffic,
  PORT_PROTOCOLS,
  portTraffic,
  protocolNumber,
  protocolTraffic,
  Traffic,
} from '../analysis/sets/traffic';
import { cidrOrAddress } from '../values/address';
import { dnsLabel, labelKey, labelValue } from '../values/names';
import { integer, Parser, refine, text as anyText } from '../values/parse';
import { portNumber } from '../values/port';
import { PropPath } from '../values/prop-path';

export const PEER_HELP = `A PEER is one of:
  shop/api                  a workload; shop/job/api if two kinds have that name
  service:shop/db           a Service, by its own ports
  pod:shop/app=web,tier=ui  a pod that is in no manifest, with these labels
  node  node:NAME           any node, or one of the input; node:KEY=VALUE for one with these labels
  203.0.113.9               an address or a CIDR outside the cluster`;

export const PORT_HELP = 'A PORT is like tcp/5432, 5432, udp/5000-5010, tcp for all its ports, icmp/8 or icmpv6/128/0.';

const LOOKS_LIKE_ADDRESS = /^(\d+\.\d+\.\d+\.\d+|[\da-f]*:[\da-f]*:[\da-f:.]*)(\/\d+)?$/i;

/** The text is checked at once, and looked up once the input has been read. */
export const peer: Parser<(analyzer: Analyzer) => Peer> = refine(anyText, (text, path) => {
  if (LOOKS_LIKE_ADDRESS.test(text)) {
    const cidr = cidrOrAddress(text, path);
    return (analyzer) => findAddress(analyzer, cidr);
  }
  const [, prefix, rest] = /^(?:(\w+):)?(.*)$/s.exec(text)!;
  if (text === 'node') return ({ cluster }) => anyNode(cluster);
  if (prefix === 'node' && !rest.includes('=')) return ({ cluster }) => findNode(cluster, rest);
  if (prefix === 'node') {
    const labels = labelsOf(rest, path);
    return ({ cluster }) => findNodesByLabels(cluster, labels);
  }

  const [namespace, ...parts] = rest.split('/');
  if (prefix === 'pod') {
    // No policy would select a pod of an impossible namespace, so every answer would be "allowed".
    dnsLabel(namespace, path);
    const labels = labelsOf(parts.join('/'), path);
    return ({ cluster }) => cluster.describePod({ namespace, labels });
  }
  const isService = prefix === 'service' || prefix === 'svc';
  if (isService && parts.length === 1) return (analyzer) => findService(analyzer, namespace, parts[0]);
  if (prefix !== undefined || parts.length > 2) {
    path.invalid(text, 'is not a peer; write it like shop/api or service:shop/db');
  }
  if (parts.length === 0) return ({ cluster }) => findWorkload(cluster, cluster.defaultNamespace, text);
  return ({ cluster }) => findWorkload(cluster, namespace, parts.at(-1)!, parts.length === 2 ? parts[0] : undefined);
});

function labelsOf(text: string, path: PropPath): Map<string, string> {
  const pairs = text === '' ? [] : text.split(',').map((pair) => pair.trim().split('='));
  if (pairs.some((pair) => pair.length !== 2)) {
    path.invalid(text, 'is not a list of labels; write it like app=web,tier=ui');
  }
  return new Map(pairs.map(([key, value]) => [labelKey(key, path), labelValue(value, path)]));
}

export const traffic: Parser<Traffic> = refine(anyText, (text, path) => {
  const written = text.split(/[/:]/);
  // Docker and `kubectl get service` put the protocol last.
  const hasProtocolLast = /^\d/.test(written[0]);
  const [name = 'tcp', ...numbers] = hasProtocolLast ? [written[1], written[0], ...written.slice(2)] : written;
  const refuse = (): never => path.invalid(text, 'is not a port; write it like tcp/5432, udp/5000-5010 or icmp/8');
  const protocol = protocolNumber(name) ?? refuse();
  if (numbers.length === 0) return protocolTraffic(protocol);

  if (ICMP_PROTOCOLS.includes(protocol) && numbers.length <= 2 && numbers.every((number) => /^\d+$/.test(number))) {
    const [type, code] = numbers.map((number) => integer(0, 255)(Number(number), path));
    return icmpTraffic(protocol, type, code);
  }
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(numbers.join('/')) ?? refuse();
  if (!PORT_PROTOCOLS.includes(protocol)) refuse();
  return portTraffic(protocol, portNumber(Number(first), path), integer(Number(first), 65535)(Number(last), path));
});

import { Construct } from 'constructs';
import {
  CalicoDefaultDeny,
  CalicoGlobalNetworkPolicy,
  CalicoGlobalNetworkSet,
  CalicoHostEndpoint,
  CalicoNetworkPolicy,
  CalicoNetworkSet,
  CalicoRule,
  CalicoStagedAction,
  CalicoTier,
  CalicoTierAction,
  ICalico,
  Port,
} from '../../../src';

/**
 * Every kind and every field, for upstream's CRDs and for Felix to judge. The pod policies select the pods of
 * `namespace`; the host policies select nothing that exists.
 */
export function addEveryField(parent: Construct, calico: ICalico, namespace: string): void {
  const scope = new Construct(parent, 'every-field');
  const tier = new CalicoTier(scope, 'wide', { calico, order: 200.5, defaultAction: CalicoTierAction.PASS });
  const partners = new CalicoNetworkSet(scope, 'partners', {
    calico,
    namespace,
    nets: ['198.51.100.7', '2001:db8::/48'],
    labels: { trust: 'low' },
  });
  const offices = new CalicoGlobalNetworkSet(scope, 'offices', { calico, nets: ['203.0.113.0/24'] });
  const ingress = [
    CalicoRule.log({ notProtocol: 'ICMP', source: { notNets: ['10.0.0.0/8'] }, annotations: { why: 'audit' } }),
    CalicoRule.allow({ protocol: 'ICMP', icmp: { type: 3 }, notIcmp: { type: 3, code: 4 } }),
    CalicoRule.allow({ protocol: 'ICMPv6', icmp: { type: 128, code: 0 } }),
    CalicoRule.allow({
      ports: [Port.tcp(80)],
      http: { methods: ['GET'], exactPaths: ['/health'], pathPrefixes: ['/api'] },
    }),
    CalicoRule.allow({
      source: { services: { name: 'front', namespace: 'web' } },
      ports: [Port.sctp(9), Port.udpRange(5000, 5010)],
    }),
    CalicoRule.deny({
      source: {
        nets: ['10.0.0.0/8', 'fd00::/8'],
        notNets: ['10.1.0.0/16'],
        ports: [Port.allTcp()],
        notPorts: [Port.tcp(20)],
      },
    }),
    CalicoRule.pass({
      source: {
        selector: "a in {'b', \"it's\"}",
        notSelector: 'has(c)',
        namespaceSelector: 'all()',
        serviceAccounts: { names: ['x', 'y'], selector: "d != 'e'" },
      },
      destination: { namedPorts: ['http'], notNamedPorts: ['admin'] },
    }),
    CalicoRule.allow({ protocol: '47', ipVersion: 4, source: partners.entityRule }),
  ];
  const egress = [
    CalicoRule.allowDns(['169.254.20.10']),
    CalicoRule.allow({ destination: { services: { name: 'kubernetes', namespace: 'default' } } }),
    CalicoRule.allow({ protocol: 'UDPLite', destination: offices.entityRule }),
    CalicoRule.deny(),
  ];
  const shared = {
    calico,
    tier,
    order: 1.5,
    selector: 'all()',
    serviceAccountSelector: '!has(exempt)',
    assumeNeededOnEveryNode: true,
    ingress,
    egress,
  };
  const namespaceSelector = `projectcalico.org/name == '${namespace}'`;
  for (const [suffix, staging] of Object.entries({
    enforced: {},
    staged: { staged: true },
    deleted: { stagedAction: CalicoStagedAction.DELETE },
  })) {
    new CalicoNetworkPolicy(scope, `wide.local-${suffix}`, { ...shared, ...staging, namespace });
    new CalicoGlobalNetworkPolicy(scope, `global-${suffix}`, { ...shared, ...staging, namespaceSelector });
  }
  const hosts = {
    calico,
    selector: "edge == 'true'",
    ingress: [CalicoRule.deny({ source: { nets: ['192.0.2.0/24'] } })],
  };
  new CalicoGlobalNetworkPolicy(scope, 'before-dnat', { ...hosts, preDnat: true });
  new CalicoGlobalNetworkPolicy(scope, 'untracked', { ...hosts, doNotTrack: true });
  new CalicoHostEndpoint(scope, 'edge', {
    calico,
    node: 'absent',
    interfaceName: 'eth1',
    expectedIps: ['192.0.2.10', '2001:db8::10'],
    labels: { edge: 'true' },
    profiles: [CalicoHostEndpoint.DEFAULT_ALLOW_PROFILE],
    ports: { admin: Port.tcp(8443) },
  });
  new CalicoDefaultDeny(scope, 'closed', { calico, namespaceSelector: "closed == 'true'" });
  calico.acknowledge('calico-http-needs-dikastes', scope);
  calico.acknowledge('calico-failsafe-overrides-deny', scope);
}

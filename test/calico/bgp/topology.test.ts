import {
  CalicoBgpPeer,
  CalicoRack,
  CalicoRouteReflectors,
  CalicoRouteReflectorsProps,
  Encapsulation,
} from '../../../src';
import { DUAL_STACK } from '../../support/cluster';
import { testCalico } from '../support';

const ROUTER = { peerIp: '192.0.2.1', asNumber: 65001 };
const meshOff = (encapsulation = Encapsulation.NONE) => testCalico({ encapsulation, bgp: { nodeMesh: false } });

test('every node peers with the reflectors, and the commands make them so', () => {
  const { chart, calico, find, warningIds } = meshOff();
  const { commands } = new CalicoRouteReflectors(chart, 'rr', { calico, nodes: ['a', 'b'], clusterId: '224.0.0.7' });
  expect(find('BGPPeer').spec).toEqual({
    nodeSelector: 'all()',
    peerSelector: "cdk8s-netfabric/route-reflector == 'rr'",
  });
  expect(commands).toEqual([
    'kubectl label nodes a b --overwrite cdk8s-netfabric/route-reflector=rr',
    "kubectl annotate nodes --selector 'cdk8s-netfabric/route-reflector=rr' " +
      '--overwrite projectcalico.org/RouteReflectorClusterID=224.0.0.7',
  ]);
  expect(warningIds()).toEqual([]);
});

test('reflectors chosen by labels need only the annotation', () => {
  const { chart, calico } = meshOff();
  expect(
    new CalicoRouteReflectors(chart, 'rr', { calico, nodeSelector: "has(rr) && !has(old) && zone not in {'a', 'b'}" })
      .commands,
  ).toEqual([
    "kubectl annotate nodes --selector 'rr,!old,zone notin (a,b)' " +
      '--overwrite projectcalico.org/RouteReflectorClusterID=224.0.0.1',
  ]);
});

test.each<[Partial<CalicoRouteReflectorsProps>, string]>([
  [{}, 'props choose no reflectors'],
  [{ nodes: [] }, 'nodes [] is empty'],
  [{ nodes: ['a; reboot'] }, 'nodes[0] "a; reboot" is not a valid name'],
  [{ nodeSelector: 'has(a) || has(b)' }, 'nodeSelector "has(a) || has(b)" cannot be said to kubectl'],
  [{ nodeSelector: 'a == "it\'s"' }, 'nodeSelector "a == \\"it\'s\\"" cannot be said to kubectl'],
  [{ nodes: ['a', 'b'], clusterId: 'fd00::1' }, 'clusterId "fd00::1" is not a cluster id'],
])('reflectors %j are refused', (props, message) => {
  const { chart, calico } = meshOff();
  expect(() => new CalicoRouteReflectors(chart, 'rr', { calico, ...props })).toThrow(`prod/rr: ${message}`);
});

test('one reflector, and a mesh that is still on, are warned of', () => {
  const { chart, calico, warningIds } = testCalico({ bgp: {} });
  new CalicoRouteReflectors(chart, 'rr', { calico, nodes: ['a'] });
  expect(warningIds()).toEqual(['bgp-mesh-beside-reflectors', 'bgp-single-reflector']);
});

test.each([Encapsulation.IPIP, Encapsulation.NONE])(
  'no mesh and no peer leaves a pool of %s without routes',
  (encapsulation) => {
    expect(meshOff(encapsulation).synth).toThrow(
      'prod/calico: bgp.nodeMesh false leaves the pool default-ipv4-ippool without routes',
    );
  },
);

test('a router gives routes of its own family alone', () => {
  const { chart, calico, synth, all } = testCalico(
    { encapsulation: Encapsulation.NONE, bgp: { nodeMesh: false } },
    DUAL_STACK,
  );
  new CalicoBgpPeer(chart, 'v4', { calico, ...ROUTER });
  expect(synth).toThrow(
    'leaves the pool default-ipv6-ippool without routes; add CalicoRouteReflectors or an IPv6 CalicoBgpPeer',
  );
  new CalicoBgpPeer(chart, 'v6', { calico, ...ROUTER, peerIp: '2001:db8::1' });
  expect(all('BGPPeer')).toHaveLength(2);
});

test('a VXLAN pool needs no peer', () => {
  expect(meshOff(Encapsulation.VXLAN).find('BGPConfiguration').spec.nodeToNodeMeshEnabled).toBe(false);
});

test('peers on the workers alone are warned of, until one covers all nodes', () => {
  const { chart, calico, warningIds } = meshOff();
  new CalicoBgpPeer(chart, 'workers', { calico, nodeSelector: 'has(worker)', peerSelector: 'has(rr)' });
  expect(warningIds()).toEqual(['bgp-coverage-unknown']);
  new CalicoBgpPeer(chart, 'core', { calico, ...ROUTER });
  expect(warningIds()).toEqual([]);
});

describe('racks', () => {
  function twoRacks() {
    const cluster = meshOff();
    const { chart, calico } = cluster;
    const racks = [1, 2].map(
      (n) => new CalicoRack(chart, `r${n}`, { calico, asNumber: 65100 + n, nodes: [`a${n}`, `b${n}`] }),
    );
    return { ...cluster, racks };
  }

  test('each needs its router', () => {
    const { chart, calico, racks, synth, find, warningIds } = twoRacks();
    expect(racks[0].commands).toEqual([
      'kubectl label nodes a1 b1 --overwrite rack=r1',
      "kubectl annotate nodes --selector 'rack=r1' --overwrite projectcalico.org/ASNumber=65101",
    ]);
    new CalicoBgpPeer(chart, 'tor1', { calico, rack: racks[0], ...ROUTER });
    expect(synth).toThrow('without routes in the rack prod/r2');
    new CalicoBgpPeer(chart, 'tor2', { calico, rack: racks[1], ...ROUTER });
    expect([find('BGPPeer', 'tor2').spec.nodeSelector, warningIds()]).toEqual([
      "rack == 'r2'",
      ['bgp-coverage-unknown'],
    ]);
  });

  test("reflectors of another AS cannot join a rack's nodes", () => {
    const { chart, calico, synth } = twoRacks();
    new CalicoRouteReflectors(chart, 'rr', { calico, nodes: ['a', 'b'] });
    expect(synth).toThrow('without routes in the rack prod/r1');
  });

  test('reflectors in each rack still need a way out of it', () => {
    const { chart, calico, racks, synth, all } = twoRacks();
    const sets = racks.map(
      (rack, n) => new CalicoRouteReflectors(chart, `rr${n}`, { calico, rack, nodes: [`a${n + 1}`, `b${n + 1}`] }),
    );
    expect(synth).toThrow('without routes in the rack prod/r1');
    sets.forEach(({ nodeSelector }, n) => new CalicoBgpPeer(chart, `tor${n}`, { calico, nodeSelector, ...ROUTER }));
    expect(all('BGPPeer')[0].spec).toEqual({
      nodeSelector: "rack == 'r1'",
      peerSelector: "rack == 'r1' && cdk8s-netfabric/route-reflector == 'rr0'",
    });
  });

  test("a rack's reflectors are among its nodes", () => {
    const { chart, calico, racks } = twoRacks();
    expect(() => new CalicoRouteReflectors(chart, 'rr', { calico, rack: racks[0], nodes: ['a1', 'a2'] })).toThrow(
      'nodes "a2" is not among the nodes of prod/r1',
    );
  });

  test('one label cannot have two AS numbers, and a rack belongs to its Calico', () => {
    const { chart, calico, racks } = twoRacks();
    expect(() => new CalicoRack(chart, 'again', { calico, name: 'r1', asNumber: 1 })).toThrow(
      'name "r1" is also that of prod/r1',
    );
    const other = meshOff();
    expect(() => new CalicoBgpPeer(other.chart, 'tor', { calico: other.calico, rack: racks[0], ...ROUTER })).toThrow(
      'rack "prod/r1" belongs to',
    );
  });
});

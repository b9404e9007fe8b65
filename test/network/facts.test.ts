import {
  CalicoDatastore,
  CalicoDefaultDeny,
  CalicoNetworkPolicy,
  CalicoRule,
  Canal,
  Flannel,
  NetworkCheck,
  OpenVpnAccess,
} from '../../src';
import { existingCalico, testCalico } from '../calico/support';
import { testGateway } from '../openvpn/support';
import { testCluster } from '../support/cluster';

describe('on EKS', () => {
  const ranges = { podCidrs: ['10.0.0.0/16'], nodeCidrs: ['10.0.0.0/16'], serviceCidrs: ['172.20.0.0/16'] };
  const eks = { ...ranges, podsInNodeCidrs: true };

  test("pods may be in the nodes' CIDRs once the network says so", () => {
    expect(testCluster(ranges).synth).toThrow('overlaps');
    const { chart, network, all } = testCluster(eks);
    new NetworkCheck(chart, 'check', { network });
    expect(all('Job')).toHaveLength(1);
  });

  test('a grant of the pods warns that it takes in the nodes', () => {
    const idsOn = (facts: object) => {
      const { vpn, warningIds } = testGateway({}, facts);
      vpn.addSharedClient('ci', { access: [OpenVpnAccess.pods()] });
      return warningIds();
    };
    expect(idsOn(eks)).toContain('openvpn-pods-include-nodes');
    expect(idsOn({})).not.toContain('openvpn-pods-include-nodes');
  });

  test("the library's own pod networks are refused", () => {
    expect(testCalico({}, eks).synth).toThrow('podsInNodeCidrs is true, but Calico of prod/calico needs pod CIDRs');
  });
});

describe('on OpenShift', () => {
  const labels = { 'dns.operator.openshift.io/daemonset-dns': 'default' };
  const openShift = {
    dnsPods: { namespace: 'openshift-dns', labels, serviceName: 'dns-default', podPort: 5353 },
    systemNamespaces: ['openshift', 'openshift-*'],
  };
  const toDnsPods = {
    protocol: 'UDP',
    destination: {
      namespaceSelector: expect.stringContaining("'openshift-dns'"),
      selector: "dns.operator.openshift.io/daemonset-dns == 'default'",
      ports: [5353],
    },
  };

  test("a default-deny keeps DNS, and spares the system's namespaces", () => {
    const { chart, calico, find } = existingCalico({}, openShift);
    new CalicoDefaultDeny(chart, 'deny', { calico, namespaceSelector: 'all()' });
    const { egress, namespaceSelector } = find('GlobalNetworkPolicy').spec;
    expect(egress.find(({ protocol }: any) => protocol === 'UDP')).toMatchObject(toDnsPods);
    expect(egress.at(-1).destination.services).toEqual({ name: 'dns-default', namespace: 'openshift-dns' });
    expect(namespaceSelector).toMatch(/not in \{.*'openshift', .*\} && !\(\S+ starts with 'openshift-'\)$/);
    expect(() => new CalicoDefaultDeny(chart, 'b', { calico, namespaces: ['openshift-ingress'] })).toThrow(
      "runs the cluster's own pods",
    );
  });

  test('allowDns names those pods, and counts as DNS', () => {
    const { chart, calico, find, warningIds } = existingCalico({}, openShift);
    new CalicoNetworkPolicy(chart, 'web', {
      calico,
      namespace: 'shop',
      selector: 'all()',
      egress: [CalicoRule.allowDns()],
    });
    expect(find('NetworkPolicy').spec.egress.find(({ protocol }: any) => protocol === 'UDP')).toMatchObject(toDnsPods);
    expect(warningIds()).toEqual([]);
  });

  test('a pattern for every namespace, or DNS pods with no label, are refused', () => {
    expect(() => testCluster({ systemNamespaces: ['*'] })).toThrow('systemNamespaces[0] "*" is not a valid name');
    expect(() => testCluster({ dnsPods: { ...openShift.dnsPods, labels: {} } })).toThrow('would select every pod');
  });
});

describe('with several CIDRs of one family', () => {
  const several = { podCidrs: ['10.244.0.0/16', '10.250.0.0/16'], serviceCidrs: ['10.96.0.0/16', '10.112.0.0/16'] };

  test("Calico makes a pool of each, and WireGuard's guard covers the traffic between them", () => {
    const { all, settings } = testCalico({ wireguardEnabled: true }, several);
    expect(all('IPPool').map(({ metadata, spec }) => [metadata.name, spec.cidr])).toEqual([
      ['default-ipv4-ippool', '10.244.0.0/16'],
      ['default-ipv4-ippool-10-250-0-0-16', '10.250.0.0/16'],
    ]);
    expect(settings().wireguard_guard).toContain('ip saddr 10.250.0.0/16 ip daddr 10.244.0.0/16');
  });

  test("a gateway's Service is still of one family", () => {
    expect(testGateway({}, several).find('Service').spec).not.toHaveProperty('ipFamilies');
  });

  test('whatever can use only one refuses a second pod CIDR, and takes a second Service CIDR', () => {
    for (const podNetwork of [Flannel, Canal]) {
      const { chart, network } = testCluster(several);
      expect(() => new podNetwork(chart, 'pods', { network })).toThrow('has a second IPv4 pod range, 10.250.0.0/16');
    }
    const datastore = CalicoDatastore.etcd({ endpoints: ['https://192.0.2.1:2379'], secretName: 'etcd' });
    expect(() => testCalico({ datastore }, several)).toThrow('cannot make a second IPv4 pool');
    const { chart, network, all } = testCluster({ serviceCidrs: several.serviceCidrs });
    new Flannel(chart, 'pods', { network });
    expect(all('DaemonSet')).toHaveLength(1);
  });

  test('they must not overlap', () => {
    expect(testCluster({ podCidrs: ['10.244.0.0/16', '10.244.8.0/24'] }).synth).toThrow('overlaps podCidrs[0]');
    expect(() => testCluster({ ...several, serviceCidrs: ['10.250.0.0/24'] })).toThrow('overlaps the pod range 10.250');
  });
});

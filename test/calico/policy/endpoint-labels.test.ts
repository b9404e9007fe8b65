import { Calico, CalicoApiGroup, CalicoGlobalNetworkSet, CalicoHostEndpoint } from '../../../src';
import { testCluster } from '../../support/cluster';

test("labels added to a network set or host endpoint are kept, and only the chart's are left off", () => {
  const { chart, find } = testCluster({}, { labels: { app: 'api', team: 'shop' } });
  const calico = Calico.fromExisting(chart, 'calico', { apiGroup: CalicoApiGroup.CRD_V1 });
  const set = new CalicoGlobalNetworkSet(chart, 'bad', { calico, nets: ['203.0.113.0/24'] });
  const endpoint = new CalicoHostEndpoint(chart, 'eth0', { calico, node: 'a', interfaceName: 'eth0' });
  calico.acknowledge('calico-host-endpoint-denies', endpoint);
  for (const { metadata } of [...set.apiObjects, ...endpoint.apiObjects]) {
    metadata.addLabel('blocked', 'true');
    metadata.addLabel('team', 'security');
  }
  expect(find('GlobalNetworkSet').metadata.labels).toEqual({
    'blocked': 'true',
    'team': 'security',
    'cdk8s-netfabric/network-set': 'bad',
  });
  expect(find('HostEndpoint').metadata.labels).toEqual({ blocked: 'true', team: 'security' });
});

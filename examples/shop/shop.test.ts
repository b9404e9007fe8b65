import { Testing } from 'cdk8s';
import { Shop } from './shop';
import { NetworkPeer, Port, Reachability } from 'cdk8s-netfabric';

const shop = new Shop(Testing.app(), 'shop');
const reach = Reachability.of(shop);
const [web, api, db] = [shop.web, shop.api, shop.db].map((workload) => NetworkPeer.of(workload));

test('a customer gets to the web pods, and no further', () => {
  const customer = NetworkPeer.ip('203.0.113.9');
  reach.assertAllowed(customer, web, Port.tcp(8080));
  reach.assertDenied(customer, api, Port.allTcp());
});

test('only the API reaches the database', () => {
  reach.assertAllowed(api, db, Port.tcp(5432));
  reach.assertReachableOnlyFrom(db, [api]);
});

test('the database calls nothing but DNS', () => {
  reach.assertReachesOnly(db, [NetworkPeer.service('kube-system', 'kube-dns')]);
});

test('no policy has a likely mistake', () => {
  expect(reach.findings).toEqual([]);
});

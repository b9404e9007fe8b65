import { ApiObject, Chart } from 'cdk8s';
import { Deployment } from 'cdk8s-plus-25';
import { Construct } from 'constructs';
import { policyApp } from './support';
import { CalicoGlobalNetworkPolicy, CalicoNetworkPolicy, CalicoPolicyType, CalicoRule, Port } from '../../../src';
import { deployment, manifest } from '../../support/manifests';

const ingress = [CalicoRule.allowAll()];
const rendered = (policy: Construct) => ApiObject.of(policy).toJson();

function shopApp() {
  const app = policyApp();
  const shop = new Chart(app.app, 'shop', { namespace: 'shop' });
  const policyFor = (workload: Construct, props: object = {}) =>
    new CalicoNetworkPolicy(app.chart, 'policy', { calico: app.calico, workload, ingress, ...props });
  return { ...app, shop, policyFor, db: new Deployment(shop, 'db') };
}

describe('workload', () => {
  test("gives a policy the namespace and label of a Deployment's pods, before it has a container", () => {
    const { db, policyFor } = shopApp();
    const { metadata, spec } = rendered(policyFor(db));
    db.addContainer({ image: 'db:1' });
    const [[key, value]] = Object.entries(rendered(db).spec.template.metadata.labels);
    expect([metadata.namespace, spec.selector]).toEqual(['shop', `${key} == '${value}'`]);
  });

  test('keeps a global policy and a rule to its namespace', () => {
    const { chart, calico, shop } = shopApp();
    const workload = new ApiObject(shop, 'api', deployment('shop/api'));
    const egress = [CalicoRule.deny({ destination: { workload } })];
    const { spec } = rendered(new CalicoGlobalNetworkPolicy(chart, 'policy', { calico, workload, egress }));
    const pods = { selector: "app == 'api'", namespaceSelector: "projectcalico.org/name == 'shop'" };
    expect(spec).toMatchObject({ ...pods, egress: [{ destination: pods }] });
  });

  const template = { metadata: { labels: { app: 'a', version: '2' } } };
  test.each([
    [
      'its selector',
      manifest('apps/v1', 'StatefulSet', 'a', { selector: { matchLabels: { app: 'a' } }, template }),
      "app == 'a'",
    ],
    [
      "its pods' labels",
      manifest('batch/v1', 'CronJob', 'a', { jobTemplate: { spec: { template } } }),
      "app == 'a' && version == '2'",
    ],
    ['its own labels', manifest('v1', 'Pod', 'a', {}, { app: 'a' }), "app == 'a'"],
  ])('under any construct is found by %s', (_, object, selector) => {
    const { shop, policyFor } = shopApp();
    const scope = new Construct(shop, 'wrapper');
    new ApiObject(scope, 'object', object);
    expect(rendered(policyFor(scope)).spec.selector).toBe(selector);
  });

  test.each<[string, (app: ReturnType<typeof shopApp>) => unknown]>([
    ['workload "prod/cluster" holds no Deployment', ({ policyFor, network }) => policyFor(network)],
    ['holds Deployment', ({ policyFor, shop }) => [new Deployment(shop, 'api'), policyFor(shop)]],
    ['has no namespace; give one', ({ policyFor, chart }) => policyFor(new Deployment(chart, 'api'))],
    [
      'gives its pods no labels',
      ({ policyFor, shop }) => policyFor(new ApiObject(shop, 'pod', manifest('v1', 'Pod', 'a', {}))),
    ],
    ['selector cannot go with workload', ({ policyFor, db }) => policyFor(db, { selector: 'all()' })],
    ['namespace "blog" is not the workload\'s, shop', ({ policyFor, db }) => policyFor(db, { namespace: 'blog' })],
    [
      'source.namespaceSelector cannot go with',
      ({ db }) => CalicoRule.allow({ source: { workload: db, namespaceSelector: 'all()' } }),
    ],
    ['cannot go with workload', ({ db }) => CalicoRule.allow({ source: { workload: db, services: { name: 'db' } } })],
  ])('is refused with: %s', (message, build) => {
    expect(() => build(shopApp())).toThrow(message);
  });
});

describe('added rules', () => {
  const onPort = (port: number) => CalicoRule.allow({ ports: [Port.tcp(port)] });

  test('come after those of the props, and bring their direction', () => {
    const { local, global } = policyApp();
    for (const policy of [local({ ingress: [onPort(1)] }), global({ ingress: [onPort(1)] })]) {
      policy.addIngressRule(onPort(2));
      expect(rendered(policy).spec.types).toEqual(['Ingress']);
      policy.addEgressRule(onPort(3));
      const { spec } = rendered(policy);
      const ports = [spec.ingress, spec.egress].map((rules) => rules.flatMap((rule: any) => rule.destination.ports));
      expect([spec.types, ports]).toEqual([
        ['Ingress', 'Egress'],
        [[1, 2], [3]],
      ]);
    }
  });

  test('let a policy start without any', () => {
    const { local, find } = policyApp();
    local({}).addIngressRule(onPort(1));
    expect(find('NetworkPolicy').spec.types).toEqual(['Ingress']);
  });

  test('are checked as those of the props are', () => {
    const { local, global } = policyApp();
    const policy = local({ types: [CalicoPolicyType.INGRESS], ingress });
    expect(() => policy.addEgressRule(onPort(1))).toThrow('lacks Egress, so the egress rules would be ignored');
    expect(() => policy.addIngressRule({ action: 'Allow' } as any)).toThrow(/prod\/db: ingress\[1\] .*CalicoRule/);
    expect(() => global({ preDnat: true, ingress }).addEgressRule(onPort(1))).toThrow('applies to ingress only');
  });
});

import { Analyzer } from '../../src/analysis/engine/analyzer';
import { readCluster } from '../../src/analysis/input/read-cluster';
import { changesBetween, isMoreOpenThanBoth } from '../../src/live/connections';
import { ObjectSet } from '../../src/live/objects';
import { orderByAnalysis, orderByRule, PolicyEdit, PolicyOrder } from '../../src/live/policy-order';
import { orderSteps } from '../../src/live/steps';
import { ALLOW, CALICO, calicoPolicy, DENY, deployment, from, manifest, SHOP } from '../support/manifests';

const intoDb = (name: string, order: number, ...ingress: object[]) =>
  calicoPolicy(`shop/${name}`, "app == 'db'", { order, ingress });
const edit = (action: PolicyEdit['action'], object: any): PolicyEdit => ({ action, object });
const names = (batches: PolicyOrder['early']) => batches.flat().map(({ object }) => object.metadata.name);

const analyse = ({ all }: ObjectSet) =>
  new Analyzer(readCluster(all.map((each) => ({ manifest: each, location: 'here' }))));

function orderOf(before: any[], edits: PolicyEdit[], removedWorkloads: any[] = [], maxTrials = 100) {
  const objectsTo = (isRemoved: boolean) =>
    edits.filter(({ action }) => (action === 'remove') === isRemoved).map(({ object }) => object);
  const start = new ObjectSet([...SHOP, ...before]);
  const [older, newer] = [start, start.changed(objectsTo(false), [...objectsTo(true), ...removedWorkloads])].map(
    analyse,
  );
  const { early, late, isProven } = orderByAnalysis(
    edits,
    start,
    (state) => isMoreOpenThanBoth(analyse(state), older, newer),
    maxTrials,
  );
  return { early: names(early), late: names(late), isProven };
}

test('an Allow comes before the default-deny that it is an exception to', () => {
  const edits = [
    edit('create', intoDb('deny', 9, DENY)),
    edit('create', intoDb('allow', 1, { ...ALLOW, ...from('api') })),
  ];
  expect(orderOf([], edits)).toEqual({ early: ['allow', 'deny'], late: [], isProven: true });
});

test('a wide Allow waits for the Deny that narrows it', () => {
  const edits = [
    edit('create', intoDb('allow', 2, ALLOW)),
    edit('create', intoDb('not-web', 1, { ...DENY, ...from('web') })),
  ];
  expect(orderOf([intoDb('closed', 9)], edits)).toEqual({ early: ['not-web', 'allow'], late: [], isProven: true });
  expect(orderOf([intoDb('closed', 9)], edits, [], 1)).toEqual({
    early: ['not-web', 'allow'],
    late: [],
    isProven: false,
  });
});

test('a policy stays until the workload that it protects has gone', () => {
  const closed = intoDb('closed', 1);
  expect(orderOf([closed], [edit('remove', closed)], [deployment('shop/db')])).toEqual({
    early: [],
    late: ['closed'],
    isProven: true,
  });
});

test('two policies that swap their Denies have no safe order, and that is said', () => {
  const denying = (name: string, app: string) => intoDb(name, 1, { ...DENY, ...from(app) });
  const before = [denying('a', 'web'), denying('b', 'api'), intoDb('rest', 9, ALLOW)];
  expect(orderOf(before, [edit('change', denying('a', 'api')), edit('change', denying('b', 'web'))]).isProven).toBe(
    false,
  );
});

test('a change with too many pairs is not listed, and its states do not count as safe', () => {
  const [open, closed] = [SHOP, [...SHOP, intoDb('closed', 1)]].map((objects) => analyse(new ObjectSet(objects)));
  // web, api and the outside lose their way to db.
  expect(changesBetween(open, closed, 100)).toHaveLength(3);
  expect(changesBetween(open, closed, 2)).toBeUndefined();
  expect([100, 2].map((maxPairs) => isMoreOpenThanBoth(closed, open, closed, maxPairs))).toEqual([false, true]);
});

test('objects are written in the order of need, and removed in the opposite one', () => {
  const daemon = (name: string) =>
    manifest('apps/v1', 'DaemonSet', `x/${name}`, {
      template: { spec: { hostNetwork: true, containers: [{ name: 'calico-node' }] } },
    });
  const written = [
    manifest('batch/v1', 'Job', 'x/check'),
    daemon('node'),
    manifest(CALICO, 'IPPool', 'pool'),
    manifest('v1', 'ServiceAccount', 'x/account'),
    manifest(CALICO, 'Tier', 'tier'),
    manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'crd'),
  ];
  const oldPolicy = intoDb('old-policy', 1);
  const removed = [
    manifest(CALICO, 'Tier', 'old-tier'),
    oldPolicy,
    manifest(CALICO, 'HostEndpoint', 'old-host'),
    deployment('x/old-app'),
    daemon('old-node'),
  ];
  const policyOrder = orderByRule([edit('remove', oldPolicy), edit('create', intoDb('policy', 1))]);
  const steps = orderSteps({ written, removed, policyOrder, unsettled: written });
  expect(steps.map(({ verb, objects }) => `${verb} ${objects.map(({ metadata }) => metadata.name)}`)).toEqual([
    'write crd',
    'await-crds crd',
    'write tier',
    'write policy',
    'write account',
    'write pool',
    'write node',
    'remove old-node',
    'await-rollouts node',
    'remove old-app,old-host',
    'await-pods-gone old-app,old-node',
    'remove old-policy',
    'remove old-tier',
    'write check',
    'await-rollouts check',
  ]);
});

import { eventually, reviewAccess, run, serviceAccount, useApiServer } from '../lab';
import { synthExample } from '../support/examples';

const KEY = 'cdk8s-netfabric/wg0-public-key';
const ENDPOINT = 'cdk8s-netfabric/wg0-endpoint';
const ADDRESSES = 'cdk8s-netfabric/wg0-addresses';
const ACCEPTED = 'ACCEPTED';
const OWN_NODE = 'may change only the Node that its pod runs on';

const server = useApiServer('1.34');
const tokens: Record<string, string> = {};
let address: string;

/** What the API server says to a patch of a Node's status with one of `tokens`: `ACCEPTED`, or its error. */
async function patch(token: string, node: string, body: object): Promise<string> {
  // Not kubectl, which reads the status first and may not.
  const answer = JSON.parse(
    await run([
      'curl',
      '-sk',
      '--noproxy',
      '*',
      '-X',
      'PATCH',
      '-H',
      `Authorization: Bearer ${tokens[token]}`,
      '-H',
      'Content-Type: application/merge-patch+json',
      '-d',
      JSON.stringify(body),
      `${address}/api/v1/nodes/${node}/status?dryRun=All`,
    ]),
  );
  return answer.kind === 'Node' ? ACCEPTED : answer.message;
}

const annotate = (key: string, value: string | null): object => ({ metadata: { annotations: { [key]: value } } });

/** A token as kubelet would give it to a pod of that account on the node `own`. */
async function podToken(namespace: string, serviceAccountName: string): Promise<string> {
  const spec = { nodeName: 'own', serviceAccountName, containers: [{ name: 'main', image: 'example.com/main:1' }] };
  await server.apply([{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'pod', namespace }, spec }]);
  return server.kubectl([
    'create',
    'token',
    serviceAccountName,
    '-n',
    namespace,
    '--bound-object-kind=Pod',
    '--bound-object-name=pod',
  ]);
}

beforeAll(async () => {
  address = await server.kubectl(['config', 'view', '--output=jsonpath={.clusters[0].cluster.server}']);
  await server.applyFolder(synthExample('flannel-mesh').clusters[0].dir);
  await server.apply(
    ['own', 'other'].map((name) => ({
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, annotations: { [KEY]: 'old', team: 'a' } },
    })),
  );
  tokens.mesh = await podToken('wireguard-mesh', 'mesh');
  tokens.flannel = await podToken('kube-flannel', 'flannel');
  tokens.unbound = await server.kubectl(['create', 'token', 'mesh', '-n', 'wireguard-mesh']);
  // A new policy takes a moment to come into force.
  for (const token of ['mesh', 'flannel']) {
    await eventually(async () => expect(await patch(token, 'other', annotate(KEY, 'new'))).toContain(OWN_NODE));
  }
});

test.each<[string, string, object, string]>([
  ['mesh', 'own', annotate(KEY, 'new'), ACCEPTED],
  ['mesh', 'own', annotate(KEY, null), ACCEPTED],
  ['mesh', 'own', annotate(ADDRESSES, 'new'), ACCEPTED],
  ['mesh', 'other', annotate(ADDRESSES, 'new'), OWN_NODE],
  ['flannel', 'own', annotate(ADDRESSES, 'new'), 'may not change the annotation'],
  ['mesh', 'other', annotate(KEY, 'new'), OWN_NODE],
  ['mesh', 'other', annotate(KEY, null), OWN_NODE],
  ['unbound', 'own', annotate(KEY, 'new'), OWN_NODE],
  ['mesh', 'own', annotate(ENDPOINT, '192.0.2.1'), 'no annotation but'],
  ['mesh', 'own', annotate('team', 'b'), 'no annotation but'],
  ['mesh', 'own', annotate('team', null), 'no annotation but'],
  ['mesh', 'own', { metadata: { labels: { pool: 'a' } } }, 'nothing of a Node but'],
  ['mesh', 'own', { metadata: { finalizers: ['example.com/hold'] } }, 'nothing of a Node but'],
  [
    'mesh',
    'own',
    { metadata: { ownerReferences: [{ apiVersion: 'v1', kind: 'Node', name: 'gone', uid: '1' }] } },
    'nothing of a Node but',
  ],
  ['mesh', 'own', { status: { addresses: [{ type: 'InternalIP', address: '192.0.2.1' }] } }, 'nothing of a Node but'],
  ['flannel', 'own', annotate('flannel.alpha.coreos.com/public-ip', '10.250.0.1'), ACCEPTED],
  ['flannel', 'own', { status: { conditions: [{ type: 'NetworkUnavailable', status: 'False' }] } }, ACCEPTED],
  ['flannel', 'other', annotate('flannel.alpha.coreos.com/public-ip', '10.250.0.1'), OWN_NODE],
  ['flannel', 'own', annotate(KEY, 'new'), 'may not change the annotation'],
  ['flannel', 'own', annotate(ENDPOINT, '192.0.2.1'), 'may not change the annotation'],
])("the %s token's patch of the %s Node with %j gets: %s", async (token, node, body, answer) => {
  expect(await patch(token, node, body)).toContain(answer);
});

test("an administrator may still change any Node's annotations", async () => {
  expect(await server.kubectl(['annotate', 'node', 'other', `${ENDPOINT}=none`])).toContain('annotated');
});

test('the agent may read Nodes and patch their status, and no more', async () => {
  const rules = [
    {
      verbs: ['get', 'list', 'watch', 'patch', 'update', 'delete'],
      resources: ['nodes', 'nodes/status', 'pods', 'secrets'],
    },
  ];
  expect((await reviewAccess(server, serviceAccount('wireguard-mesh', 'mesh'), rules)).allowed).toEqual([
    'get nodes',
    'list nodes',
    'watch nodes',
    'patch nodes/status',
  ]);
});

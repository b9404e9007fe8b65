import { mkdtempSync, writeFileSync } from 'fs';
import { join } from 'path';
import { CERT_MANAGER_KINDS, prepare } from './setup';
import { eventually, KUBERNETES_VERSIONS, reviewAccess, serviceAccount, useApiServer } from '../lab';

describe.each(KUBERNETES_VERSIONS)('the harness on Kubernetes %s', (version) => {
  const server = useApiServer(version);

  test('runs that version of the server and of kubectl', async () => {
    const { clientVersion, serverVersion } = JSON.parse(await server.kubectl(['version', '--output=json']));
    expect([clientVersion, serverVersion].map(({ major, minor }) => `${major}.${minor}`)).toEqual([version, version]);
  });

  test("the docs' kubectl commands refuse an unknown field", async () => {
    const folder = mkdtempSync(join(server.dir, 'misspelt-'));
    writeFileSync(
      join(folder, 'app.k8s.yaml'),
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: misspelt}\ndatta: {}\n',
    );
    await expect(server.applyFolder(folder)).rejects.toThrow('unknown field "datta"');
  });

  test('a setup installs namespaces and stand-in CRDs', async () => {
    await prepare(server, { namespaces: ['shop'], standInCrds: CERT_MANAGER_KINDS });
    await server.apply([
      {
        apiVersion: 'cert-manager.io/v1',
        kind: 'Issuer',
        metadata: { name: 'ca', namespace: 'shop' },
        spec: { selfSigned: {} },
      },
    ]);
    expect((await server.get('issuer/ca', '--namespace=shop')).spec).toEqual({ selfSigned: {} });
  });

  test('an access review tells verbs, groups, subresources and namespaces apart', async () => {
    await server.kubectl(['create', 'role', 'reader', '--verb=get', '--resource=pods/status,daemonsets.apps']);
    await server.kubectl(['create', 'rolebinding', 'reader', '--role=reader', '--serviceaccount=default:reader']);
    await eventually(
      async () =>
        expect(
          await reviewAccess(server, serviceAccount('default', 'reader'), [
            { verbs: ['get'], resources: ['pods', 'pods/status'], namespace: 'default' },
            { verbs: ['get', 'delete'], resources: ['daemonsets.apps'], namespace: 'default' },
            { verbs: ['get'], resources: ['daemonsets.apps'] },
          ]),
        ).toEqual({
          allowed: ['get pods/status in default', 'get daemonsets.apps in default'],
          denied: ['get pods in default', 'delete daemonsets.apps in default', 'get daemonsets.apps'],
        }),
      { timeoutMs: 5000 },
    );
  });
});

import { Yaml } from 'cdk8s';
import { describeWithUpstreamCrds, UPSTREAM_CRDS } from './upstream-crds';
import { CalicoCrds } from '../../src';
import { testCalico } from '../calico/support';
import { Cluster, KUBERNETES_VERSIONS, useApiServer } from '../lab';
import { exampleNames, synthExample } from '../support/examples';

const apiVersion = 'crd.projectcalico.org/v1';

async function install(server: Cluster, crds?: CalicoCrds): Promise<string> {
  const { app } = testCalico({ crds });
  app.synth();
  await server.applyFolder(app.outdir);
  return app.outdir;
}

/**
 * What the server would store.
 * Without strict validation it prunes unknown fields silently, as it does for Calico's own writes.
 */
async function stored(server: Cluster, items: object[]): Promise<any[]> {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const output = await server.kubectl(
    ['create', '--dry-run=server', '--validate=false', '-f-', '--output=jsonpath={@}{"\\n"}'],
    { input },
  );
  return output.split('\n').map((line) => JSON.parse(line));
}

describe.each(KUBERNETES_VERSIONS)('the built-in CRDs on Kubernetes %s', (version) => {
  const server = useApiServer(version);
  beforeAll(() => install(server));
  const patchPool = (spec: object) =>
    server.tryKubectl(['patch', 'ippool/default-ipv4-ippool', '--type=merge', '-p', JSON.stringify({ spec })]);
  const object = (kind: string, spec: object) => ({ apiVersion, kind, metadata: { name: 'probe' }, spec });

  test("forbid changing a pool's range or block size, and nothing else of it", async () => {
    expect((await patchPool({ cidr: '10.245.0.0/16' })).stderr).toContain('cannot change');
    expect((await patchPool({ blockSize: 24 })).stderr).toContain('cannot change');
    expect((await patchPool({ disabled: true })).ok).toBe(true);
  });

  test.each([
    ['IPPool', { cidr: '10.0.0.0/16', vxlanMode: 'always' }, 'spec.vxlanMode'],
    ['BGPPeer', { asNumber: -1 }, 'spec.asNumber'],
    ['GlobalNetworkPolicy', { ingress: [{ action: 'allow' }] }, 'spec.ingress[0].action'],
    [
      'GlobalNetworkPolicy',
      { egress: [{ action: 'Allow', source: { nets: '10.0.0.0/8' } }] },
      'spec.egress[0].source.nets',
    ],
  ])('refuse a %s with %j', async (kind, spec, field) => {
    await expect(stored(server, [object(kind, spec)])).rejects.toThrow(field);
  });

  test("take four-byte AS numbers, null allocations and a controller's status", async () => {
    const specs = [{ asNumber: 4200000000 }, { allocations: [null, 0] }];
    const [peer, block] = await stored(server, [object('BGPPeer', specs[0]), object('IPAMBlock', specs[1])]);
    expect([peer.spec, block.spec]).toEqual([specs[0], { ...specs[1], sequenceNumber: 0 }]);
    const status = JSON.stringify({ status: { environmentVars: { A: 'b' } } });
    await server.kubectl([
      'patch',
      'kubecontrollersconfiguration/default',
      '--subresource=status',
      '--type=merge',
      '-p',
      status,
    ]);
    expect((await server.get('kubecontrollersconfiguration/default')).status).toEqual({ environmentVars: { A: 'b' } });
  });

  describeWithUpstreamCrds("beside upstream's", () => {
    /** A value with every field of a schema; or, with `bare`, only the objects on the way to each default. */
    function sample(schema: any, bare = false): any {
      if (schema.properties) {
        const fields = Object.entries<any>(schema.properties).filter(([, field]) => !bare || field.properties);
        return Object.fromEntries(fields.map(([name, field]) => [name, sample(field, bare)]));
      }
      if (schema.items) return [sample(schema.items)];
      if (schema.additionalProperties) return { key: sample(schema.additionalProperties) };
      return schema.enum?.[0] ?? { string: 'text', boolean: true, object: {} }[schema.type as string] ?? 1;
    }
    const defaultsOf = (schema: any): any =>
      schema.properties
        ? Object.fromEntries(Object.entries(schema.properties).map(([name, field]) => [name, defaultsOf(field)]))
        : schema.default;
    const upstream = () =>
      Yaml.load(UPSTREAM_CRDS)
        .filter(({ spec }) => spec.group === 'crd.projectcalico.org')
        .map(({ spec }) => ({
          ...spec.versions[0].schema.openAPIV3Schema.properties,
          kind: spec.names.kind,
          version: spec.versions[0],
        }));

    test('keep every field of every kind', async () => {
      const objects = upstream().map(({ kind, spec, status, version: { subresources } }) => ({
        ...object(kind, sample(spec)),
        ...(status && !subresources && { status: sample(status) }),
      }));
      expect(objects).toHaveLength(22);
      expect(await stored(server, objects)).toMatchObject(objects);
    });

    test('fill in the same defaults', async () => {
      const required = (kind: string) => (kind === 'IPPool' ? { cidr: '10.0.0.0/16' } : {});
      const kinds = upstream();
      const results = await stored(
        server,
        kinds.map(({ kind, spec }) => object(kind, { ...sample(spec, true), ...required(kind) })),
      );
      expect(results.map(({ spec }) => spec)).toEqual(
        kinds.map(({ kind, spec }) => ({ ...defaultsOf(spec), ...required(kind) })),
      );
    });
  });
});

describeWithUpstreamCrds("upstream's CRDs, installed by CalicoCrds.fromFile on Kubernetes 1.34", () => {
  const server = useApiServer('1.34');
  let folder: string;
  beforeAll(async () => {
    folder = await install(server, CalicoCrds.fromFile(UPSTREAM_CRDS));
  });

  test('are all 23, and show no diff', async () => {
    expect((await server.get('crds')).items).toHaveLength(23);
    expect(await server.kubectl(['diff', '-f', folder])).toBe('');
  });

  test("accept every example's Calico objects with no field pruned", async () => {
    const objects = exampleNames()
      .flatMap((name) => synthExample(name).clusters.flatMap((cluster) => cluster.objects))
      .filter((object) => object.apiVersion.includes('projectcalico.org'))
      .map(({ kind, metadata, spec }) => ({
        apiVersion,
        kind,
        metadata: { name: metadata.name, namespace: metadata.namespace && 'default' },
        spec,
      }));
    await server.kubectl(['delete', 'ippools,felixconfigurations,kubecontrollersconfigurations', '--all']);
    expect(new Set(objects.map(({ kind }) => kind)).size).toBeGreaterThanOrEqual(7);
    expect((await stored(server, objects)).map(({ spec }) => spec)).toMatchObject(objects.map(({ spec }) => spec));
  });
});

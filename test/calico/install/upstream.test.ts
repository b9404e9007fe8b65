import { Calico, CalicoCrds, CalicoDatastore, CalicoProps, Canal, Encapsulation } from '../../../src';
import { felixVariable } from '../../../src/calico/felix/owned';
import { WARNING_IDS } from '../../../src/model/warnings';
import { describeWithUpstreamReleases, LINES, upstreamObjects } from '../../support/calico-releases';
import { testCluster } from '../../support/cluster';

const ipip = { encapsulation: Encapsulation.IPIP };
const etcd = CalicoDatastore.etcd({ endpoints: ['https://192.0.2.1:2379'], secretName: 'calico-etcd-secrets' });

/** The props that give the install of each of upstream's manifests. */
const VARIANTS: Record<string, [typeof Calico | typeof Canal, Partial<CalicoProps>]> = {
  'calico.yaml': [Calico, ipip],
  'calico-typha.yaml': [Calico, { ...ipip, typha: { replicas: 1 } }],
  'calico-etcd.yaml': [Calico, { ...ipip, datastore: etcd }],
  'canal.yaml': [Canal, {}],
};

/** What upstream has and the library leaves out on purpose, by the reason. */
const INTENDED: Record<string, RegExp> = {
  'upgrade-ipam moves a cluster off host-local IPAM, which the library does not offer': /: upgrade-ipam /,
  'pools are objects, and with etcd only those of the families in use have variables': /env CALICO_IPV[46]POOL_/,
  "Typha's log level is its default": /env TYPHA_LOGSEVERITYSCREEN=info$/,
  'the YAML holds no Secret': /^Secret calico-etcd-secrets$/,
  "the library never migrates between Calico's API groups, which takes deleting CRDs":
    /controllers: (\w+ (migration\.|apiregistration\.|projectcalico\.org\/\*)|delete apiextensions)/,
  "under Canal, the CNI plugin has the DaemonSet's account": /ServiceAccount calico-cni-plugin$/,
  "flanneld is the library's newer one, which needs no privilege and does not read its pod":
    / flannel: get \/pods$|: kube-flannel (image|command|is privileged|env (POD_|FLANNELD_(IFACE|IP_MASQ)))/,
};

/** With etcd, Calico's policies are no Kubernetes objects, so nothing uses these grants of upstream's. */
const UNUSED_WITH_ETCD = /controllers: \w+ (crd\.)?projectcalico\.org\/\w*networkpolicies$/;

function ourObjects(line: string, file: string): any[] {
  const [install, props] = VARIANTS[file];
  const { app, chart, network, synth } = testCluster({ podCidrs: ['192.168.0.0/16'] });
  new install(chart, 'calico', { network, version: line, crds: CalicoCrds.external(), ...props });
  for (const id of WARNING_IDS) network.acknowledge(id, app);
  return synth();
}

/** One line of text for each thing that the objects grant, run, set or mount. */
function traitsOf(objects: readonly any[]): string[] {
  return objects
    .filter(({ kind }) => kind !== 'CustomResourceDefinition')
    .flatMap((object) => {
      const title = `${object.kind} ${object.metadata.name}`;
      return [title, ...objectTraits(object, objects).map((trait) => `${title}: ${trait}`)];
    });
}

function objectTraits(object: any, all: readonly any[]): string[] {
  if (object.rules) return object.rules.flatMap(grants);
  if (object.roleRef) {
    return object.subjects.map(({ kind, name }: any) => `binds ${object.roleRef.name} to ${kind} ${name}`);
  }
  if (object.spec?.template) return podTraits(object.spec.template.spec, all);
  return object.kind === 'Service' ? object.spec.ports.map(({ name, port }: any) => `port ${name} ${port}`) : [];
}

function grants({ apiGroups, resources, verbs }: any): string[] {
  return apiGroups.flatMap((group: string) =>
    resources.flatMap((resource: string) => verbs.map((verb: string) => `${verb} ${group}/${resource}`)),
  );
}

function podTraits(pod: any, all: readonly any[]): string[] {
  const settings = ['hostNetwork', 'serviceAccountName', 'priorityClassName', 'terminationGracePeriodSeconds'];
  return [
    ...settings.filter((key) => key in pod).map((key) => `${key} ${pod[key]}`),
    ...(pod.tolerations ?? []).map(({ key = '*', effect = '*' }: any) => `tolerates ${key} ${effect}`),
    ...[...(pod.initContainers ?? []), ...pod.containers].flatMap((container) =>
      containerTraits(container, pod, all).map((trait) => `${container.name} ${trait}`),
    ),
  ];
}

function containerTraits(container: any, pod: any, all: readonly any[]): string[] {
  const { image, command, securityContext, lifecycle, volumeMounts = [], envFrom = [] } = container;
  const probes = ['livenessProbe', 'readinessProbe'].filter((probe) => container[probe]);
  return [
    `image ${image}`,
    ...(command ? [`command ${command.join(' ')}`] : []),
    ...(securityContext?.privileged ? ['is privileged'] : []),
    ...(lifecycle ? [`stops with ${lifecycle.preStop.exec.command.join(' ')}`] : []),
    ...probes.map((probe) => `${probe} ${probeTarget(container[probe])}`),
    ...envFrom.map(({ configMapRef }: any) => `envFrom ${configMapRef.name}`),
    ...variables(container, all).map(([name, value]) => `env ${name}=${value}`),
    ...volumeMounts.map(({ name, mountPath, mountPropagation }: any) => {
      const { hostPath, secret } = pod.volumes.find((volume: any) => volume.name === name);
      return ['mounts', hostPath?.path ?? secret?.secretName ?? name, 'at', mountPath, mountPropagation]
        .filter(Boolean)
        .join(' ');
    }),
  ];
}

function probeTarget({ exec, httpGet }: any): string {
  return exec ? exec.command.join(' ') : `${httpGet.port}${httpGet.path}`;
}

/** The container's variables. For calico-node, a field of the `default` FelixConfiguration counts as one too. */
function variables({ name, env = [] }: any, all: readonly any[]): [string, string][] {
  const felix = name === 'calico-node' ? all.find(({ kind }) => kind === 'FelixConfiguration') : undefined;
  return [
    ...env.map(({ name: variable, value, valueFrom }: any) => [
      variable,
      value ?? valueFrom?.fieldRef?.fieldPath ?? valueFrom?.configMapKeyRef.key,
    ]),
    ...Object.entries(felix?.spec ?? {}).map(([field, value]) => [
      felixVariable(field),
      String(value).replace(/^(\d+)s$/, '$1'),
    ]),
  ];
}

function missingTraits(line: string, file: string): string[] {
  const ours = new Set(traitsOf(ourObjects(line, file)));
  const byWildcard = (trait: string): string => trait.replace(/(projectcalico\.org)\/\w+$/, '$1/*');
  return traitsOf(upstreamObjects(line, file)).filter((trait) => !ours.has(trait) && !ours.has(byWildcard(trait)));
}

describeWithUpstreamReleases("beside upstream's manifests", () => {
  const installs = LINES.flatMap((line) => Object.keys(VARIANTS).map((file) => [line, file]));
  const missing = new Map<string, string[]>();
  beforeAll(() => installs.forEach(([line, file]) => missing.set(line + file, missingTraits(line, file))), 120_000);

  test.each(installs)('%s lacks nothing of %s but what is intended', (line, file) => {
    const isIntended = (trait: string): boolean =>
      Object.values(INTENDED).some((pattern) => pattern.test(trait)) ||
      (file === 'calico-etcd.yaml' && UNUSED_WITH_ETCD.test(trait));
    expect(missing.get(line + file)!.filter((trait) => !isIntended(trait))).toEqual([]);
  });

  test('every intended difference still exists', () => {
    const all = [...missing.values()].flat();
    expect(Object.keys(INTENDED).filter((reason) => !all.some((trait) => INTENDED[reason].test(trait)))).toEqual([]);
  });
});

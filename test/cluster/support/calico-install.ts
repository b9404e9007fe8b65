import { join } from 'path';
import { awaitTraffic, Workload } from './flannel';
import { imageOf } from './mesh';
import { Lab, run } from '../../lab';

export async function importCalico(lab: Lab, ...more: Parameters<typeof imageOf>[0][]): Promise<void> {
  await lab.importUpstreamImages((['calicoNode', 'calicoCni', 'calicoKubeControllers', ...more] as const).map(imageOf));
}

/** Waits until every workload of the install runs its current template. */
export async function awaitRollout(lab: Lab): Promise<void> {
  for (const workload of (
    await lab.kubectl(['-n', 'kube-system', 'get', 'daemonsets,deployments', '-o', 'name'])
  ).split('\n')) {
    await lab.kubectl(['-n', 'kube-system', 'rollout', 'status', '--timeout=200s', workload], { timeoutMs: 220_000 });
  }
}

/** Starts a pod on each node, once the install has made the nodes Ready, and waits until they all talk. */
export async function talkingPods(lab: Lab): Promise<Workload[]> {
  await awaitRollout(lab);
  const pods = await Workload.onEachNode(lab);
  await awaitTraffic(pods);
  return pods;
}

/** What the containers of the pods with this `k8s-app` label, or of all of the install's, have logged. */
export async function logsOf(lab: Lab, app?: string): Promise<string> {
  const selector = app ? `k8s-app=${app}` : 'k8s-app';
  return lab.kubectl([
    '-n',
    'kube-system',
    'logs',
    '--selector',
    selector,
    '--all-containers',
    '--prefix',
    '--tail=-1',
  ]);
}

/** The lines in which a component, or the CNI plugin on a node, was refused by the API server. */
export async function forbiddenLines(lab: Lab): Promise<string[]> {
  const plugins = await Promise.all(lab.nodes.map((node) => lab.exec(node, 'cat /var/log/calico/cni/cni.log')));
  return [await logsOf(lab), ...plugins]
    .join('\n')
    .split('\n')
    .filter((line) => /forbidden/i.test(line));
}

/** A CA in the lab's folder. `issue` gives the paths of a certificate and its key. */
export async function certificateAuthority(lab: Lab, name: string) {
  const path = (file: string) => join(lab.dir, `${name}-${file}`);
  const request = (file: string, subject: string, ...more: string[]) =>
    run([
      'openssl',
      'req',
      '-x509',
      '-newkey',
      'ec',
      '-pkeyopt',
      'ec_paramgen_curve:P-256',
      '-nodes',
      '-subj',
      `/CN=${subject}`,
      '-keyout',
      path(`${file}.key`),
      '-out',
      path(`${file}.crt`),
      ...more,
    ]);
  await request('ca', name);
  const ca = path('ca.crt');
  const issue = async (commonName: string, ...extensions: string[]) => {
    const flags = ['basicConstraints=CA:FALSE', ...extensions].flatMap((extension) => ['-addext', extension]);
    await request(commonName, commonName, '-CA', ca, '-CAkey', path('ca.key'), ...flags);
    return { ca, cert: path(`${commonName}.crt`), key: path(`${commonName}.key`) };
  };
  return { issue };
}

export async function createTlsSecret(
  lab: Lab,
  name: string,
  { ca, cert, key }: { ca: string; cert: string; key: string },
): Promise<void> {
  await lab.kubectl([
    '-n',
    'kube-system',
    'create',
    'secret',
    'generic',
    name,
    `--from-file=ca.crt=${ca}`,
    `--from-file=tls.crt=${cert}`,
    `--from-file=tls.key=${key}`,
  ]);
}

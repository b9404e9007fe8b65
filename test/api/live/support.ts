import { mkdirSync, mkdtempSync, writeFileSync } from 'fs';
import { join } from 'path';
import { Chart } from 'cdk8s';
import { write } from './installers';
import { Calico, CalicoCrds, CalicoProps, ClusterNetwork, ClusterNetworkProps } from '../../../src';
import { ApiServer, outputOf, Result, RunOptions, toolEnv } from '../../lab';
import { testCluster } from '../../support/cluster';
import { manifest } from '../../support/manifests';

export type AddOns = (parts: { chart: Chart; network: ClusterNetwork; calico: Calico }) => unknown;

/** The output folder of an app with a Calico, whose CRDs are in the cluster already. */
export function calicoApp(
  props: Partial<CalicoProps> = {},
  addOns?: AddOns,
  facts: Partial<ClusterNetworkProps> = {},
): string {
  const { app, chart, network } = testCluster(facts);
  const calico = new Calico(chart, 'calico', { network, crds: CalicoCrds.external(), ...props });
  addOns?.({ chart, network, calico });
  jest.spyOn(console, 'warn').mockImplementation(() => {});
  app.synth();
  return app.outdir;
}

/** The two commands, for one inventory of one server. */
export function commandsOn(server: ApiServer, name = 'network') {
  const tryApply = (path: string, flags: readonly string[] = [], options?: RunOptions): Promise<Result> =>
    server.netfabric(['apply', path, `--name=${name}`, '--yes', '--no-wait', ...flags], options);
  const plan = async (path: string, ...flags: string[]) => {
    const { status, stdout, stderr } = await server.netfabric([
      'plan',
      path,
      `--name=${name}`,
      '--output=json',
      ...flags,
    ]);
    if (status === 2) throw new Error(stderr);
    const json = JSON.parse(stdout);
    const lines = (notices: any[]) => notices.map(({ id, message }) => `${id}: ${message}`);
    return {
      ...json,
      status,
      actions: json.objects.map(({ action, object }: any) => `${action} ${object.kind} ${object.name}`) as string[],
      refusals: lines(json.refusals),
      warnings: lines(json.warnings).join('\n'),
    };
  };
  const apply = async (path: string, ...flags: string[]) => outputOf(['apply'], await tryApply(path, flags));
  return { plan, apply, tryApply };
}

/** A pod with an address, as a kubelet would report it. */
export async function runPod(
  server: ApiServer,
  name: string,
  ip: string,
  metadata: object = {},
  status: object = {},
): Promise<void> {
  const pod = manifest(
    'v1',
    'Pod',
    `default/${name}`,
    { nodeName: 'node1', containers: [{ name: 'main', image: 'app:1' }] },
    { app: name },
  );
  await write(server, ['create'], [{ ...pod, metadata: { ...pod.metadata, ...metadata } }]);
  await setStatus(server, `pod/${name}`, { phase: 'Running', podIP: ip, podIPs: [{ ip }], ...status });
}

export async function setStatus(server: ApiServer, object: string, status: object): Promise<void> {
  await server.kubectl([
    'patch',
    object,
    '--subresource=status',
    '--type=merge',
    `--patch=${JSON.stringify({ status })}`,
  ]);
}

/** Each object's version, to show that nothing was written. */
export async function versionsOf(server: ApiServer, kinds: string): Promise<string> {
  const columns = 'KIND:.kind,NAME:.metadata.name,VERSION:.metadata.resourceVersion';
  const table = await server.kubectl(['get', kinds, '--all-namespaces', `--output=custom-columns=${columns}`]);
  // The API server writes its own ConfigMaps whenever it likes.
  return table.replace(/\n.*apiserver.*/g, '').replace(/ +/g, ' ');
}

/** The environment in which a shell script runs in place of kubectl. It finds the real one in `$real`. */
export function withKubectlScript(server: ApiServer, script: string): NodeJS.ProcessEnv {
  const { PATH } = toolEnv(server.version);
  const folder = join(mkdtempSync(join(server.dir, 'script-')), 'bin');
  mkdirSync(folder);
  const header = `#!/bin/sh\nreal='${PATH!.split(':')[0]}/kubectl'\ncd '${folder}'\n`;
  writeFileSync(join(folder, 'kubectl'), `${header}${script}\n`, { mode: 0o755 });
  return { PATH: `${folder}:${PATH}` };
}

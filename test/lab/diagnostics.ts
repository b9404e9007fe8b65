import { Cluster } from './cluster';

const LOG_LINES = 25;

export function lastLines(text: string, count = LOG_LINES): string {
  return text.trimEnd().split('\n').slice(-count).join('\n');
}

/** Nodes, pods, warning events and the end of each container's log. */
export async function describeCluster(cluster: Cluster): Promise<string> {
  const section = async (...args: string[]) => {
    const { stdout, stderr } = await cluster.tryKubectl(['--request-timeout=5s', ...args]);
    return `--- kubectl ${args.join(' ')}\n${lastLines(stdout + stderr, 2 * LOG_LINES)}`;
  };
  const sections = [
    await section('get', 'nodes,pods', '--all-namespaces', '--output=wide'),
    await section('get', 'events', '--all-namespaces', '--field-selector=type=Warning', '--sort-by=.lastTimestamp'),
  ];
  const pods = await cluster.get('pods', '--all-namespaces', '--request-timeout=5s').catch(() => ({ items: [] }));
  for (const { metadata, status } of pods.items) {
    for (const container of [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]) {
      const logs = ['logs', '-n', metadata.namespace, metadata.name, '-c', container.name, `--tail=${LOG_LINES}`];
      if (container.lastState?.terminated) sections.push(await section(...logs, '--previous'));
      if (!container.state?.waiting) sections.push(await section(...logs));
    }
  }
  return sections.join('\n');
}

import { containersOf, KubeObject, ObjectSet } from '../objects';

// Finds Calico and Flannel in a set of objects, by the container names that every installer takes from upstream.

export function daemonSetsWith(containerName: string, objects: ObjectSet): KubeObject[] {
  return objects.ofKind('DaemonSet').filter((each) => containersOf(each).some(({ name }) => name === containerName));
}

export interface CalicoNode {
  readonly daemonSet: KubeObject;
  /** Such as `3.32`; undefined for an image without such a tag. */
  readonly line?: string;
  /** The container's variables, by their names in upper case. A value that cannot be looked up is undefined. */
  readonly env: ReadonlyMap<string, string | undefined>;
  /** The plugins of the CNI configuration; undefined if that cannot be read. */
  readonly cniPlugins?: readonly any[];
}

export function calicoNodeOf(objects: ObjectSet): CalicoNode | undefined {
  const daemonSets = daemonSetsWith('calico-node', objects);
  // With a plugin for workers only, a second DaemonSet serves the control plane.
  const daemonSet = daemonSets.find(({ metadata }) => !metadata.name.endsWith('-control-plane')) ?? daemonSets[0];
  if (!daemonSet) return undefined;

  const envOf = (container: any): Map<string, string | undefined> =>
    new Map(
      (container?.env ?? []).map(({ name, value, valueFrom }: any) => {
        const source = valueFrom?.configMapKeyRef;
        const data = source && objects.configMap(daemonSet.metadata.namespace, source.name)?.data;
        return [String(name).toUpperCase(), valueFrom ? data?.[source.key] : String(value ?? '')];
      }),
    );
  const container = containersOf(daemonSet).find(({ name }) => name === 'calico-node');
  const installer = daemonSet.spec.template.spec.initContainers?.find(({ name }: any) => name === 'install-cni');
  return {
    daemonSet,
    line: lineOf(/:([^:@/]+)(@|$)/.exec(container.image)?.[1]),
    env: envOf(container),
    // Calico's installer fills in placeholders, of which the MTU's stands without quotes.
    cniPlugins: tryParseJson(
      envOf(installer)
        .get('CNI_NETWORK_CONFIG')
        ?.replace(/(?<=:\s*)__\w+__/g, '0'),
    )?.plugins,
  };
}

/** `3.32` for `v3.32.1`. */
export function lineOf(version: string | undefined): string | undefined {
  return /^v?(\d+\.\d+)(?:$|[.+-])/.exec(version ?? '')?.[1];
}

export function minorOf(line: string): number {
  return Number(line.split('.')[1]);
}

/** flanneld's `net-conf.json`, of Flannel or Canal. */
export function flannelConfigOf(objects: ObjectSet): any {
  const [daemonSet] = daemonSetsWith('kube-flannel', objects);
  const volumes: any[] = daemonSet?.spec.template.spec.volumes ?? [];
  const files = volumes.map(({ configMap }) => objects.configMap(daemonSet.metadata.namespace, configMap?.name)?.data);
  return tryParseJson(files.find((data) => data?.['net-conf.json'])?.['net-conf.json']);
}

/** The DaemonSets that give pods their network, as this library installs them. */
export function podNetworkDaemonSets(objects: ObjectSet): KubeObject[] {
  return [...new Set([...daemonSetsWith('calico-node', objects), ...daemonSetsWith('kube-flannel', objects)])];
}

export function defaultObject(kind: string, objects: ObjectSet): KubeObject | undefined {
  return objects.ofCalicoKind(kind).find(({ metadata }) => metadata.name === 'default');
}

function tryParseJson(text: string | undefined): any {
  try {
    return JSON.parse(text ?? '');
  } catch {
    return undefined;
  }
}

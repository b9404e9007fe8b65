import { CniBinary, ImageFile } from './cni-binary';
import { ParsedCniOptions, ParsedCniProps } from './cni-options';
import { ChainedPlugin, CniDirectories, CniPlugin } from './cni-plugin';
import { asset } from '../kube/assets';
import { k8s } from '../kube/k8s';
import { envVars, literal } from '../kube/pod';
import { PropPath } from '../values/prop-path';

export const CONTROL_PLANE_LABEL = 'node-role.kubernetes.io/control-plane';

/** Where an installer container mounts the node's CNI binary directory. */
const HOST_BIN_MOUNT = '/host/opt/cni/bin';

/** The part of the CNI chain that the pod network provides. */
export interface CniProvider {
  /** The type of the pod network's plugin, which comes first in the chain. */
  readonly type: string;
  /** Upstream's name for the file, as in `10-<confName>.conflist`. */
  readonly confName: string;
  /** The plugins whose binaries the pod network installs, or already requires on the hosts. */
  readonly binaries: readonly string[];
}

/** The nodes that share one conflist, and so one DaemonSet. */
export interface NodeGroup {
  /** The suffix of the group's DaemonSet name and ConfigMap key: empty, or `-control-plane`. */
  readonly suffix: string;
  /** Undefined where the group is every node. */
  readonly affinity?: k8s.Affinity;
  readonly plugins: readonly ChainedPlugin[];
  /** The binaries that do not come with the pod network, by file name. */
  readonly binaries: Readonly<Record<string, CniBinary>>;
}

/** The CNI props, validated and with their defaults. */
export interface CniChain extends CniDirectories {
  readonly confFile: string;
  readonly oldConfFile?: string;
  /** One group, or two that cover each node exactly once. */
  readonly groups: readonly NodeGroup[];
}

export function resolveChain(props: ParsedCniProps, provider: CniProvider, propPath: PropPath): CniChain {
  const { cni } = props;
  const listedPlugins = props.cniPlugins.map((plugin) => plugin._plugin);
  listedPlugins.forEach((plugin, index) => checkPlugin(plugin, cni, provider, propPath.at('cniPlugins').at(index)));

  const needsPortmap = cni.hostPorts && !listedPlugins.some(({ type }) => type === 'portmap');
  const plugins = needsPortmap ? [CniPlugin.portmap()._plugin, ...listedPlugins] : listedPlugins;
  return {
    binDir: cni.binDir,
    confDir: cni.confDir,
    ...resolveConfFiles(cni, provider, propPath.at('cni')),
    groups: nodeGroups(plugins, cni),
  };
}

function checkPlugin(plugin: ChainedPlugin, cni: ParsedCniOptions, provider: CniProvider, propPath: PropPath): void {
  const { type, binary } = plugin;
  if (type === provider.type) {
    propPath.invalid(type, "is the pod network's own plugin, which always comes first; remove it");
  }
  if (type === 'portmap' && !cni.hostPorts) {
    propPath.invalid(type, 'contradicts cni.hostPorts false; remove one of them');
  }
  const isInCniBinaries = Object.hasOwn(cni.binaries, type);
  if (binary && isInCniBinaries) {
    propPath.invalid(type, 'has a binary in cni.binaries too; keep one of them');
  }
  if (!binary && !isInCniBinaries && !provider.binaries.includes(type)) {
    const fix = 'set its binary to CniBinary.fromImage(image, path) or CniBinary.onHost()';
    propPath.invalid(type, `has no binary, and a missing one stops every new pod; ${fix}`);
  }
}

function resolveConfFiles(
  cni: ParsedCniOptions,
  provider: CniProvider,
  propPath: PropPath,
): Pick<CniChain, 'confFile' | 'oldConfFile'> {
  const priority = String(cni.confPriority).padStart(2, '0');
  const confFile = `${priority}-${cni.confName ?? provider.confName}.conflist`;
  if (cni.oldConfFile === confFile) {
    propPath.at('oldConfFile').invalid(confFile, 'is the current file; name the one that it replaces');
  }
  const upstreamFile = `10-${provider.confName}.conflist`;
  const defaultOldFile = confFile === upstreamFile ? undefined : upstreamFile;
  return { confFile, oldConfFile: cni.oldConfFile ?? defaultOldFile };
}

function nodeGroups(plugins: ChainedPlugin[], cni: ParsedCniOptions): NodeGroup[] {
  const allNodes: NodeGroup = { suffix: '', plugins, binaries: extraBinaries(plugins, cni) };
  const controlPlanePlugins = plugins.filter(({ onControlPlanes }) => onControlPlanes);
  if (controlPlanePlugins.length === plugins.length) return [allNodes];

  const workers: NodeGroup = { ...allNodes, affinity: controlPlaneAffinity('DoesNotExist') };
  const controlPlanes: NodeGroup = {
    suffix: '-control-plane',
    affinity: controlPlaneAffinity('Exists'),
    plugins: controlPlanePlugins,
    binaries: extraBinaries(controlPlanePlugins, cni),
  };
  return [workers, controlPlanes];
}

function extraBinaries(plugins: readonly ChainedPlugin[], cni: ParsedCniOptions): Record<string, CniBinary> {
  const binaries = { ...cni.binaries };
  for (const { type, binary } of plugins) {
    if (binary) binaries[type] = binary;
  }
  return binaries;
}

function controlPlaneAffinity(operator: 'Exists' | 'DoesNotExist'): k8s.Affinity {
  const nodeSelectorTerms = [{ matchExpressions: [{ key: CONTROL_PLANE_LABEL, operator }] }];
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
}

/** The text of one group's conflist. `name` is the CNI network's name, and `firstPlugin` is the pod network's entry. */
export function conflist(chain: CniChain, group: NodeGroup, name: string, firstPlugin: object): string {
  const chainedPlugins = group.plugins.map(({ type, config }) => ({ type, ...config(chain) }));
  const network = { name, cniVersion: '0.3.1', plugins: [firstPlugin, ...chainedPlugins] };
  return `${JSON.stringify(network, undefined, 2)}\n`;
}

/**
 * Init containers that copy a group's binaries into the pod's volume `binVolume`.
 * They must run before the container that writes the conflist.
 */
export function binaryInstallers(group: NodeGroup, binVolume: string): k8s.Container[] {
  return Object.entries(group.binaries).flatMap(([fileName, binary], index) =>
    binary._file ? [binaryInstaller(fileName, binary._file, index, binVolume)] : [],
  );
}

function binaryInstaller(fileName: string, source: ImageFile, index: number, binVolume: string): k8s.Container {
  const sanitizedName = fileName.toLowerCase().replace(/[^a-z0-9]/g, '-');
  return {
    // Two file names can have the same sanitized name, so the index keeps the container's name unique.
    name: `install-${sanitizedName}-${index}`,
    image: source.image,
    command: ['sh', '-c', literal(asset('install-cni-binary.sh'))],
    env: envVars({ SOURCE: source.path, TARGET: `${HOST_BIN_MOUNT}/${fileName}` }),
    // Under SELinux only a privileged container may write to the host's directory.
    securityContext: { privileged: true, runAsUser: 0 },
    volumeMounts: [{ name: binVolume, mountPath: HOST_BIN_MOUNT }],
  };
}

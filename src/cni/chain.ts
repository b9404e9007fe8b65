import { CniBinary } from './cni-binary';
import { ParsedCniProps } from './cni-options';
import { ChainedPlugin, CniDirectories, CniPlugin } from './cni-plugin';
import { asset } from '../kube/assets';
import { k8s } from '../kube/k8s';
import { envVars, literal } from '../kube/pod';
import { PropPath } from '../values/prop-path';

export const CONTROL_PLANE_LABEL = 'node-role.kubernetes.io/control-plane';

/** What a pod network brings to the chain. */
export interface CniProvider {
  /** The type of its own plugin, which comes first. */
  readonly type: string;
  /** Upstream's name for the file, as in `10-<confName>.conflist`. */
  readonly confName: string;
  /** The plugins whose binaries it installs, or requires of the hosts anyway. */
  readonly binaries: readonly string[];
}

/** The nodes that share one conflist, and so one DaemonSet. */
export interface NodeGroup {
  /** What ends the names of its DaemonSet and ConfigMap key: nothing, or `-control-plane`. */
  readonly suffix: string;
  /** Undefined where the group is every node. */
  readonly affinity?: k8s.Affinity;
  readonly plugins: readonly ChainedPlugin[];
  /** The binaries that do not come with the pod network, by file name. */
  readonly binaries: Readonly<Record<string, CniBinary>>;
}

/** The CNI props, settled. */
export interface CniChain extends CniDirectories {
  readonly confFile: string;
  readonly oldConfFile?: string;
  /** One group, or two that cover each node exactly once. */
  readonly groups: readonly NodeGroup[];
}

export function resolveChain({ cni, cniPlugins }: ParsedCniProps, provider: CniProvider, propPath: PropPath): CniChain {
  const listed = cniPlugins.map((plugin) => plugin._plugin);
  listed.forEach(({ type, binary }, index) => {
    const at = propPath.at('cniPlugins').at(index);
    const elsewhere = Object.hasOwn(cni.binaries, type);
    if (type === provider.type) {
      at.invalid(type, "is the pod network's own plugin, which always comes first; remove it");
    }
    if (type === 'portmap' && !cni.hostPorts) at.invalid(type, 'contradicts cni.hostPorts false; remove one of them');
    if (binary && elsewhere) at.invalid(type, 'has a binary in cni.binaries too; keep one of them');
    if (!binary && !elsewhere && !provider.binaries.includes(type)) {
      at.invalid(
        type,
        'has no binary, and a missing one stops every new pod; set its binary to CniBinary.fromImage(image, path) or CniBinary.onHost()',
      );
    }
  });
  const plugins =
    cni.hostPorts && !listed.some(({ type }) => type === 'portmap') ? [CniPlugin.portmap()._plugin, ...listed] : listed;

  const upstreamFile = `10-${provider.confName}.conflist`;
  const confFile = `${String(cni.confPriority).padStart(2, '0')}-${cni.confName ?? provider.confName}.conflist`;
  if (cni.oldConfFile === confFile) {
    propPath.at('cni').at('oldConfFile').invalid(confFile, 'is the current file; name the one that it replaces');
  }
  const oldConfFile = cni.oldConfFile ?? (confFile === upstreamFile ? undefined : upstreamFile);

  const group = (suffix: string, chained: ChainedPlugin[], operator?: string): NodeGroup => ({
    suffix,
    affinity: operator === undefined ? undefined : controlPlaneAffinity(operator),
    plugins: chained,
    binaries: {
      ...cni.binaries,
      ...Object.fromEntries(chained.flatMap(({ type, binary }) => (binary ? [[type, binary]] : []))),
    },
  });
  const everywhere = plugins.filter(({ onControlPlanes }) => onControlPlanes);
  const groups =
    everywhere.length === plugins.length
      ? [group('', plugins)]
      : [group('', plugins, 'DoesNotExist'), group('-control-plane', everywhere, 'Exists')];
  return { binDir: cni.binDir, confDir: cni.confDir, confFile, oldConfFile, groups };
}

function controlPlaneAffinity(operator: string): k8s.Affinity {
  const nodeSelectorTerms = [{ matchExpressions: [{ key: CONTROL_PLANE_LABEL, operator }] }];
  return { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
}

/** The conflist of one group: the network `name`, with the pod network's own entry `first`. */
export function conflist(chain: CniChain, group: NodeGroup, name: string, first: object): string {
  const plugins = [first, ...group.plugins.map(({ type, config }) => ({ type, ...config(chain) }))];
  return `${JSON.stringify({ name, cniVersion: '0.3.1', plugins }, undefined, 2)}\n`;
}

/** Init containers that copy a group's binaries into the pod's volume `binVolume`. They go before whatever writes the conflist. */
export function binaryInstallers(group: NodeGroup, binVolume: string): k8s.Container[] {
  return Object.entries(group.binaries).flatMap(([name, { _file: file }], index) =>
    file === undefined
      ? []
      : [
          {
            // The index keeps apart names that differ only in what a container's name cannot hold.
            name: `install-${name.toLowerCase().replace(/[^a-z0-9]/g, '-')}-${index}`,
            image: file.image,
            command: ['sh', '-c', literal(asset('install-cni-binary.sh'))],
            env: envVars({ SOURCE: file.path, TARGET: `/host/opt/cni/bin/${name}` }),
            // Under SELinux only a privileged container may write to the host's directory.
            securityContext: { privileged: true, runAsUser: 0 },
            volumeMounts: [{ name: binVolume, mountPath: '/host/opt/cni/bin' }],
          },
        ],
  );
}

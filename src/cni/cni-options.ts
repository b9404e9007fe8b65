import { CniBinary, cniBinary } from './cni-binary';
import { CniPlugin, cniPlugin, pluginType } from './cni-plugin';
import { absolutePath } from '../values/names';
import {
  bool,
  distinct,
  integer,
  listOf,
  mapOf,
  matching,
  optional,
  Parsed,
  refine,
  struct,
  withDefault,
} from '../values/parse';

/** Where and how the CNI files are put on each node. */
export interface CniOptions {
  /**
   * The nodes' directory of CNI binaries.
   *
   * @default "/opt/cni/bin"
   */
  readonly binDir?: string;
  /**
   * The nodes' directory of CNI configuration.
   *
   * @default "/etc/cni/net.d"
   */
  readonly confDir?: string;
  /**
   * The two digits that start the conflist's file name. The container runtime uses the file that sorts first.
   *
   * @default 10
   */
  readonly confPriority?: number;
  /**
   * The rest of the conflist's file name, as in `10-<confName>.conflist`.
   *
   * @default - upstream's: `calico`, `canal` or `flannel`
   */
  readonly confName?: string;
  /**
   * A file to delete from `confDir`, such as the `10-calico.conf` that an earlier install left there.
   *
   * @default - upstream's conflist, if `confPriority` or `confName` changes the file name
   */
  readonly oldConfFile?: string;
  /**
   * CNI binaries to install, by file name: extra ones, or your own builds of the ones that the pod network installs.
   *
   * @default - none
   */
  readonly binaries?: Record<string, CniBinary>;
  /**
   * Adds the `portmap` plugin to the chain. Without that plugin, a pod's `hostPort` does nothing.
   *
   * @default true
   */
  readonly hostPorts?: boolean;
}

/** The CNI props of every pod network. */
export interface CniProps {
  /**
   * Plugins to chain, in order, after the pod network's plugin and `portmap`.
   *
   * @default - `portmap` alone
   */
  readonly cniPlugins?: CniPlugin[];
  /**
   * The CNI files' names and directories.
   *
   * @default - upstream's
   */
  readonly cni?: CniOptions;
}

const fileName = matching(
  /^[A-Za-z0-9][-\w.]{0,99}$/,
  'is not a plain file name; use letters, digits, "-", "_" and "."',
);

const confName = refine(fileName, (name, propPath) => {
  if (/\.(conf|json)$/.test(name)) {
    propPath.invalid(name, 'would not be read as a list of plugins; leave the ending out, as it is always ".conflist"');
  }
  if (/^\d+-/.test(name)) {
    propPath.invalid(name, 'starts with a priority; give that as confPriority, and only the rest here');
  }
  return name.replace(/\.conflist$/, '');
});

const cniOptions = struct<CniOptions>()({
  binDir: withDefault(absolutePath, '/opt/cni/bin'),
  confDir: withDefault(absolutePath, '/etc/cni/net.d'),
  confPriority: withDefault(integer(0, 99), 10),
  confName: optional(confName),
  oldConfFile: optional(fileName),
  binaries: withDefault(mapOf(pluginType, cniBinary), {}),
  hostPorts: withDefault(bool, true),
});

const pluginList = distinct(listOf(cniPlugin), (plugin) => plugin.type);

/** The parsers of `CniProps`, to spread into the fields of props that extend it. */
export const CNI_FIELDS = {
  cniPlugins: withDefault(pluginList, []),
  cni: withDefault(cniOptions, {}),
};

/** `CniOptions`, parsed. */
export type ParsedCniOptions = ReturnType<typeof cniOptions>;

/** `CniProps`, parsed. */
export type ParsedCniProps = Parsed<typeof CNI_FIELDS>;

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
   * The two digits that start the file's name. A runtime uses the file that sorts first.
   *
   * @default 10
   */
  readonly confPriority?: number;
  /**
   * The rest of the file's name, as in `10-<confName>.conflist`.
   *
   * @default - upstream's: `calico`, `canal` or `flannel`
   */
  readonly confName?: string;
  /**
   * A file that an earlier install left in `confDir`, such as `10-calico.conf`. It is deleted.
   *
   * @default - upstream's file, if this one has another name
   */
  readonly oldConfFile?: string;
  /**
   * More binaries by file name, or your own builds of those that the pod network brings.
   *
   * @default - none
   */
  readonly binaries?: Record<string, CniBinary>;
  /**
   * Chains `portmap`, without which a pod's `hostPort` does nothing.
   *
   * @default true
   */
  readonly hostPorts?: boolean;
}

/** The CNI props of every pod network. */
export interface CniProps {
  /**
   * Plugins to chain, in order, after the pod network's own and `portmap`.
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

/** The parsers of `CniProps`, to spread into the fields of props that extend it. */
export const CNI_FIELDS = {
  cniPlugins: withDefault(
    distinct(listOf(cniPlugin), ({ type }) => type),
    [],
  ),
  cni: withDefault(
    struct<CniOptions>()({
      binDir: withDefault(absolutePath, '/opt/cni/bin'),
      confDir: withDefault(absolutePath, '/etc/cni/net.d'),
      confPriority: withDefault(integer(0, 99), 10),
      confName: optional(confName),
      oldConfFile: optional(fileName),
      binaries: withDefault(mapOf(pluginType, cniBinary), {}),
      hostPorts: withDefault(bool, true),
    }),
    {},
  ),
};

/** `CniProps`, parsed. */
export type ParsedCniProps = Parsed<typeof CNI_FIELDS>;

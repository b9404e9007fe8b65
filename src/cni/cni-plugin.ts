import { CniBinary, cniBinary } from './cni-binary';
import {
  CniPluginOptions,
  CustomPluginOptions,
  IstioPluginOptions,
  PortmapPluginOptions,
  TuningPluginOptions,
} from './cni-plugin-options';
import { instanceOf } from '../values/instance';
import { absolutePath, dnsLabel } from '../values/names';
import {
  bool,
  json,
  listOf,
  mapOf,
  matching,
  oneOf,
  optional,
  Parser,
  struct,
  text,
  withDefault,
} from '../values/parse';
import { PropPath } from '../values/prop-path';

/** The CNI directories on the nodes. */
export interface CniDirectories {
  readonly binDir: string;
  readonly confDir: string;
}

/** A chained plugin, with its options parsed. */
export interface ChainedPlugin {
  readonly type: string;
  readonly binary?: CniBinary;
  readonly onControlPlanes: boolean;
  /** Returns the plugin's entry in the conflist, without `type`. */
  readonly config: (directories: CniDirectories) => object;
}

export const ISTIO_CNI = 'istio-cni';

/** A plugin's type, which is also the file name of its binary. */
export const pluginType: Parser<string> = matching(
  /^[A-Za-z0-9][-\w.]{0,47}$/,
  'is not the file name of a plugin; write it like "bandwidth"',
);

const sysctlName = matching(
  /^net(\.[-\w]+)+$/,
  'is not a network sysctl; the plugin sets only those that start with "net."',
);

const COMMON_FIELDS = { binary: optional(cniBinary), onControlPlanes: withDefault(bool, true) };

const parseCommonOptions = struct<CniPluginOptions>()(COMMON_FIELDS);

const parsePortmapOptions = struct<PortmapPluginOptions>()({ ...COMMON_FIELDS, snat: withDefault(bool, true) });

const parseTuningOptions = struct<TuningPluginOptions>()({ ...COMMON_FIELDS, sysctls: mapOf(sysctlName, text) });

const parseIstioOptions = struct<IstioPluginOptions>()({
  ...COMMON_FIELDS,
  onControlPlanes: withDefault(bool, false),
  excludeNamespaces: withDefault(listOf(dnsLabel), ['istio-system', 'kube-system']),
  runDir: optional(absolutePath),
  logLevel: withDefault(oneOf(['debug', 'info', 'warn', 'error']), 'info'),
});

const parseCustomOptions = struct<CustomPluginOptions>()({
  ...COMMON_FIELDS,
  config: withDefault(mapOf(text, json), {}),
});

function istioConfig(options: ReturnType<typeof parseIstioOptions>, directories: CniDirectories): object {
  const runDir = options.runDir ?? directories.confDir;
  return {
    plugin_log_level: options.logLevel,
    cni_agent_run_dir: runDir,
    exclude_namespaces: options.excludeNamespaces,
    // Older releases of Istio read the same settings from the fields below.
    log_level: options.logLevel,
    kubernetes: {
      kubeconfig: `${runDir}/${ISTIO_CNI}-kubeconfig`,
      cni_bin_dir: directories.binDir,
      exclude_namespaces: options.excludeNamespaces,
    },
  };
}

/** A CNI plugin that runs after the pod network's plugin, for `cniPlugins`. */
export class CniPlugin {
  /** Implements `hostPort`. This plugin is chained first by default, so list it only to move or configure it. */
  public static portmap(options: PortmapPluginOptions = {}): CniPlugin {
    const { snat, ...common } = parsePortmapOptions(options, new PropPath('CniPlugin.portmap'));
    const config = (): object => ({ snat, capabilities: { portMappings: true } });
    return new CniPlugin({ ...common, type: 'portmap', config });
  }

  /** Implements the pod annotations `kubernetes.io/ingress-bandwidth` and `egress-bandwidth`. */
  public static bandwidth(options: CniPluginOptions = {}): CniPlugin {
    const common = parseCommonOptions(options, new PropPath('CniPlugin.bandwidth'));
    return new CniPlugin({ ...common, type: 'bandwidth', config: () => ({ capabilities: { bandwidth: true } }) });
  }

  /** Sets sysctls in every pod. */
  public static tuning(options: TuningPluginOptions): CniPlugin {
    const { sysctls, ...common } = parseTuningOptions(options, new PropPath('CniPlugin.tuning'));
    return new CniPlugin({ ...common, type: 'tuning', config: () => ({ sysctl: sysctls }) });
  }

  /** Istio's traffic redirection, for clusters where Istio's node agent does not add the plugin itself. */
  public static istio(options: IstioPluginOptions = {}): CniPlugin {
    const parsed = parseIstioOptions(options, new PropPath('CniPlugin.istio'));
    return new CniPlugin({
      type: ISTIO_CNI,
      binary: parsed.binary,
      onControlPlanes: parsed.onControlPlanes,
      config: (directories) => istioConfig(parsed, directories),
    });
  }

  /**
   * Any other plugin.
   *
   * @param type the file name of the plugin's binary
   */
  public static custom(type: string, options: CustomPluginOptions = {}): CniPlugin {
    const propPath = new PropPath('CniPlugin.custom');
    const { config, ...common } = parseCustomOptions(options, propPath);
    if ('type' in config) {
      propPath.at('config').at('type').invalid(config.type, 'repeats the first argument; remove it');
    }
    return new CniPlugin({ ...common, type: pluginType(type, propPath.at('type')), config: () => config });
  }

  /** The plugin's type, which is the file name of its binary. */
  public readonly type: string;

  /** @internal */
  public readonly _plugin: ChainedPlugin;

  private constructor(plugin: ChainedPlugin) {
    this.type = plugin.type;
    this._plugin = plugin;
  }
}

export const cniPlugin: Parser<CniPlugin> = instanceOf(() => CniPlugin, 'a CniPlugin, such as CniPlugin.bandwidth()');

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
  rawText,
  struct,
  withDefault,
} from '../values/parse';
import { PropPath } from '../values/prop-path';

/** The CNI directories on the nodes. */
export interface CniDirectories {
  readonly binDir: string;
  readonly confDir: string;
}

/** A chained plugin, settled. */
export interface ChainedPlugin {
  readonly type: string;
  readonly binary?: CniBinary;
  readonly onControlPlanes: boolean;
  /** Its entry in the conflist, less the type. */
  readonly config: (directories: CniDirectories) => object;
}

export const ISTIO_CNI = 'istio-cni';

/** A plugin's type, which is also the file name of its binary. */
export const pluginType: Parser<string> = matching(
  /^[A-Za-z0-9][-\w.]{0,47}$/,
  'is not the file name of a plugin; write it like "bandwidth"',
);

const COMMON = { binary: optional(cniBinary), onControlPlanes: withDefault(bool, true) };

/** A CNI plugin that runs after the pod network's own, for `cniPlugins`. */
export class CniPlugin {
  /** Serves `hostPort`. It is chained first by default: list it only to move or configure it. */
  public static portmap(options: PortmapPluginOptions = {}): CniPlugin {
    const { snat, ...common } = struct<PortmapPluginOptions>()({ ...COMMON, snat: withDefault(bool, true) })(
      options,
      new PropPath('CniPlugin.portmap'),
    );
    return new CniPlugin({
      ...common,
      type: 'portmap',
      config: () => ({ snat, capabilities: { portMappings: true } }),
    });
  }

  /** Serves the pod annotations `kubernetes.io/ingress-bandwidth` and `egress-bandwidth`. */
  public static bandwidth(options: CniPluginOptions = {}): CniPlugin {
    const common = struct<CniPluginOptions>()(COMMON)(options, new PropPath('CniPlugin.bandwidth'));
    return new CniPlugin({ ...common, type: 'bandwidth', config: () => ({ capabilities: { bandwidth: true } }) });
  }

  /** Sets sysctls in every pod. */
  public static tuning(options: TuningPluginOptions): CniPlugin {
    const { sysctls, ...common } = struct<TuningPluginOptions>()({
      ...COMMON,
      sysctls: mapOf(
        matching(/^net(\.[-\w]+)+$/, 'is not a network sysctl; the plugin sets only those that start with "net."'),
        rawText,
      ),
    })(options, new PropPath('CniPlugin.tuning'));
    return new CniPlugin({ ...common, type: 'tuning', config: () => ({ sysctl: sysctls }) });
  }

  /** Istio's traffic redirection, for clusters where Istio's own node agent does not add it. */
  public static istio(options: IstioPluginOptions = {}): CniPlugin {
    const { excludeNamespaces, runDir, logLevel, ...common } = struct<IstioPluginOptions>()({
      ...COMMON,
      onControlPlanes: withDefault(bool, false),
      excludeNamespaces: withDefault(listOf(dnsLabel), ['istio-system', 'kube-system']),
      runDir: optional(absolutePath),
      logLevel: withDefault(oneOf(['debug', 'info', 'warn', 'error']), 'info'),
    })(options, new PropPath('CniPlugin.istio'));
    return new CniPlugin({
      ...common,
      type: ISTIO_CNI,
      config: ({ binDir, confDir }) => ({
        plugin_log_level: logLevel,
        cni_agent_run_dir: runDir ?? confDir,
        exclude_namespaces: excludeNamespaces,
        // Older releases of Istio read the same from these.
        log_level: logLevel,
        kubernetes: {
          kubeconfig: `${runDir ?? confDir}/${ISTIO_CNI}-kubeconfig`,
          cni_bin_dir: binDir,
          exclude_namespaces: excludeNamespaces,
        },
      }),
    });
  }

  /**
   * Any other plugin.
   *
   * @param type the file name of its binary
   */
  public static custom(type: string, options: CustomPluginOptions = {}): CniPlugin {
    const propPath = new PropPath('CniPlugin.custom');
    const { config, ...common } = struct<CustomPluginOptions>()({
      ...COMMON,
      config: withDefault(mapOf(rawText, json), {}),
    })(options, propPath);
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

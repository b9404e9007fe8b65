import { MeshConfig } from './mesh-config';
import { ConstructContext } from '../../network/construct-context';
import { exporterConfigMap, exporterDaemonSet, MeshExporters, resolveExporter } from '../exporter/exporter';
import { ParsedExporterOptions } from '../exporter/options';
import { declareTunnel } from '../exporter/tunnels';
import { meshGuards } from '../guards/guards';

/** Tells the tunnel exporter of the mesh, and runs the exporter if the mesh has `metrics`. */
export function addMetrics(context: ConstructContext, config: MeshConfig, options?: ParsedExporterOptions): void {
  declareTunnel(context, () => ({
    interfaces: [config.interfaceName],
    guardTable: meshGuards(config).table?.name,
    nodes: config.agent,
    mayBeUserspace: config.userspace,
  }));
  if (!options) return;

  const exporters = context.cluster.singleton(MeshExporters);
  const other = exporters.first();
  if (other) context.propPath.at('metrics').error(`is also set on ${other}, whose exporter serves both; remove it`);
  exporters.add(context.construct, context.path);
  const exporter = resolveExporter({ context, images: config.facts.images, options, prop: 'metrics' });
  context.addObject(exporterConfigMap(exporter));
  context.addLazyObject(() => exporterDaemonSet(exporter));
}

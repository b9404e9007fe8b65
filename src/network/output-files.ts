import { ApiObject, App, YamlOutputType } from 'cdk8s';
import { ModelCollector } from './collector';
import { repeats, unique } from '../values/lists';

/** Finds networks whose objects would share a file: whoever applied that file would put both in one cluster. */
export function mergedOutputs(app: App, networks: readonly ModelCollector[]): string[] {
  if (networks.length < 2) return [];
  const outputType = app.yamlOutputType;
  if (outputType === YamlOutputType.FILE_PER_APP || outputType === YamlOutputType.FILE_PER_RESOURCE) {
    const [first, ...others] = networks.map(({ scope }) => scope.node.path);
    const fix = 'use one App for each cluster, or FILE_PER_CHART';
    return others.map(
      (path) =>
        `${path}: yamlOutputType ${YamlOutputType[outputType]} would merge its files with those of ${first}; ${fix}`,
    );
  }

  const uses = networks.flatMap((network) => {
    const charts = unique(network.emittedObjects().map(({ object }) => object.chart.node.path));
    return charts.map((chart) => ({ network: network.scope.node.path, chart }));
  });
  const fix = 'pass one ClusterNetwork to every construct of a cluster';
  return repeats(uses, ({ chart }) => chart).map(
    ([second, first]) => `${second.network}: the chart ${second.chart} also holds objects of ${first.network}; ${fix}`,
  );
}

/**
 * Finds objects that would silently overwrite each other: with a file for each resource, cdk8s names the file after
 * the kind and name alone.
 */
export function overwrittenFiles(app: App, clusters: readonly ModelCollector[]): string[] {
  const outputType = app.yamlOutputType;
  const hasFolders = outputType === YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE;
  if (!hasFolders && outputType !== YamlOutputType.FILE_PER_RESOURCE) return [];

  for (const cluster of clusters) cluster.arrange();
  const ours = new Set(clusters.flatMap((cluster) => cluster.emittedObjects().map(({ object }) => object)));
  const fileOf = (object: ApiObject): string =>
    `${object.kind}.${object.name}`.replace(/[^\w.-]/g, '') + app.outputFileExtension;
  const pathOf = (object: ApiObject): string => `${hasFolders ? object.chart.node.path : ''}/${fileOf(object)}`;
  return repeats(app.node.findAll().filter(ApiObject.isApiObject), pathOf)
    .filter((pair) => pair.some((object) => ours.has(object)))
    .map(
      ([second, first]) =>
        `${second.node.path}: yamlOutputType ${YamlOutputType[outputType]} would write it over ${first.node.path} ` +
        `in ${fileOf(first)}; give one of them another name, or use FILE_PER_CHART`,
    );
}

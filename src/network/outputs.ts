import { ApiObject, App, Chart, YamlOutputType } from 'cdk8s';
import { IConstruct } from 'constructs';
import { repeats } from './clashes';

/** A network, and the charts that hold its objects. */
export interface NetworkOutput {
  readonly path: string;
  readonly charts: ReadonlySet<Chart>;
}

const OUTPUTS = new WeakMap<IConstruct, NetworkOutput[]>();

/**
 * Notes a network in its app, and returns the check that its objects share no file with another network's:
 * whoever applied that file would put both networks in one cluster.
 */
export function keepOutputApart(network: IConstruct, charts: ReadonlySet<Chart>): () => string[] {
  const app = network.node.root as App;
  const earlier = OUTPUTS.get(app) ?? [];
  const { path } = network.node;
  OUTPUTS.set(app, [...earlier, { path, charts }]);
  return () => {
    if (earlier.length === 0) return [];
    if (app.yamlOutputType === YamlOutputType.FILE_PER_APP || app.yamlOutputType === YamlOutputType.FILE_PER_RESOURCE) {
      const type = YamlOutputType[app.yamlOutputType];
      return [`${path}: yamlOutputType ${type} would merge its files with those of ${earlier[0].path}; use one App for each cluster, or FILE_PER_CHART`];
    }
    return earlier.flatMap((other) => [...charts].filter((chart) => other.charts.has(chart)).map((chart) =>
      `${path}: the chart ${chart.node.path} also holds objects of ${other.path}; pass one ClusterNetwork to every construct of a cluster`));
  };
}

/** With a file for each resource, cdk8s names it after the kind and name alone, and one object silently overwrites another. */
export function fileClashes(scope: IConstruct, own: readonly { readonly object: ApiObject }[]): string[] {
  const app = scope.node.root as App;
  const hasFolders = app.yamlOutputType === YamlOutputType.FOLDER_PER_CHART_FILE_PER_RESOURCE;
  if (!hasFolders && app.yamlOutputType !== YamlOutputType.FILE_PER_RESOURCE) return [];
  const fileOf = (object: ApiObject): string => `${object.kind}.${object.name}`.replace(/[^\w.-]/g, '') + app.outputFileExtension;
  const objects = app.node.findAll().filter(ApiObject.isApiObject);
  const ours = new Set(own.map(({ object }) => object));
  return repeats(objects, (object) => `${hasFolders ? object.chart.node.path : ''}/${fileOf(object)}`)
    .filter((pair) => pair.some((object) => ours.has(object)))
    .map(([second, first]) => `${second.node.path}: yamlOutputType ${YamlOutputType[app.yamlOutputType]} would write it over ${first.node.path} `
      + `in ${fileOf(first)}; give one of them another name, or use FILE_PER_CHART`);
}

import { ApiObject, App, Chart, YamlOutputType } from 'cdk8s';
import { Construct } from 'constructs';
import { builtInCrds } from './built-in';
import { readCrds } from './from-file';
import { KEEP_ON_PRUNE, Manifest } from '../../kube/manifest';
import { isInTree, removeFromTree } from '../../kube/tree';
import { ConstructContext } from '../../network/construct-context';
import { instanceOf } from '../../values/instance';
import { Parser, rawText } from '../../values/parse';
import { PropPath } from '../../values/prop-path';

/** Which definitions of Calico's kinds get installed. */
export class CalicoCrds {
  /** The library's own compact definitions, which Kubernetes 1.25 and later accept. */
  public static builtIn(): CalicoCrds {
    return new CalicoCrds(builtInCrds);
  }

  /**
   * Upstream's own, with all of their checks.
   *
   * @param path a downloaded `manifests/crds.yaml`; anything else in the file is left out
   */
  public static fromFile(path: string): CalicoCrds {
    const file = rawText(path, new PropPath('CalicoCrds.fromFile', 'path'));
    return new CalicoCrds((propPath) => readCrds(file, propPath));
  }

  /** None: something else installs them, before this app is applied. */
  public static external(): CalicoCrds {
    return new CalicoCrds(() => []);
  }

  /** @internal */
  public readonly _load: (propPath: PropPath) => Manifest[];

  private constructor(load: (propPath: PropPath) => Manifest[]) {
    this._load = load;
  }
}

export const calicoCrds: Parser<CalicoCrds> = instanceOf(
  () => CalicoCrds,
  'CalicoCrds.builtIn(), CalicoCrds.fromFile(path) or CalicoCrds.external()',
);

/** What upstream's rules use, with the first Kubernetes 1.x that takes it. */
const CEL_FEATURES = [
  ['isCIDR(', 31],
  ['"reason":"FieldValue', 28],
] as const;

/** Emits the CRDs into a chart beside the construct's own, so that they get a file that can be applied first. */
export function addCrdChart(context: ConstructContext, crds: CalicoCrds, kubernetesMinor?: number): Chart | undefined {
  const propPath = context.propPath.at('crds');
  const manifests = crds._load(propPath);
  if (manifests.length === 0) return undefined;
  for (const [feature, since] of CEL_FEATURES) {
    if (kubernetesMinor !== undefined && kubernetesMinor < since && JSON.stringify(manifests).includes(feature)) {
      propPath.error(
        `has rules that need Kubernetes 1.${since}, but kubernetesVersion is 1.${kubernetesMinor}; use CalicoCrds.builtIn()`,
      );
    }
  }

  const installChart = Chart.of(context.construct);
  const parent = installChart.node.scope!;
  const id = `${installChart.node.id}-crds`;
  // A second install in one chart is for validation to report.
  const sibling = parent.node.tryFindChild(id);
  const chart = Chart.isChart(sibling) ? sibling : new Chart(parent, id, { labels: installChart.labels });
  const objects = manifests.map((manifest) => {
    const annotations = { ...manifest.metadata.annotations, ...KEEP_ON_PRUNE };
    return context.addObject({ ...manifest, metadata: { ...manifest.metadata, annotations } }, chart);
  });
  leaveWith(context.construct, chart, objects);
  // Elsewhere a dependency would renumber every file of the app; in a single file it only puts the CRDs first.
  if (App.of(installChart).yamlOutputType === YamlOutputType.FILE_PER_APP) installChart.addDependency(chart);
  return chart;
}

/** A chart under the install would get another file name, so this one stands outside it, and has to notice its removal. */
function leaveWith(install: Construct, chart: Chart, crds: readonly ApiObject[]): void {
  const validate = (): string[] => {
    if (isInTree(install)) return [];
    crds.forEach(removeFromTree);
    if (chart.node.children.length === 0) removeFromTree(chart);
    return [];
  };
  chart.node.addValidation({ validate });
}

import { ApiObject, App, Chart, YamlOutputType } from 'cdk8s';
import { Construct } from 'constructs';
import { builtInCrds } from './built-in';
import { readCrds } from './from-file';
import { KEEP_ON_PRUNE, Manifest } from '../../kube/manifest';
import { isInTree, removeFromTree } from '../../kube/tree';
import { ConstructContext } from '../../network/construct-context';
import { instanceOf } from '../../values/instance';
import { Parser, text } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { CalicoVersion } from '../version';

type LoadCrds = (version: CalicoVersion, propPath: PropPath) => Manifest[];

/** Which CustomResourceDefinitions (CRDs) get installed for Calico. */
export class CalicoCrds {
  /** The library's own CRDs. They refuse what upstream's refuse, and Kubernetes 1.25 and later accept them. */
  public static builtIn(): CalicoCrds {
    return new CalicoCrds(builtInCrds);
  }

  /**
   * Upstream's CRDs, with the descriptions that `kubectl explain` shows.
   *
   * @param path a downloaded `manifests/crds.yaml` of the install's line; anything else in the file is left out
   */
  public static fromFile(path: string): CalicoCrds {
    const file = text(path, new PropPath('CalicoCrds.fromFile', 'path'));
    return new CalicoCrds((version, propPath) => readCrds(file, version, propPath));
  }

  /** No CRDs. Something else must install them before this app is applied. */
  public static external(): CalicoCrds {
    return new CalicoCrds(() => []);
  }

  /** @internal */
  public readonly _load: LoadCrds;

  private constructor(load: LoadCrds) {
    this._load = load;
  }
}

export const calicoCrds: Parser<CalicoCrds> = instanceOf(
  () => CalicoCrds,
  'CalicoCrds.builtIn(), CalicoCrds.fromFile(path) or CalicoCrds.external()',
);

/** The CEL features that upstream's rules use: the text that reveals each, and the first Kubernetes 1.x that has it. */
const CEL_FEATURES = [
  { marker: 'isCIDR(', sinceMinor: 31 },
  { marker: '"reason":"FieldValue', sinceMinor: 28 },
];

/** Emits the CRDs into a chart beside the construct's own, so that they get a file that can be applied first. */
export function addCrdChart(
  context: ConstructContext,
  crds: CalicoCrds,
  version: CalicoVersion,
  kubernetesMinor?: number,
): Chart | undefined {
  const propPath = context.propPath.at('crds');
  const manifests = crds._load(version, propPath);
  if (manifests.length === 0) return undefined;
  if (kubernetesMinor !== undefined) checkCelFeatures(manifests, kubernetesMinor, propPath);

  const installChart = Chart.of(context.construct);
  const chart = crdChartBeside(installChart);
  const objects = manifests.map((manifest) => context.addObject(keptOnPrune(manifest), chart));
  removeWithInstall(context.construct, chart, objects);
  // In a single file, a dependency only puts the CRDs first. With other output types it would renumber every file.
  if (App.of(installChart).yamlOutputType === YamlOutputType.FILE_PER_APP) installChart.addDependency(chart);
  return chart;
}

function checkCelFeatures(manifests: readonly Manifest[], kubernetesMinor: number, propPath: PropPath): void {
  for (const { marker, sinceMinor } of CEL_FEATURES) {
    if (kubernetesMinor < sinceMinor && JSON.stringify(manifests).includes(marker)) {
      propPath.error(
        `has rules that need Kubernetes 1.${sinceMinor}, but kubernetesVersion is 1.${kubernetesMinor}; ` +
          'use CalicoCrds.builtIn()',
      );
    }
  }
}

function crdChartBeside(installChart: Chart): Chart {
  const parent = installChart.node.scope!;
  const id = `${installChart.node.id}-crds`;
  // A second install in the same chart reuses the CRD chart, so that validation can report the clash.
  const existing = parent.node.tryFindChild(id);
  return Chart.isChart(existing) ? existing : new Chart(parent, id, { labels: installChart.labels });
}

function keptOnPrune(manifest: Manifest): Manifest {
  const annotations = { ...manifest.metadata.annotations, ...KEEP_ON_PRUNE };
  return { ...manifest, metadata: { ...manifest.metadata, annotations } };
}

/**
 * Removes the CRDs once the install has left the tree. Their chart is not a child of the install, because that would
 * change its file name.
 */
function removeWithInstall(install: Construct, chart: Chart, crds: readonly ApiObject[]): void {
  const validate = (): string[] => {
    if (isInTree(install)) return [];
    crds.forEach(removeFromTree);
    if (chart.node.children.length === 0) removeFromTree(chart);
    return [];
  };
  chart.node.addValidation({ validate });
}

import { grouped } from '../../values/lists';
import { show } from '../../values/prop-path';
import { Selector } from '../../values/selector';
import { FelixOverride } from '../add-ons';
import { CalicoCapabilities } from '../capabilities';
import { Spec } from '../spec';

/** The cluster-wide Felix settings, followed by the merged settings of each group of nodes that overrides some. */
export function settingsOfAllNodes(calico: CalicoCapabilities): Spec[] {
  const shared = calico.felixSettings();
  return [shared, ...calico.addOns.felixOverrides.list().map(({ spec }) => ({ ...shared, ...spec }))];
}

/** An error line for each selector that certainly shares its nodes with another. Felix does not merge such settings. */
export function shadowedOverrides(overrides: readonly FelixOverride[]): string[] {
  const bySelector = overrides.filter(({ nodes }) => nodes instanceof Selector);
  const forAllNodes = bySelector.find(({ nodes }) => String(nodes) === String(Selector.ALL));
  return grouped(bySelector, ({ nodes }) => String(nodes)).flatMap((sameSelector) => {
    const rival = forAllNodes ?? sameSelector[0];
    return sameSelector
      .filter((override) => override !== rival)
      .map(
        ({ path, nodes }) =>
          `${path}: nodeSelector ${show(String(nodes))} matches nodes that ${rival.path} selects too, and Felix uses ` +
          "only the older object; give each node's settings in one CalicoFelixSettings",
      );
  });
}

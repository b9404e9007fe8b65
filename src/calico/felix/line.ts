import { PropPath } from '../../values/prop-path';
import { checkSpec, requireFeature } from '../line-checks';
import { Spec } from '../spec';
import { CalicoVersion } from '../version';

/** Refuses the fields and values of a `felix` prop that only a later Calico line has. */
export function checkFelixOnLine(version: CalicoVersion, felix: Spec, propPath: PropPath): void {
  checkSpec(version, 'FelixConfiguration', felix, propPath);
  // The CRDs take this value from 3.30, but Felix does not.
  if (felix.nftablesMode === 'Auto') {
    requireFeature(version, (release) => release.detectsNftables, propPath.at('nftablesMode'), 'Auto');
  }
}

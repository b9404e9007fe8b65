import { felixVariable } from './owned';
import { PropPath } from '../../values/prop-path';
import { CalicoApiGroup } from '../api-group';
import { CalicoCapabilities } from '../capabilities';
import { requireFeature } from '../line-checks';
import { Spec } from '../spec';

/** Refuses the fields of a `CalicoFelixSettings` that faults of Calico's let work only as environment variables. */
export function refuseFieldsUnfitForObject(
  calico: CalicoCapabilities,
  felix: Spec,
  hasNodeSelector: boolean,
  propPath: PropPath,
): void {
  const refuse = (field: string, fault: string): void => {
    if (!(field in felix)) return;
    propPath.at(field).invalid(felix[field], `${fault}; set ${felixVariable(field)} on calico-node instead`);
  };
  refuse('kubeNodePortRanges', 'is ignored, as Felix cannot parse it from an object');

  // Calico's API server validates every object, and each Felix those that have a selector.
  const isValidated = calico.apiGroup === CalicoApiGroup.V3 || hasNodeSelector;
  if (isValidated) refuse('bpfExportBufferSizeMB', "makes Calico's validator panic");

  const { version } = calico;
  for (const field of version.release.zeroOnlyAsVariable) {
    const isRefused = felix[field] === 0 && isValidated;
    const isOverridden = field in felix && calico.defaultsOwner === 'app' && calico.felixSettings()[field] === 0;
    if (!isRefused && !isOverridden) continue;
    requireFeature(version, (release) => !release.zeroOnlyAsVariable.includes(field), propPath.at(field), felix[field]);
  }
}

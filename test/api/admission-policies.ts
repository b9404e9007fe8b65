import { ExampleSetup } from './setup';

/** The setup of an example with a `WireGuardMesh`. */
export const NEEDS_ADMISSION_POLICIES: ExampleSetup = {
  minKubernetes: { version: '1.30', refusal: /no matches for kind "ValidatingAdmissionPolicy"/ },
};

import { ExampleSetup } from './setup';

/** The setup of an example with a `WireGuardMesh`, or with Calico's delete protection. */
export const NEEDS_ADMISSION_POLICIES: ExampleSetup = {
  minKubernetes: { version: '1.30', refusal: /\[kind-not-served\]: the cluster serves no ValidatingAdmissionPolicy/ },
};

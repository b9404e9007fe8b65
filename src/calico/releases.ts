/** What differs between Calico's minor releases. */
export interface CalicoRelease {
  /** Such as `3.32`. */
  readonly line: string;
  /** The oldest and newest Kubernetes 1.x on which upstream tests it. */
  readonly testedKubernetesMinors: readonly [number, number];
}

/** The release that `Calico` and `Canal` install. Its image tags are in `src/model/catalogue.ts`. */
export const RELEASE: CalicoRelease = { line: '3.32', testedKubernetesMinors: [34, 36] };

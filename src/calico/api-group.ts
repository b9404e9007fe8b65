/** The API group in which Calico's objects are written. Kinds and fields are the same in both. */
export enum CalicoApiGroup {
  /** `crd.projectcalico.org/v1`, which every install on the Kubernetes datastore serves. */
  CRD_V1 = 'crd.projectcalico.org/v1',
  /** `projectcalico.org/v3`, for a cluster with the Calico API server or the native v3 CRDs. */
  V3 = 'projectcalico.org/v3',
}

/** The path of upstream's manifests/crds.yaml, which the project holds no copy of. */
export const UPSTREAM_CRDS = process.env.CALICO_CRDS!;

/** `describe` for tests that need it: they are reported as skipped unless CALICO_CRDS is set. */
export const describeWithUpstreamCrds = UPSTREAM_CRDS ? describe : describe.skip;

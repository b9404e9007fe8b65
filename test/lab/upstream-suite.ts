/** `describe` for tests that need upstream's images: they are reported as skipped unless UPSTREAM_IMAGES is set. */
export const describeWithUpstreamImages = process.env.UPSTREAM_IMAGES ? describe : describe.skip;

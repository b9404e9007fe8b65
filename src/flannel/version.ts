import { ClusterFacts } from '../model/facts';

/** Whether the flannel image is older than `v0.<minor>.<patch>`. A tag that names no release counts as current. */
export function isFlannelOlderThan({ images }: ClusterFacts, minor: number, patch: number): boolean {
  const release = /^v?0\.(\d+)\.(\d+)/.exec(images.tag('flannel'));
  if (!release) return false;
  const imageMinor = Number(release[1]);
  const imagePatch = Number(release[2]);
  return imageMinor === minor ? imagePatch < patch : imageMinor < minor;
}

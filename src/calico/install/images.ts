import { CATALOGUE, ImageName } from '../../model/catalogue';
import { Images } from '../../model/images';
import { ConstructContext } from '../../network/construct-context';
import { CalicoVersion } from '../version';

const CALICO_IMAGES: readonly ImageName[] = ['calicoNode', 'calicoCni', 'calicoKubeControllers', 'calicoTypha'];

/** The network's images, with Calico's at the install's version and in that line's registry. */
export function imagesOfVersion(images: Images, { release, tag }: CalicoVersion): Images {
  const defaults = CALICO_IMAGES.map((name) => {
    const repository = CATALOGUE[name].repository.replace(/^[^/]+/, release.registry);
    return [name, { repository, tag }];
  });
  return images.withDefaults(Object.fromEntries(defaults));
}

/** Warns of an `imageOverrides` tag of another line than the install's, or of another release than calico-node's. */
export function warnOfOtherReleases(
  context: ConstructContext,
  images: Images,
  { release }: CalicoVersion,
  hasTypha: boolean,
): void {
  const used = CALICO_IMAGES.filter((name) => hasTypha || name !== 'calicoTypha');
  const releaseOf = (name: ImageName): string => /^v?(\d+\.\d+\.\d+)?/.exec(images.tag(name))![1] ?? '';
  const ofOtherLines = used.filter((name) => !releaseOf(name).startsWith(`${release.line}.`));
  for (const name of ofOtherLines) {
    context.warn(
      'calico-other-release',
      `imageOverrides.${name} has the tag "${images.tag(name)}", but the RBAC, ` +
        `CRDs and commands are those of ${release.line}; use a ${release.line}.x image, or set version`,
    );
  }
  const odd = used.find((name) => releaseOf(name) !== releaseOf('calicoNode'));
  if (ofOtherLines.length > 0 || !odd) return;
  context.warn(
    'calico-other-release',
    `imageOverrides leave calicoNode at "${images.tag('calicoNode')}" and ${odd} at "${images.tag(odd)}", ` +
      'which upstream never tests together; set version, which moves all of them',
  );
}

import { CATALOGUE, ImageName, ImageOverride, ImageOverrides } from './catalogue';
import { imageDigest, imageRepository, imageTag } from '../values/image';
import { optional, Parser, refine, struct } from '../values/parse';

const imageOverride = refine(
  struct<ImageOverride>()({
    repository: optional(imageRepository),
    tag: optional(imageTag),
    digest: optional(imageDigest),
  }),
  (override, propPath) =>
    Object.values(override).some(Boolean)
      ? override
      : propPath.invalid({}, 'overrides nothing; give a repository, tag or digest'),
);

export const imageOverrides: Parser<ImageOverrides> = struct<ImageOverrides>()(
  Object.fromEntries(Object.keys(CATALOGUE).map((name) => [name, optional(imageOverride)])) as Record<
    ImageName,
    Parser<ImageOverride | undefined>
  >,
);

/** The catalogue as one network uses it. */
export class Images {
  constructor(
    private readonly registry: string | undefined,
    private readonly overrides: ImageOverrides,
  ) {}

  /** What a container's `image` says. */
  public reference(name: ImageName): string {
    const { repository } = CATALOGUE[name];
    const moved = this.registry ? this.registry + repository.slice(repository.indexOf('/')) : repository;
    const override = this.overrides[name];
    return `${override?.repository ?? moved}:${this.tag(name)}${override?.digest ? `@${override.digest}` : ''}`;
  }

  public tag(name: ImageName): string {
    return this.overrides[name]?.tag ?? CATALOGUE[name].tag;
  }
}

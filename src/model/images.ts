import { CATALOGUE, ImageName, ImageOverride, ImageOverrides } from './catalogue';
import { imageDigest, imageRepository, imageTag } from '../values/image';
import { optional, Parser, refine, struct } from '../values/parse';

const overrideFields = struct<ImageOverride>()({
  repository: optional(imageRepository),
  tag: optional(imageTag),
  digest: optional(imageDigest),
});

const imageOverride: Parser<ImageOverride> = refine(overrideFields, (override, propPath) => {
  const overridesSomething = Object.values(override).some(Boolean);
  if (!overridesSomething) propPath.invalid({}, 'overrides nothing; give a repository, tag or digest');
  return override;
});

type ParserByImage = Record<ImageName, Parser<ImageOverride | undefined>>;

const parserByImage = Object.fromEntries(Object.keys(CATALOGUE).map((name) => [name, optional(imageOverride)]));

export const imageOverrides: Parser<ImageOverrides> = struct<ImageOverrides>()(parserByImage as ParserByImage);

/** The catalogue as one network uses it. */
export class Images {
  constructor(
    private readonly registry: string | undefined,
    private readonly overrides: ImageOverrides,
    private readonly catalogue: typeof CATALOGUE = CATALOGUE,
  ) {}

  /** The same registry and overrides, on top of other defaults for some images. */
  public withDefaults(defaults: Partial<typeof CATALOGUE>): Images {
    return new Images(this.registry, this.overrides, { ...this.catalogue, ...defaults });
  }

  /** What a container's `image` says. */
  public reference(name: ImageName): string {
    const override = this.overrides[name];
    const repository = override?.repository ?? this.defaultRepository(name);
    const digestSuffix = override?.digest ? `@${override.digest}` : '';
    return `${repository}:${this.tag(name)}${digestSuffix}`;
  }

  public tag(name: ImageName): string {
    return this.overrides[name]?.tag ?? this.catalogue[name].tag;
  }

  /** The catalogue's repository, in the user's registry if there is one. */
  private defaultRepository(name: ImageName): string {
    const { repository } = this.catalogue[name];
    if (!this.registry) return repository;
    const pathInRegistry = repository.slice(repository.indexOf('/'));
    return this.registry + pathInRegistry;
  }
}

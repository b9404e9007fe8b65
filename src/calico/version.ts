import { CalicoRelease, DEFAULT_RELEASE, RELEASES } from './releases';
import { KindDefinitions, loadKinds } from './schemas';
import { ConstructContext } from '../network/construct-context';
import { Parser, text } from '../values/parse';

/** A `version` prop, parsed. */
export interface VersionNumber {
  /** Such as `3.30`. */
  readonly line: string;
  /** Such as `v3.30.7`; undefined if only the line was given. */
  readonly tag?: string;
}

/** The Calico that an install runs. */
export interface CalicoVersion {
  readonly release: CalicoRelease;
  /** Such as `v3.30.7`. */
  readonly tag: string;
  readonly kinds: KindDefinitions;
  /** False for an existing install with no `version`, which is checked as if it ran the default line. */
  readonly isKnown: boolean;
  /** The path of the construct that takes the `version` prop. */
  readonly owner: string;
}

const VERSION = /^v?(?<line>[1-9]\d?\.(?:0|[1-9]\d?))(?:\.x|(?<patch>\.(?:0|[1-9]\d?)(?:-[\w.-]{1,64})?))?$/;
const KNOWN_LINES = RELEASES.map(({ line }) => line).join(', ');

export const versionNumber: Parser<VersionNumber> = (value, propPath) => {
  // The number 3.30 would be read as 3.3.
  if (typeof value === 'number') {
    return propPath.invalid(value, 'is a number; write the version as a string, like "3.30"');
  }
  const parts = VERSION.exec(text(value, propPath))?.groups;
  if (!parts) return propPath.invalid(value, 'is not a Calico version; write it like "3.30" or "v3.30.7"');
  return { line: parts.line, tag: parts.patch && `v${parts.line}${parts.patch}` };
};

/** The version that `Calico` or `Canal` installs. */
export function installedVersion(context: ConstructContext, given: VersionNumber | undefined): CalicoVersion {
  const release = given ? knownRelease(context, given) : DEFAULT_RELEASE;
  return versionOf(context, release, given?.tag);
}

/** The version of an install that was made elsewhere, which may be newer than every known line. */
export function existingVersion(context: ConstructContext, given: VersionNumber | undefined): CalicoVersion {
  if (!given) return { ...versionOf(context, DEFAULT_RELEASE), isKnown: false };
  const newest = RELEASES[RELEASES.length - 1];
  const isNewer = given.line.localeCompare(newest.line, 'en', { numeric: true }) > 0;
  if (!isNewer) return installedVersion(context, given);
  context.warn(
    'calico-version-unknown',
    `version "${given.line}" is newer than this library, which writes and checks its objects as for ${newest.line}; ` +
      'update the library, or try them with "kubectl apply --dry-run=server"',
  );
  return versionOf(context, newest, given.tag ?? `v${given.line}`);
}

function knownRelease({ propPath }: ConstructContext, { line }: VersionNumber): CalicoRelease {
  return (
    RELEASES.find((release) => release.line === line) ??
    propPath.at('version').invalid(line, `is not a Calico line that this library knows; use one of ${KNOWN_LINES}`)
  );
}

function versionOf(context: ConstructContext, release: CalicoRelease, tag: string = release.pinnedTag): CalicoVersion {
  return { release, tag, kinds: loadKinds(release.line), isKnown: true, owner: context.path };
}

/** 7 for `v3.30.7`. */
export function patchOf({ tag }: CalicoVersion): number {
  return parseInt(tag.split('.')[2], 10);
}

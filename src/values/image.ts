import { matching, Parser, text } from './parse';

const HOST = '([a-z0-9]([-a-z0-9.]*[a-z0-9])?|\\[[\\da-f:]+\\])(:\\d{1,5})?';
const PATH = '(/[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*)*';

// A container runtime reads a first part with no dot or port as a user name on Docker Hub.
const REGISTRY = new RegExp(`^(?=localhost\\b|[^/]*[.:])${HOST}${PATH}$`);

/** Splits any text into `repository[:tag][@digest]`. */
const REFERENCE_PARTS = /^(.*?)(?::([^:/@]*))?(?:@(.*))?$/s;

export const imageRepository: Parser<string> = matching(
  new RegExp(`^(?![^/]*:\\d+$)(${HOST}|[a-z0-9][-a-z0-9_.]*)${PATH}$`),
  'is not an image repository; write it in lower case and with no tag, like "registry.example.com/calico/node"',
);

export const imageTag: Parser<string> = matching(/^\w[-\w.]{0,127}$/, 'is not an image tag; write it like "v1.2.3"');

export const imageDigest: Parser<string> = matching(
  /^sha256:[\da-f]{64}$/,
  'is not an image digest; write "sha256:" and 64 hexadecimal digits',
);

/** A registry's host, with an optional path. A scheme or final slash, as copied from a browser, is dropped. */
export const imageRegistry: Parser<string> = (value, propPath) => {
  const registry = text(value, propPath)
    .replace(/^https?:\/\//i, '')
    .replace(/\/+$/, '')
    .replace(/^[^/]+/, (host) => host.toLowerCase());
  if (REGISTRY.test(registry)) return registry;
  return propPath.invalid(
    value,
    'is not a registry; write a host with a dot or a port, like "registry.example.com" or "mirror:5000/k8s"',
  );
};

/** A whole reference, pinned by a tag or a digest. */
export const imageReference: Parser<string> = (value, propPath) => {
  const reference = text(value, propPath);
  const [, repository, tag, digest] = REFERENCE_PARTS.exec(reference)!;
  imageRepository(repository, propPath);
  if (tag === undefined && digest === undefined) {
    propPath.invalid(value, `has no tag or digest; pin one, like "${reference}:v1.2.3"`);
  }
  if (tag !== undefined) imageTag(tag, propPath);
  if (digest !== undefined) imageDigest(digest, propPath);
  return reference;
};

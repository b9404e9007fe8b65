import { PodParts } from './shared';
import { k8s } from '../../kube/k8s';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { grouped, sortedBy } from '../../values/lists';

const VOLUME = 'bgp-passwords';

/**
 * Keeps calico-node from starting while a password's Secret or key is missing, as it would peer with no password.
 * Nothing reads the files: calico-node gets the passwords from the API server.
 */
export function bgpPasswordMounts(passwords: readonly SecretKeyRef[]): PodParts {
  if (passwords.length === 0) return { env: [], volumes: [], mounts: [] };
  const sources = grouped(sortedBy(passwords, pathOf), pathOf).map(([password]) => secretSource(password));
  return {
    env: [],
    volumes: [{ name: VOLUME, projected: { defaultMode: 0o400, sources } }],
    mounts: [{ name: VOLUME, mountPath: `/${VOLUME}`, readOnly: true }],
  };
}

function secretSource(password: SecretKeyRef): k8s.VolumeProjection {
  return { secret: { name: password.name, items: [{ key: password.key, path: pathOf(password) }] } };
}

function pathOf({ name, key }: SecretKeyRef): string {
  return `${name}/${key}`;
}

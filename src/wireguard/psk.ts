import { k8s } from '../kube/k8s';
import { SecretKeyRef, secretKeyRef } from '../kube/secret-key-ref';
import { absentMeans, optional, Parser } from '../values/parse';

const VOLUME_NAME = 'wireguard-psk';
const MOUNT_PATH = `/etc/${VOLUME_NAME}`;

/** Parses a `presharedKey` prop. */
export const presharedKey: Parser<SecretKeyRef | undefined> = absentMeans('no pre-shared key', optional(secretKeyRef));

/** What a pod needs to read a pre-shared key from a file. Without a key, the lists are empty and there is no file. */
export interface PskVolume {
  readonly volumes: k8s.Volume[];
  readonly mounts: k8s.VolumeMount[];
  readonly file?: string;
}

export function pskVolume(secret: SecretKeyRef | undefined): PskVolume {
  if (!secret) return { volumes: [], mounts: [] };
  const volume: k8s.Volume = {
    name: VOLUME_NAME,
    secret: { secretName: secret.name, items: [{ key: secret.key, path: 'psk' }], defaultMode: 0o400 },
  };
  const mount: k8s.VolumeMount = { name: VOLUME_NAME, mountPath: MOUNT_PATH, readOnly: true };
  return { volumes: [volume], mounts: [mount], file: `${MOUNT_PATH}/psk` };
}

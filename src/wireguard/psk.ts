import { k8s } from '../kube/k8s';
import { SecretKeyRef } from '../kube/secret-key-ref';

const NAME = 'wireguard-psk';

/** A pre-shared key as a file in a container; all empty where there is no key. */
export interface PskVolume {
  readonly volumes: k8s.Volume[];
  readonly mounts: k8s.VolumeMount[];
  readonly file?: string;
}

export function pskVolume(secret: SecretKeyRef | undefined): PskVolume {
  if (!secret) return { volumes: [], mounts: [] };
  return {
    volumes: [
      {
        name: NAME,
        secret: { secretName: secret.name, items: [{ key: secret.key, path: 'psk' }], defaultMode: 0o400 },
      },
    ],
    mounts: [{ name: NAME, mountPath: `/etc/${NAME}`, readOnly: true }],
    file: `/etc/${NAME}/psk`,
  };
}

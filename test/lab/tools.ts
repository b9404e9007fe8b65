import { existsSync } from 'fs';
import { homedir } from 'os';
import { join } from 'path';

export const KUBERNETES_VERSIONS = ['1.25', '1.34'] as const;
export type KubernetesVersion = (typeof KUBERNETES_VERSIONS)[number];

/** Filled by scripts/install-tools.sh. */
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'cdk8s-netfabric');

/** Debian's kernel package, unpacked. */
export const GUEST_KERNEL = join(CACHE, 'kernel');

/** For a machine with no Go of its own. */
export const GO_BIN = join(CACHE, 'go/bin');

/** The whole environment of a harness command. The caller's is left out, so its proxy or kubeconfig is never used. */
export function toolEnv(version: KubernetesVersion): NodeJS.ProcessEnv {
  const kubernetes = join(CACHE, `kubernetes-${version}/bin`);
  if (!existsSync(kubernetes)) throw new Error(`Kubernetes ${version} is not installed; run scripts/install-tools.sh`);
  const fallbacks = ['coredns/bin', 'debian/usr/bin', 'debian/usr/sbin'].map((folder) => join(CACHE, folder));
  return { HOME: homedir(), PATH: [kubernetes, process.env.PATH, '/usr/sbin', '/sbin', ...fallbacks].join(':') };
}

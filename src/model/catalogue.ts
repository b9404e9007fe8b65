/** Replaces parts of one image's reference. */
export interface ImageOverride {
  /**
   * The whole name without a tag, registry included. `imageRegistry` does not apply to this repository.
   *
   * @default - the catalogue's repository, in `imageRegistry`
   */
  readonly repository?: string;
  /**
   * The tag.
   *
   * @default - the catalogue's pinned tag
   */
  readonly tag?: string;
  /**
   * A digest, `sha256:...`, which is written after the tag and decides what is pulled.
   *
   * @default - none
   */
  readonly digest?: string;
}

/** The images of the catalogue, each of which can be replaced. */
export interface ImageOverrides {
  /**
   * calico-node.
   *
   * @default - `quay.io/calico/node`, or on docker.io before Calico 3.31
   */
  readonly calicoNode?: ImageOverride;
  /**
   * Calico's CNI installer.
   *
   * @default - `quay.io/calico/cni`, or on docker.io before Calico 3.31
   */
  readonly calicoCni?: ImageOverride;
  /**
   * Calico's controllers.
   *
   * @default - `quay.io/calico/kube-controllers`, or on docker.io before Calico 3.31
   */
  readonly calicoKubeControllers?: ImageOverride;
  /**
   * Typha.
   *
   * @default - `quay.io/calico/typha`, or on docker.io before Calico 3.31
   */
  readonly calicoTypha?: ImageOverride;
  /**
   * flanneld.
   *
   * @default - `ghcr.io/flannel-io/flannel`
   */
  readonly flannel?: ImageOverride;
  /**
   * Flannel's CNI binary.
   *
   * @default - `ghcr.io/flannel-io/flannel-cni-plugin`
   */
  readonly flannelCniPlugin?: ImageOverride;
  /**
   * Flannel's network policy controller.
   *
   * @default - `registry.k8s.io/networking/kube-network-policies`
   */
  readonly kubeNetworkPolicies?: ImageOverride;
  /**
   * The mesh's agent, the agent that guards Calico's WireGuard, and the tunnel exporter's sampler.
   *
   * @default - `ghcr.io/linuxserver/wireguard`
   */
  readonly wireguard?: ImageOverride;
  /**
   * The mesh's userspace sidecar.
   *
   * @default - `ghcr.io/wg-easy/wg-easy`
   */
  readonly wireguardGo?: ImageOverride;
  /**
   * The OpenVPN gateway and site client.
   *
   * @default - `europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server`
   */
  readonly openVpn?: ImageOverride;
  /**
   * The gateway's metrics exporter.
   *
   * @default - `ghcr.io/natrontech/openvpn-exporter`
   */
  readonly openVpnExporter?: ImageOverride;
  /**
   * NetworkCheck's agents.
   *
   * @default - `docker.io/library/node`
   */
  readonly checkAgent?: ImageOverride;
  /**
   * NetworkCheck's Job.
   *
   * @default - `docker.io/library/node`
   */
  readonly checkJob?: ImageOverride;
  /**
   * The container of the tunnel exporter that serves its metrics.
   *
   * @default - `docker.io/library/node`
   */
  readonly tunnelExporter?: ImageOverride;
}

export type ImageName = keyof ImageOverrides;

/** The Calico of an app that gives no `version`. The other lines are in `src/calico/releases.ts`. */
export const CALICO_VERSION = 'v3.32.1';
export const FLANNEL_VERSION = 'v0.28.9';
const NODE_TAG = '22.23.2-alpine';

/** Every image that the library runs. */
export const CATALOGUE: Readonly<Record<ImageName, { readonly repository: string; readonly tag: string }>> = {
  calicoNode: { repository: 'quay.io/calico/node', tag: CALICO_VERSION },
  calicoCni: { repository: 'quay.io/calico/cni', tag: CALICO_VERSION },
  calicoKubeControllers: { repository: 'quay.io/calico/kube-controllers', tag: CALICO_VERSION },
  calicoTypha: { repository: 'quay.io/calico/typha', tag: CALICO_VERSION },
  flannel: { repository: 'ghcr.io/flannel-io/flannel', tag: FLANNEL_VERSION },
  flannelCniPlugin: { repository: 'ghcr.io/flannel-io/flannel-cni-plugin', tag: 'v1.9.1-flannel3' },
  kubeNetworkPolicies: { repository: 'registry.k8s.io/networking/kube-network-policies', tag: 'v1.1.1' },
  wireguard: { repository: 'ghcr.io/linuxserver/wireguard', tag: '1.0.20250521-r1-ls110' },
  wireguardGo: { repository: 'ghcr.io/wg-easy/wg-easy', tag: '15.4.0' },
  openVpn: { repository: 'europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server', tag: '0.51.0' },
  openVpnExporter: { repository: 'ghcr.io/natrontech/openvpn-exporter', tag: 'v1.2.4' },
  checkAgent: { repository: 'docker.io/library/node', tag: NODE_TAG },
  checkJob: { repository: 'docker.io/library/node', tag: NODE_TAG },
  tunnelExporter: { repository: 'docker.io/library/node', tag: NODE_TAG },
};

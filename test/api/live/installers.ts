// Calico as three installers leave it in a cluster, cut down to what bears on a takeover.
import { ApiServer } from '../../lab';
import { CALICO, manifest } from '../../support/manifests';

type Env = Record<string, string | object>;

const fromSettings = (key: string) => ({ configMapKeyRef: { name: 'calico-config', key } });
const variables = (env: Env) =>
  Object.entries(env).map(([name, value]) =>
    typeof value === 'string' ? { name, value } : { name, valueFrom: value },
  );

export function calicoNode(env: Env, tag = 'v3.32.1', labels: object = {}): any {
  const selector = { 'k8s-app': 'calico-node' };
  const cniImage = `quay.io/calico/cni:${tag}`;
  const spec = {
    hostNetwork: true,
    initContainers: [
      { name: 'upgrade-ipam', image: cniImage },
      {
        name: 'install-cni',
        image: cniImage,
        env: variables({ CNI_NETWORK_CONFIG: fromSettings('cni_network_config') }),
      },
    ],
    containers: [
      {
        name: 'calico-node',
        image: `quay.io/calico/node:${tag}`,
        env: variables({
          DATASTORE_TYPE: 'kubernetes',
          CALICO_NETWORKING_BACKEND: fromSettings('calico_backend'),
          FELIX_DEFAULTENDPOINTTOHOSTACTION: 'ACCEPT',
          FELIX_IPINIPMTU: fromSettings('veth_mtu'),
          FELIX_VXLANMTU: fromSettings('veth_mtu'),
          ...env,
        }),
      },
    ],
  };
  const template = { metadata: { labels: selector }, spec };
  return manifest(
    'apps/v1',
    'DaemonSet',
    'kube-system/calico-node',
    { selector: { matchLabels: selector }, template },
    labels,
  );
}

function settings(...chained: string[]): object {
  const plugins = [
    '{"type": "calico", "mtu": __CNI_MTU__, "ipam": {"type": "calico-ipam"}}',
    ...chained.map((type) => `{"type": "${type}"}`),
  ];
  const data = { calico_backend: 'bird', veth_mtu: '0', cni_network_config: `{"plugins": [${plugins.join(',')}]}` };
  return { ...manifest('v1', 'ConfigMap', 'kube-system/calico-config'), data };
}

export const ipipPool = (name: string) =>
  manifest(CALICO, 'IPPool', name, {
    cidr: '10.244.0.0/16',
    blockSize: 26,
    ipipMode: 'Always',
    vxlanMode: 'Never',
    natOutgoing: true,
  });

/** A block with one address in use. */
export function block(cidr: string): object {
  const spec = { cidr, allocations: [0, null], attributes: [{}], unallocated: [1], strictAffinity: false };
  return manifest(CALICO, 'IPAMBlock', cidr.replace(/[./]/g, '-'), spec);
}

export async function write(server: ApiServer, args: readonly string[], items: readonly object[]): Promise<void> {
  await server.kubectl([...args, '--filename=-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
}

/** What calico-node creates at its first start, and an allocation. */
function startCalicoNode(server: ApiServer): Promise<void> {
  const felix = manifest(CALICO, 'FelixConfiguration', 'default', { logSeverityScreen: 'Info', logPrefix: 'mine' });
  return write(
    server,
    ['create', '--field-manager=calico-node'],
    [ipipPool('default-ipv4-ippool'), felix, block('10.244.0.0/26')],
  );
}

/** A client-side apply of `calico.yaml`. */
export async function installUpstream(server: ApiServer): Promise<void> {
  await server.apply([settings('portmap'), calicoNode({ CALICO_IPV4POOL_IPIP: 'Always' })]);
  await startCalicoNode(server);
}

/** kops applies on the server, and passes every setting as a variable. */
export async function installKops(server: ApiServer): Promise<void> {
  const env = { FELIX_WIREGUARDENABLED: 'true', FELIX_AWSSRCDSTCHECK: 'DoNothing', FELIX_CHAININSERTMODE: 'insert' };
  const daemonSet = calicoNode(env, 'v3.31.7', { 'addon.kops.k8s.io/name': 'networking.projectcalico.org' });
  await write(server, ['apply', '--server-side', '--field-manager=kops'], [settings('portmap'), daemonSet]);
  await startCalicoNode(server);
}

/** With `calico_mtu` and a route reflector. Its workloads come from kubectl, and Calico's objects from calicoctl. */
export async function installKubespray(server: ApiServer): Promise<void> {
  const env = {
    FELIX_DEFAULTENDPOINTTOHOSTACTION: 'RETURN',
    FELIX_IPINIPMTU: '1480',
    FELIX_VXLANMTU: '1480',
    FELIX_WIREGUARDMTU: '1480',
  };
  await server.apply([settings('portmap', 'bandwidth'), calicoNode(env)]);
  await write(
    server,
    ['create', '--field-manager=calicoctl'],
    [
      ipipPool('default-pool'),
      block('10.244.0.0/26'),
      manifest(CALICO, 'FelixConfiguration', 'default', {
        ipipEnabled: true,
        vxlanEnabled: false,
        wireguardEnabled: false,
      }),
      manifest(CALICO, 'FelixConfiguration', 'node.node1', { logSeverityScreen: 'Debug' }),
      manifest(CALICO, 'BGPConfiguration', 'default', { asNumber: 64512, nodeToNodeMeshEnabled: false }),
      manifest(CALICO, 'BGPPeer', 'peer-to-rrs', {
        nodeSelector: '!has(i-am-a-route-reflector)',
        peerSelector: 'has(i-am-a-route-reflector)',
      }),
    ],
  );
}

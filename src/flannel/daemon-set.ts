import {
  FLANNELD_FILES,
  FLANNELD_REQUESTS,
  flanneldContainer,
  flanneldFiles,
  flanneldVolumes,
  guardInitContainers,
} from './flanneld';
import { flanneldBefore, FlanneldConfig } from './flanneld-config';
import { PolicyController } from './policy-controller';
import { binaryInstallers, CniChain, conflist, NodeGroup } from '../cni/chain';
import { k8s } from '../kube/k8s';
import { hostPathVolume } from '../kube/pod';
import { Workload } from '../kube/workload-options';
import { ConstructContext } from '../network/construct-context';

// Upstream's names, labels and selector, so that an install from its manifest can be taken over.
export const ACCOUNT = 'flannel';
const CONFIG_MAP = 'kube-flannel-cfg';
const LABELS = { 'tier': 'node', 'app': 'flannel', 'k8s-app': 'flannel' };
const CONF_DIR = '/etc/cni/net.d';

/** `FlannelProps`, checked and settled. */
export interface FlannelConfig {
  readonly namespace: string;
  readonly flanneld: FlanneldConfig;
  readonly chain: CniChain;
  readonly policy: PolicyController;
  readonly workload: Workload;
}

function confKey({ suffix }: NodeGroup): string {
  return `cni-conf${suffix}.json`;
}

function groupConflist({ chain, flanneld: { ipMasq, mtu } }: FlannelConfig, group: NodeGroup): string {
  return conflist(chain, group, 'cbr0', {
    type: 'flannel',
    delegate: {
      hairpinMode: true,
      isDefaultGateway: true,
      // Where flanneld does not masquerade, the plugin would have the bridge do it.
      ipMasq: ipMasq ? undefined : false,
      // host-gw and ipip have no MTU field, and would give pods the interface's whatever the path carries.
      mtu: mtu.backendField === undefined ? mtu.pods : undefined,
    },
  });
}

function installers({ chain, flanneld: { facts } }: FlannelConfig, group: NodeGroup): k8s.Container[] {
  const image = facts.images.reference('flannel');
  const confDir = { name: 'cni', mountPath: CONF_DIR };
  return [
    {
      name: 'install-cni-plugin',
      image: facts.images.reference('flannelCniPlugin'),
      command: ['cp'],
      args: ['-f', '/flannel', '/opt/cni/bin/flannel'],
      volumeMounts: [{ name: 'cni-plugin', mountPath: '/opt/cni/bin' }],
    },
    ...binaryInstallers(group, 'cni-plugin'),
    {
      name: 'install-cni',
      image,
      command: flanneldBefore(facts, 28, 6) ? ['cp', '-f'] : ['/opt/bin/install-conf'],
      args: [FLANNELD_FILES.mountPath + confKey(group), `${CONF_DIR}/${chain.confFile}`],
      volumeMounts: [confDir, FLANNELD_FILES],
    },
    ...(chain.oldConfFile
      ? [
          {
            name: 'remove-old-cni',
            image,
            command: ['rm', '-f', `${CONF_DIR}/${chain.oldConfFile}`],
            volumeMounts: [confDir],
          },
        ]
      : []),
  ];
}

function addDaemonSet(context: ConstructContext, config: FlannelConfig, group: NodeGroup): void {
  const { namespace, flanneld, chain, policy } = config;
  const selector = { app: `flannel${group.suffix}` };
  const labels = { ...LABELS, ...selector };
  const template = context.podTemplate(
    {
      labels,
      config: [flanneldFiles(flanneld), groupConflist(config, group)],
      requests: FLANNELD_REQUESTS,
      spec: {
        serviceAccountName: ACCOUNT,
        hostNetwork: true,
        priorityClassName: 'system-node-critical',
        affinity: group.affinity,
        tolerations: [
          { operator: 'Exists', effect: 'NoSchedule' },
          { operator: 'Exists', effect: 'NoExecute' },
        ],
        initContainers: [...guardInitContainers(flanneld), ...installers(config, group)],
        containers: [flanneldContainer(flanneld), ...policy.containers],
        volumes: [
          hostPathVolume('cni-plugin', chain.binDir),
          hostPathVolume('cni', chain.confDir),
          ...flanneldVolumes(flanneld, CONFIG_MAP),
          ...policy.volumes,
        ],
      },
    },
    config.workload,
  );
  context.addObject(
    k8s.KubeDaemonSet.manifest({
      metadata: { name: `kube-flannel-ds${group.suffix}`, namespace, labels },
      spec: { selector: { matchLabels: selector }, template },
    }),
  );
}

/** Adds the ConfigMap, and a DaemonSet for each group of nodes. */
export function addWorkloads(context: ConstructContext, config: FlannelConfig): void {
  const { groups } = config.chain;
  context.addObject(
    k8s.KubeConfigMap.manifest({
      metadata: { name: CONFIG_MAP, namespace: config.namespace, labels: LABELS },
      data: {
        ...flanneldFiles(config.flanneld),
        ...Object.fromEntries(groups.map((group) => [confKey(group), groupConflist(config, group)])),
      },
    }),
  );
  for (const group of groups) addDaemonSet(context, config, group);
}

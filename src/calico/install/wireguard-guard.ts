import { InstallConfig } from './config';
import { NodeCompanion } from './node';
import { configMapName } from './settings';
import { asset } from '../../kube/assets';
import { k8s } from '../../kube/k8s';
import { envVars, literal } from '../../kube/pod';
import { Workload } from '../../kube/workload-options';
import { unlessEmpty } from '../../values/lists';
import { guardFiles } from '../../wireguard/guards/guards';
import { CalicoCapabilities } from '../capabilities';
import { addGuardAgent } from '../wireguard/agent';
import { calicoGuards, GUARD_TABLE } from '../wireguard/guard';
import { RULES_KEY } from '../wireguard/guard-names';

/** In a folder that a reboot clears, as it clears the guard. */
export const GUARD_READY_FILE = '/var/run/calico/wireguard-guard';

/**
 * What WireGuard adds to the calico-node pod: an init container that puts the guard in force before the node's first
 * pod. It also runs where unencrypted fallback is allowed, and then lifts a guard that was in force before.
 */
export function guardCompanion(config: InstallConfig, failsClosed: boolean): NodeCompanion {
  const rules = guardFiles(calicoGuards(config.facts, config.felix))['guards.nft'];
  return { settings: failsClosed ? { [RULES_KEY]: rules } : {}, initContainers: [initContainer(config)] };
}

function initContainer(config: InstallConfig): k8s.Container {
  const rules = { configMapKeyRef: { name: configMapName(config), key: RULES_KEY, optional: true } };
  return {
    name: 'wireguard-guard',
    // Not the agent's image: a node that cannot pull that one must still be guarded, and still start pods.
    image: config.facts.images.reference('calicoNode'),
    command: ['sh', '-c', literal(asset('calico/guard-init.sh'))],
    env: [{ name: 'GUARD_NFT', valueFrom: rules }, ...envVars({ GUARD_TABLE, READY_FILE: GUARD_READY_FILE })],
    // Under SELinux only a privileged container may write to the host's directory.
    securityContext: { privileged: true },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [{ name: 'var-run-calico', mountPath: '/var/run/calico' }],
  };
}

/** Adds the agent, on the nodes that run calico-node. */
export function guardInstall(calico: CalicoCapabilities, config: InstallConfig, options: Workload): void {
  const { facts, namespace } = config;
  const guardSwitch = { apiVersion: 'v1', resource: 'configmaps', name: configMapName(config), namespace };
  const workload = {
    ...options,
    nodeSelector: { ...config.calicoNode.nodeSelector, ...options.nodeSelector },
    nodeAffinity: unlessEmpty([...(config.calicoNode.nodeAffinity ?? []), ...(options.nodeAffinity ?? [])]),
  };
  addGuardAgent(calico, calico.context, { facts, namespace, guardSwitch, workload });
}

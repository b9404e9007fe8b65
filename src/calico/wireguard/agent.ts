import { wireguardDevice, wireguardFamilies } from './fields';
import { calicoGuards } from './guard';
import { GUARD_DAEMON_SET } from './guard-names';
import { asset } from '../../kube/assets';
import { k8s } from '../../kube/k8s';
import { Manifest } from '../../kube/manifest';
import { apiServerEnv, envVars } from '../../kube/pod';
import { addClusterRole, addRole, addServiceAccount, rule } from '../../kube/rbac';
import { daemonSetRollout } from '../../kube/rollout';
import { Workload } from '../../kube/workload-options';
import { ClusterFacts } from '../../model/facts';
import { ConstructContext } from '../../network/construct-context';
import { guardEnv, guardFiles } from '../../wireguard/guards/guards';
import { CalicoCapabilities } from '../capabilities';
import { Spec } from '../spec';

const LABELS = { 'k8s-app': GUARD_DAEMON_SET };
const SCRIPTS_DIR = '/etc/guard';
const RUN_DIR = '/run/guard';
const FELIX_RULE_PRIORITY = 99;

/** The object in which the agent sees that the app no longer wants the guard; see `assets/calico/guard-switch.jq`. */
export interface GuardSwitch {
  /** Such as `v1` or `crd.projectcalico.org/v1`. */
  readonly apiVersion: string;
  readonly resource: string;
  readonly name: string;
  /** Undefined for a cluster-scoped object. Otherwise it is the agent's own namespace. */
  readonly namespace?: string;
}

export interface GuardAgentConfig {
  readonly facts: ClusterFacts;
  readonly namespace: string;
  readonly guardSwitch: GuardSwitch;
  /** The user's `wireguardGuard` prop. */
  readonly workload: Workload;
}

/**
 * Adds the DaemonSet that keeps the guard in force, and is unready on a node that cannot encrypt.
 * It stands apart from calico-node, so that such a node holds up no rollout of Calico's.
 */
export function addGuardAgent(calico: CalicoCapabilities, context: ConstructContext, config: GuardAgentConfig): void {
  addRbac(context, config);
  context.addLazyObject(() => configMap(config, calico.felixSettings()));
  context.addLazyObject(() => daemonSet(context, config, calico.felixSettings()));
}

function addRbac(context: ConstructContext, { namespace, guardSwitch }: GuardAgentConfig): void {
  const account = addServiceAccount(context, GUARD_DAEMON_SET, namespace);
  const apiGroup = guardSwitch.apiVersion.includes('/') ? guardSwitch.apiVersion.split('/')[0] : '';
  const rules = [rule([apiGroup], [guardSwitch.resource], ['list', 'watch'], [guardSwitch.name])];
  if (guardSwitch.namespace) addRole(context, GUARD_DAEMON_SET, namespace, rules, [account]);
  else addClusterRole(context, GUARD_DAEMON_SET, rules, [account]);
}

function switchPath({ apiVersion, resource, name, namespace }: GuardSwitch): string {
  const root = apiVersion.includes('/') ? 'apis' : 'api';
  const scope = namespace ? `/namespaces/${namespace}` : '';
  return `/${root}/${apiVersion}${scope}/${resource}?fieldSelector=metadata.name%3D${name}`;
}

function files({ facts }: GuardAgentConfig, felix: Spec): Record<string, string> {
  return {
    'pod.sh': asset('wireguard/pod.sh'),
    'guard-agent.sh': asset('calico/guard-agent.sh'),
    'guard-switch.jq': asset('calico/guard-switch.jq'),
    ...guardFiles(calicoGuards(facts, felix)),
  };
}

function configMap(config: GuardAgentConfig, felix: Spec): Manifest {
  const metadata = { name: GUARD_DAEMON_SET, namespace: config.namespace, labels: LABELS };
  return k8s.KubeConfigMap.manifest({ metadata, data: files(config, felix) });
}

function daemonSet(context: ConstructContext, config: GuardAgentConfig, felix: Spec): Manifest {
  const pod = {
    labels: LABELS,
    config: files(config, felix),
    requests: { cpu: '10m', memory: '16Mi' },
    spec: podSpec(config, felix),
  };
  return k8s.KubeDaemonSet.manifest({
    metadata: { name: GUARD_DAEMON_SET, namespace: config.namespace, labels: LABELS },
    spec: {
      selector: { matchLabels: LABELS },
      // The guard outlives its pod, so all pods can be replaced at once, and an unready one holds up no other.
      ...daemonSetRollout(config.workload.rollout, '100%'),
      template: context.podTemplate(pod, config.workload, 'wireguardGuard'),
    },
  });
}

function podSpec(config: GuardAgentConfig, felix: Spec): k8s.PodSpec {
  return {
    serviceAccountName: GUARD_DAEMON_SET,
    hostNetwork: true,
    dnsPolicy: 'Default',
    priorityClassName: 'system-node-critical',
    tolerations: [{ operator: 'Exists' }],
    terminationGracePeriodSeconds: 10,
    containers: [container(config, felix)],
    volumes: [
      { name: 'scripts', configMap: { name: GUARD_DAEMON_SET } },
      { name: 'run', emptyDir: { medium: 'Memory' } },
    ],
  };
}

function container({ facts, guardSwitch }: GuardAgentConfig, felix: Spec): k8s.Container {
  const tunnels = wireguardFamilies(felix).map((family) => `${family}=${wireguardDevice(felix, family)}`);
  return {
    name: 'guard',
    image: facts.images.reference('wireguard'),
    command: ['bash', `${SCRIPTS_DIR}/guard-agent.sh`],
    env: envVars({
      TUNNELS: tunnels.join(' '),
      RULE_PRIORITY: (felix.wireguardRoutingRulePriority as number | undefined) ?? FELIX_RULE_PRIORITY,
      SWITCH_PATH: switchPath(guardSwitch),
      TMPDIR: RUN_DIR,
      ...guardEnv(calicoGuards(facts, felix), SCRIPTS_DIR),
      ...apiServerEnv(facts),
    }),
    securityContext: {
      runAsUser: 0,
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'], add: ['NET_ADMIN'] },
    },
    readinessProbe: {
      exec: { command: ['test', '-e', `${RUN_DIR}/ready`] },
      periodSeconds: 10,
      timeoutSeconds: 10,
      failureThreshold: 1,
    },
    volumeMounts: [
      { name: 'scripts', mountPath: SCRIPTS_DIR, readOnly: true },
      { name: 'run', mountPath: RUN_DIR },
    ],
  };
}

import { FlanneldConfig } from './flanneld-config';
import { asset } from '../kube/assets';
import { KEY_PREFIX } from '../kube/manifest';
import { guardEnv, guardFiles } from '../wireguard/guards/guards';

// Which of the scripts in assets/flannel a pod needs, and the variables that they read.

export const CONFIG_DIR = '/etc/kube-flannel';
/** The directory in which a node records its tunnel. It has this path in the pod too. */
export const STATE_DIR = `/var/lib/${KEY_PREFIX}/flannel`;

type Variables = Record<string, string | boolean | undefined>;

/** flanneld's own nftables table, if it masquerades with one. A flush takes both families' tables, so one will do. */
export function masqueradeTable({ nftables, ipMasq, facts }: FlanneldConfig): string | undefined {
  if (!nftables || !ipMasq) return undefined;
  return facts.families.includes(4) ? 'ip flannel-ipv4' : 'ip6 flannel-ipv6';
}

/**
 * Whether flanneld is started by run-flanneld.sh. If the script has nothing to do, flanneld runs as upstream's does.
 */
export function usesWrapperScript(config: FlanneldConfig): boolean {
  return config.guards !== undefined || config.guardsPolicy || masqueradeTable(config) !== undefined;
}

export function scriptFiles(config: FlanneldConfig): Record<string, string> {
  const { guards, removeGuards, guardsPolicy, underlay } = config;
  const names = ['init-guards.sh', 'lift-guards.sh'];
  if (usesWrapperScript(config)) names.push('run-flanneld.sh');
  if (underlay.flag) names.push('interface.sh');
  if (guards?.dependOnNode) names.push('tunnel-guards.sh');
  if (guardsPolicy) names.push('policy-guard.sh', 'policy-guard.nft');
  const files = Object.fromEntries(names.map((name) => [name, asset(`flannel/${name}`)]));
  // Removing the guards takes guards.sh too.
  return guards || removeGuards ? { ...files, ...guardFiles(guards ?? { cidrs: [] }) } : files;
}

/** The variables that both init-guards.sh and run-flanneld.sh read. */
export function scriptVariables(config: FlanneldConfig): Variables {
  const { facts, underlay, guardsPolicy } = config;
  return {
    IFACE: underlay.interfaceName,
    IFACE_REGEX: underlay.posixRegex,
    IFACE_CAN_REACH: underlay.reachedAddress,
    IFACE_FAMILIES: underlay.flag && facts.families.join(' '),
    ...guardVariables(config),
    ...(guardsPolicy && {
      POLICY_POD_RANGES: facts.podCidrs.join(' '),
      POLICY_RULES: `${CONFIG_DIR}/policy-guard.nft`,
    }),
  };
}

function guardVariables({ guards }: FlanneldConfig): Variables {
  if (!guards) return {};
  const variables = guardEnv(guards, CONFIG_DIR);
  if (!guards.dependOnNode) return variables;
  return {
    TUNNEL_POD_RANGES: variables.GUARD_RANGES,
    TUNNEL_RULES: variables.GUARD_RULES,
    TUNNEL_RECORD: `${STATE_DIR}/tunnel`,
  };
}

// The names by which the guard's agent, in `assets/calico/guard-switch.jq`, and `plan` tell whether an app wants it.

export const GUARD_DAEMON_SET = 'calico-wireguard-guard';

/**
 * The key of an install's ConfigMap that holds the rules. Without it, the init container and the agent lift the guard.
 */
export const RULES_KEY = 'wireguard_guard';

/** On the default FelixConfiguration of an install that was made elsewhere. */
export const GUARD_ANNOTATION = 'cdk8s-netfabric/wireguard-guard';

// What the construct, the agents and the Job agree on. This folder runs in the pods, and so imports only Node's own
// modules.

export type Family = 4 | 6;

/** The network that an agent is on. */
export type Network = 'pod' | 'host';

export const NETWORKS: readonly Network[] = ['pod', 'host'];

/** In the order of the Job's table. */
export const CHECKS = [
  'agents',
  'rollout',
  'pod-to-pod',
  'pod-to-host',
  'host-to-pod',
  'service',
  'dns',
  'api-server',
  'pod-mtu',
  'full-size',
  'wireguard-key',
  'tunnel',
] as const;

export type Check = (typeof CHECKS)[number];

export interface Outcome {
  readonly status: 'passed' | 'failed' | 'skipped';
  /** What was seen, or why nothing was. */
  readonly detail?: string;
  /** The likely cause of a failure. */
  readonly cause?: string;
  /** How long the answer took. */
  readonly milliseconds?: number;
}

export interface Result extends Outcome {
  readonly check: Check;
  /** The node that was checked, or that sent the probe. */
  readonly from?: string;
  /** Which of that node's agents it was. */
  readonly network?: Network;
  /** The node that was probed. */
  readonly to?: string;
  readonly family?: Family;
}

export const PASSED: Outcome = { status: 'passed' };

export function failed(detail: string, cause: string): Outcome {
  return { status: 'failed', detail, cause };
}

export function skipped(detail: string): Outcome {
  return { status: 'skipped', detail };
}

export function messageOf(error: unknown): string {
  return String((error as Error | undefined)?.message ?? error).trim();
}

/** One pass of an agent over all its probes. */
export interface Round {
  /** The nodes that it probed. */
  readonly peers: readonly string[];
  readonly results: readonly Result[];
}

/** An agent's answer to `/results`. */
export interface AgentReport extends Round {
  readonly node: string;
  readonly network: Network;
  readonly revision: string;
  /** How long ago the round began. An age, unlike a time, does not depend on the nodes' clocks agreeing. */
  readonly ageMs: number;
}

/** An agent's answer to `/echo`. */
export interface Echo {
  readonly node: string;
  readonly network: Network;
  /** The address that the request came from. */
  readonly source: string;
}

/** A WireGuard interface that pod traffic of one family has to take. */
export interface Tunnel {
  readonly family: Family;
  readonly interfaceName: string;
  /** A device that wraps the packets first. */
  readonly overlayDevice?: string;
}

/** The variable `SETTINGS` of the agents and the Job. */
export interface Settings {
  /** Changes with the program and with the other settings. */
  readonly revision: string;
  readonly namespace: string;
  /** The name of each network's DaemonSet, and of its Service. */
  readonly agents: Readonly<Record<Network, string>>;
  readonly clusterDomain: string;
  readonly port: number;
  readonly maxPeers: number;
  readonly intervalMs: number;
  readonly probeTimeoutMs: number;
  readonly families: readonly Family[];
  readonly podMtu?: number;
  /** The families for which every node has to publish a Calico WireGuard key. */
  readonly keyFamilies: readonly Family[];
  /** The nodes that the app takes out of that by name. */
  readonly keylessNodes?: readonly { readonly name: string; readonly family: Family }[];
  readonly tunnels: readonly Tunnel[];
  readonly skip: readonly Check[];
}

/** The variable `JOB_SETTINGS`, which is apart so that a change to it does not restart the agents. */
export interface JobSettings {
  readonly timeoutMs: number;
  /** The label selector of all agents. */
  readonly agentSelector: string;
  /** The network's other DaemonSets. */
  readonly rollouts: readonly { readonly namespace: string; readonly name: string }[];
  /** What the pod network sends between nodes, such as `UDP 4789`. */
  readonly transports: readonly string[];
}

/** How long an agent holds a request for a fresh round: the one under way may have to time out first. */
export function freshRoundWaitMs({ probeTimeoutMs }: Settings): number {
  return 5 * probeTimeoutMs;
}

/** A variable that the construct sets. */
export function requiredEnv(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`the variable ${name} is not set`);
  return value;
}

import { Directory } from './directory';
import { KubeApi } from './kube-api';
import { Machine } from './machine';
import { Network, Settings } from './protocol';

/** Who an agent is, and what its probes work with. */
export interface AgentContext {
  readonly node: string;
  readonly network: Network;
  /** Its own, one for each family. */
  readonly addresses: readonly string[];
  readonly settings: Settings;
  readonly api: KubeApi;
  readonly directory: Directory;
  readonly machine: Machine;
}

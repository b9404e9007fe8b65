import { KubeApi, KubeObject, listAll, Metadata } from './kube-api';
import { apiFailure } from './probes';
import { failed, JobSettings, Network, Outcome, PASSED, Result, Settings, skipped } from './protocol';

interface DaemonSet extends KubeObject {
  readonly spec: {
    readonly updateStrategy?: { readonly type?: string };
    readonly template: { readonly spec: { readonly nodeSelector?: Readonly<Record<string, string>> } };
  };
  readonly status: {
    readonly observedGeneration?: number;
    readonly desiredNumberScheduled: number;
    readonly updatedNumberScheduled?: number;
    readonly numberAvailable?: number;
  };
}

interface Pod extends KubeObject {
  readonly spec: { readonly nodeName?: string; readonly hostNetwork?: boolean };
  readonly status: {
    readonly phase?: string;
    readonly containerStatuses?: readonly { readonly state?: { readonly waiting?: { readonly reason?: string } } }[];
  };
}

function daemonSet(api: KubeApi, namespace: string, name: string): Promise<DaemonSet> {
  return api(`/apis/apps/v1/namespaces/${namespace}/daemonsets/${name}`);
}

/** Until the network's DaemonSets run what was applied, a pass would be that of the network before the change. */
export function judgeRollouts(api: KubeApi, { rollouts }: JobSettings): Promise<Result[]> {
  return Promise.all(
    rollouts.map(async ({ namespace, name }) => ({
      check: 'rollout',
      ...(await daemonSet(api, namespace, name).then(
        (found) => judgeRollout(found, `${namespace}/${name}`),
        apiFailure,
      )),
    })),
  );
}

function judgeRollout({ metadata, spec, status }: DaemonSet, title: string): Outcome {
  const {
    desiredNumberScheduled: desired,
    updatedNumberScheduled: updated = 0,
    numberAvailable: available = 0,
  } = status;
  if (status.observedGeneration !== metadata.generation) {
    return failed(`${title} has not begun to roll out`, 'the controller manager is behind');
  }
  if (available < desired) {
    return failed(
      `${title} is ready on ${available} of ${desired} nodes`,
      'its pods are starting or failing; see their logs',
    );
  }
  if (updated >= desired) return PASSED;
  const detail = `${title} is up to date on ${updated} of ${desired} nodes`;
  return spec.updateStrategy?.type === 'OnDelete'
    ? skipped(`${detail}, and is updated by hand`)
    : failed(detail, 'its rollout takes longer than timeoutSeconds');
}

export interface Roster {
  /** The nodes that should have an agent, as far as they can be named. */
  readonly nodes: readonly string[];
  /** What is wrong beyond those. */
  readonly fault?: Outcome;
}

/** @param listed the nodes that have an agent on this network */
export async function rosterOf(
  api: KubeApi,
  settings: Settings,
  network: Network,
  all: readonly Metadata[],
  listed: string[],
): Promise<Roster> {
  const name = settings.agents[network];
  const {
    spec,
    status: { desiredNumberScheduled: desired },
  } = await daemonSet(api, settings.namespace, name);
  const wanted = Object.entries(spec.template.spec.nodeSelector ?? {});
  const matching = all
    .filter(({ labels }) => wanted.every(([key, value]) => labels?.[key] === value))
    .map((node) => node.name);
  if (desired === 0) {
    return {
      nodes: [],
      fault: failed(
        `the DaemonSet ${name} has no node to run on`,
        'nodeSelector matches no node, or it has only just been made',
      ),
    };
  }
  // The two differ where a patch has added an affinity or taken a toleration away. Then only the count is known.
  if (matching.length === desired) return { nodes: matching };
  const fault = failed(
    `${listed.length} of ${desired} ${network} agents run`,
    `see the events of the DaemonSet ${name}`,
  );
  return { nodes: listed, fault: listed.length < desired ? fault : undefined };
}

/** Says why an agent is silent, where its pod's status tells. */
type TroubleOf = (node: string, network: Network) => string | undefined;

export async function podTroubles(
  api: KubeApi,
  { namespace }: Settings,
  { agentSelector }: JobSettings,
): Promise<TroubleOf> {
  const troubles = new Map<string, string | undefined>();
  for await (const { metadata, spec, status } of listAll<Pod>(api, `/api/v1/namespaces/${namespace}/pods`, {
    labelSelector: agentSelector,
  })) {
    const state = metadata.deletionTimestamp
      ? 'Terminating'
      : (status.containerStatuses?.[0]?.state?.waiting?.reason ?? status.phase);
    troubles.set(
      `${spec.nodeName} ${spec.hostNetwork ? 'host' : 'pod'}`,
      state === 'Running' ? undefined : `its pod ${metadata.name} is in ${state}`,
    );
  }
  return (node, network) =>
    troubles.has(`${node} ${network}`)
      ? troubles.get(`${node} ${network}`)
      : "it has no pod: the node is full, or the namespace's Pod Security level or quota refuses it";
}

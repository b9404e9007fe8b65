import { Directory } from './directory';
import { AgentId, gather, Gathered } from './gather';
import { KubeApi, KubeObject, listAll, Metadata } from './kube-api';
import { Check, failed, JobSettings, Network, NETWORKS, Result, Settings, skipped } from './protocol';
import { Deadlines } from './time-limit';
import { judgeKeys } from './wireguard-keys';
import { judgeRollouts, podTroubles, rosterOf } from './workloads';

/** The agent that answers each check between two nodes. */
const TARGETS: Partial<Record<Check, Network>> = {
  'pod-to-pod': 'pod',
  'pod-to-host': 'host',
  'host-to-pod': 'pod',
  'full-size': 'pod',
};

export interface JobContext {
  readonly settings: Settings;
  readonly job: JobSettings;
  readonly api: KubeApi;
  readonly directory: Directory;
  readonly deadlines: Deadlines;
}

/** One look at the whole cluster. */
export interface Survey {
  /** Those that should have agents. */
  readonly nodes: number;
  readonly results: readonly Result[];
  /** The Job's time ran out before all was seen. */
  readonly cutShort: boolean;
}

export async function survey({ settings, job, api, directory, deadlines }: JobContext): Promise<Survey> {
  // First, so that the probes run on the network that was found rolled out.
  const results: Result[] = settings.skip.includes('rollout') ? [] : await judgeRollouts(api, job);

  const nodes: Metadata[] = [];
  for await (const {
    metadata: { name, labels, annotations },
  } of listAll<KubeObject>(api, '/api/v1/nodes', {}, 'PartialObjectMetadataList')) {
    nodes.push({ name, labels, annotations });
  }
  if (!settings.skip.includes('wireguard-key')) {
    results.push(...settings.keyFamilies.flatMap((family) => judgeKeys(nodes, family, settings)));
  }

  await directory.refresh();
  const agents: AgentId[] = [];
  for (const network of NETWORKS) {
    const listed = nodes.map(({ name }) => name).filter((node) => directory.addressesOf(node, network).length > 0);
    const roster = await rosterOf(api, settings, network, nodes, listed);
    agents.push(...roster.nodes.map((node) => ({ node, network })));
    if (roster.fault) results.push({ check: 'agents', network, ...roster.fault });
  }

  const gathered = await gather(agents, directory, settings, deadlines.agents);
  const unheard = agents.length - gathered.length;
  if (unheard > 0) {
    const detail = `time ran out before ${unheard} of ${agents.length} agents had answered`;
    results.push({ check: 'agents', ...failed(detail, 'many agents are silent, or timeoutSeconds is too short') });
  }
  // The pods only add a cause, so the verdict stands without them.
  const troubleOf = gathered.some(({ silent }) => silent)
    ? await podTroubles(api, settings, job).catch(() => undefined)
    : undefined;
  const presence = gathered.map(({ node, network, outcome, silent }): Result => ({
    check: 'agents',
    from: node,
    network,
    ...outcome,
    cause: (silent && troubleOf?.(node, network)) || outcome.cause,
  }));
  return {
    nodes: new Set(agents.map(({ node }) => node)).size,
    results: [...results, ...presence, ...interpret(gathered, job)],
    cutShort: unheard > 0,
  };
}

/** The agents' results, with what only a view of all of them can tell. */
function interpret(gathered: readonly Gathered[], { transports }: JobSettings): Result[] {
  const silent = new Set(gathered.filter((agent) => agent.silent).map(({ node, network }) => `${node} ${network}`));
  const results = gathered
    .flatMap(({ report }) => report?.results ?? [])
    .filter(({ check }) => check !== 'wireguard-key');
  const hostsReached = new Set(
    results
      .filter(({ check, status }) => check === 'pod-to-host' && status === 'passed')
      .map(({ from, to }) => `${from} ${to}`),
  );
  const transport =
    transports.length > 0
      ? `${transports.join(' or ')} is blocked between them`
      : 'the network between them drops pod addresses';

  return results.map((result) => {
    const { check, status, from, network, to, family, detail } = result;
    if (status !== 'failed') return result;
    // One dead agent is one failure, not one more for each of its peers.
    if (silent.has(`${to} ${TARGETS[check]}`)) {
      return { check, from, network, to, family, ...skipped(`the ${TARGETS[check]} agent on ${to} is silent`) };
    }
    if (TARGETS[check] === 'pod' && detail?.startsWith('no answer') && hostsReached.has(`${from} ${to}`)) {
      return { ...result, cause: `the nodes reach each other, so ${transport}, or a policy or route is wrong` };
    }
    return result;
  });
}

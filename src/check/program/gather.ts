import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { askAgent } from './client';
import { Directory } from './directory';
import {
  AgentReport,
  CHECKS,
  failed,
  freshRoundWaitMs,
  messageOf,
  Network,
  Outcome,
  PASSED,
  Settings,
} from './protocol';

/** Each takes up to five sockets, and its round sends a request to the API server. */
const AT_ONCE = 256;
/** The agents of other nodes that are asked to relay. */
const RELAYS = 2;

export interface AgentId {
  readonly node: string;
  readonly network: Network;
}

/** What came of asking one agent. Only a report that can be trusted is kept. */
export interface Gathered extends AgentId {
  readonly outcome: Outcome;
  readonly report?: AgentReport;
  /** It is not listed, or no answer came by any way. */
  readonly silent?: boolean;
}

/**
 * Gets a round from each agent that began after this call.
 * The agents that have neither answered nor timed out at the deadline are left out.
 */
export async function gather(
  agents: readonly AgentId[],
  directory: Directory,
  settings: Settings,
  deadline: number,
): Promise<Gathered[]> {
  const start = performance.now();
  const elapsed = (): number => performance.now() - start;
  const gathered: Gathered[] = [];
  const open = new Set<AbortController>();
  const queue = agents.values();
  let isOver = false;

  const askInTurn = async (): Promise<void> => {
    for (const agent of queue) {
      const requests = new AbortController();
      open.add(requests);
      const found = await fetchReport(agent, directory, settings, elapsed, requests).then(
        (report) => judgeReport(report, directory, settings, elapsed()),
        (error) => silence(agent, error),
      );
      open.delete(requests);
      if (isOver) return;
      gathered.push(found);
    }
  };
  const timer = setTimeout(
    () => {
      isOver = true;
      for (const requests of open) requests.abort();
    },
    Math.max(0, deadline - start),
  );
  await Promise.all(Array.from({ length: AT_ONCE }, askInTurn));
  clearTimeout(timer);
  return gathered;
}

function judgeReport(report: AgentReport, directory: Directory, settings: Settings, elapsedMs: number): Gathered {
  const { node, network } = report;
  const distrust = reasonToDistrust(report, settings, elapsedMs);
  if (distrust) return { node, network, outcome: distrust };
  return { node, network, outcome: judgeCoverage(report, directory, settings), report };
}

function silence(agent: AgentId, error: unknown): Gathered {
  const outcome = failed(messageOf(error), 'the agent hangs or has died, or its node is down or cut off');
  return { ...agent, silent: true, outcome };
}

/** Asks directly, and soon also through other agents: the fault to be found may lie between the Job and this agent. */
async function fetchReport(
  { node, network }: AgentId,
  directory: Directory,
  settings: Settings,
  elapsed: () => number,
  requests: AbortController,
): Promise<AgentReport> {
  const direct = directory.addressesOf(node, network);
  if (direct.length === 0) throw new Error('the agent is missing');
  const relays = [
    directory.addressesOf(node, network === 'pod' ? 'host' : 'pod'),
    ...directory.ring.peersOf(node, RELAYS).map((peer) => directory.addressesOf(peer, 'host')),
  ].flatMap((addresses) => addresses.slice(0, 1));

  const { signal } = requests;
  setMaxListeners(32, signal);
  const ask = async (host: string, delayMs: number, query: Record<string, string> = {}): Promise<AgentReport> => {
    await sleep(delayMs, undefined, { signal });
    const path = `/results?${new URLSearchParams({ ...query, maxAgeMs: String(Math.floor(elapsed())) })}`;
    const report = await askAgent<AgentReport>(
      { host, port: settings.port, path, signal },
      freshRoundWaitMs(settings) + settings.probeTimeoutMs,
    );
    if (report?.node !== node || report.network !== network || !isWellFormed(report)) {
      throw new Error(`something else answers at ${host}`);
    }
    return report;
  };
  const delayMs = settings.probeTimeoutMs / 2;
  try {
    return await Promise.any([
      ...direct.map((host, index) => ask(host, index * delayMs)),
      ...relays.map((host) => ask(host, delayMs, { node, network })),
    ]);
  } catch (error) {
    throw (error as AggregateError).errors[0];
  } finally {
    requests.abort();
  }
}

function isWellFormed({ ageMs, peers, results }: AgentReport): boolean {
  return (
    typeof ageMs === 'number' &&
    Array.isArray(peers) &&
    Array.isArray(results) &&
    results.every((result) => CHECKS.includes(result?.check) && ['passed', 'failed', 'skipped'].includes(result.status))
  );
}

function reasonToDistrust(
  { revision, ageMs }: AgentReport,
  settings: Settings,
  elapsedMs: number,
): Outcome | undefined {
  if (ageMs > elapsedMs) {
    return failed(`its result is stale, ${Math.round(ageMs / 1000)} s old`, 'the agent is stuck, or starved of CPU');
  }
  if (revision !== settings.revision) {
    return failed(
      'it runs with other settings than this Job',
      'its DaemonSet is still rolling out, or this Job is an old one',
    );
  }
  return undefined;
}

function judgeCoverage({ node, peers }: AgentReport, directory: Directory, settings: Settings): Outcome {
  const unknown = directory.ring.peersOf(node, settings.maxPeers).find((peer) => !peers.includes(peer));
  return unknown
    ? failed(
        `it did not probe ${unknown}`,
        'it cannot read the list of agents or is throttled, or that list has just changed',
      )
    : PASSED;
}

import { askAgent } from './client';
import { AgentContext } from './context';
import { serveReceipts } from './datagrams';
import { formatMetrics } from './metrics';
import { AgentReport, Echo, freshRoundWaitMs, messageOf, NETWORKS, Round } from './protocol';
import { runRound } from './round';
import { AgedRound, Schedule } from './schedule';
import { Answer, serve } from './server';
import { describeResult } from './table';

/** The requests that may wait, for a round or for another agent, at one time. */
const MAX_WAITING = 16;

const NO_ROUND: Answer = { status: 503, body: 'no round has finished yet\n' };

const json = (value: unknown): Answer => ({
  status: 200,
  body: `${JSON.stringify(value)}\n`,
  type: 'application/json',
});

/** Probes its peers in rounds, answers their probes, and hands out its results. */
export class Agent {
  private readonly schedule: Schedule;
  private readonly listeners: { close(): unknown }[] = [];
  private waiting = 0;
  private logged?: string;

  constructor(
    private readonly context: AgentContext,
    private readonly log: (line: string) => void,
  ) {
    this.schedule = new Schedule(async () => this.logChanges(await runRound(context)), context.settings.intervalMs);
  }

  /** On its own addresses only: a node may have others that face the internet. */
  public async listen(): Promise<void> {
    const { addresses, network, settings } = this.context;
    for (const address of addresses) {
      this.listeners.push(
        await serve(address, settings.port, 2 * freshRoundWaitMs(settings), (url, source) => this.route(url, source)),
      );
      if (network === 'pod') this.listeners.push(await serveReceipts(address, settings.port));
    }
  }

  public close(): void {
    this.schedule.stop();
    for (const listener of this.listeners.splice(0)) listener.close();
  }

  private async route({ pathname, searchParams }: URL, source: string): Promise<Answer> {
    const { node, network } = this.context;
    switch (pathname) {
      // Ready means only that it serves; otherwise one bad node would empty the Service.
      case '/healthz':
        return { status: 200, body: 'ok\n' };
      case '/echo':
        return json({ node, network, source } satisfies Echo);
      case '/metrics': {
        const { latest } = this.schedule;
        return latest
          ? { status: 200, body: formatMetrics(this.report(latest)), type: 'text/plain; version=0.0.4' }
          : NO_ROUND;
      }
      case '/results':
        return this.results(searchParams);
      default:
        return { status: 404, body: 'try /results or /metrics\n' };
    }
  }

  private async results(query: URLSearchParams): Promise<Answer> {
    const maxAge = query.get('maxAgeMs');
    if (maxAge !== null && !/^\d{1,9}$/.test(maxAge)) return { status: 400, body: 'maxAgeMs is not a whole number\n' };
    if (maxAge === null && !query.has('node')) return this.answerWith(this.schedule.latest);
    if (this.waiting >= MAX_WAITING) return { status: 429, body: 'too many requests are waiting\n' };
    this.waiting++;
    try {
      if (query.has('node')) return await this.relay(query.get('node')!, query.get('network'), maxAge);
      return this.answerWith(await this.schedule.fresh(Number(maxAge), freshRoundWaitMs(this.context.settings)));
    } finally {
      this.waiting--;
    }
  }

  /**
   * Fetches another agent's results for a Job that cannot reach it. It takes a name, so it cannot be aimed at anything
   * else.
   */
  private async relay(node: string, networkName: string | null, maxAge: string | null): Promise<Answer> {
    const { directory, settings } = this.context;
    const network = NETWORKS.find((each) => each === networkName);
    const [host] = network ? directory.addressesOf(node, network) : [];
    if (!host) return { status: 404, body: 'no such agent is known\n' };
    const path = maxAge === null ? '/results' : `/results?maxAgeMs=${maxAge}`;
    return askAgent({ host, port: settings.port, path }, freshRoundWaitMs(settings) + settings.probeTimeoutMs).then(
      json,
      (error) => ({ status: 502, body: `${messageOf(error)}\n` }),
    );
  }

  private answerWith(round: AgedRound | undefined): Answer {
    return round ? json(this.report(round)) : NO_ROUND;
  }

  private report(round: AgedRound): AgentReport {
    const {
      node,
      network,
      settings: { revision },
    } = this.context;
    return { node, network, revision, ...round };
  }

  private logChanges(round: Round): Round {
    const failures = round.results
      .filter(({ status }) => status === 'failed')
      .map(describeResult)
      .join('\n');
    if (failures !== this.logged) this.log(failures || 'no probe fails');
    this.logged = failures;
    return round;
  }
}

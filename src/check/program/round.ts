import { AgentContext } from './context';
import { familyOf } from './directory';
import { nodeMetadata } from './kube-api';
import { apiFailure, probeApiServer, probeDns, probeFullSize, probePeer, probePodMtu, probeService } from './probes';
import { failed, Family, messageOf, Outcome, Result, Round, skipped } from './protocol';
import { probeTunnel } from './tunnel';
import { judgeKeys } from './wireguard-keys';

type Subject = Pick<Result, 'check' | 'to' | 'family'>;
type Probe = () => Outcome | Promise<Outcome>;

/** Runs all of an agent's probes once. */
export async function runRound(agent: AgentContext): Promise<Round> {
  const { node, network, directory, settings } = agent;
  const results: Promise<Result>[] = [];
  const run = (subject: Subject, probe: Probe): Promise<Outcome> => {
    if (settings.skip.includes(subject.check)) return Promise.resolve(skipped('it is in skipChecks'));
    const outcome = guarded(probe);
    results.push(outcome.then((settled) => ({ ...subject, from: node, network, ...settled })));
    return outcome;
  };

  // The directory is needed even where that check is skipped.
  const refreshed = probeApiServer(agent);
  void run({ check: 'api-server' }, () => refreshed);
  await refreshed;

  for (const address of directory.serviceIps) {
    void run({ check: 'service', family: familyOf(address) }, () => probeService(agent, address));
    void run({ check: 'dns', family: familyOf(address) }, () => probeDns(agent, address));
  }
  if (directory.serviceIps.length === 0) {
    for (const check of ['service', 'dns'] as const) {
      void run({ check }, () => skipped("the Service's address is not known"));
    }
  }

  const peers = directory.ring.peersOf(node, settings.maxPeers);
  const pairs = peers.flatMap((to) => settings.families.map((family) => ({ to, family })));
  if (network === 'pod') {
    void run({ check: 'pod-mtu' }, () => probePodMtu(agent));
    for (const { to, family } of pairs) {
      const reached = run({ check: 'pod-to-pod', to, family }, () => probePeer(agent, to, 'pod', family));
      void run({ check: 'pod-to-host', to, family }, () => probePeer(agent, to, 'host', family));
      void run({ check: 'full-size', to, family }, () => probeFullSize(agent, to, family, reached));
    }
  } else {
    for (const family of settings.keyFamilies) {
      void run({ check: 'wireguard-key', family }, () => probeOwnKey(agent, family));
    }
    const reached = pairs.map(({ to, family }) => {
      const outcome = guarded(() => probePeer(agent, to, 'pod', family));
      void run({ check: 'host-to-pod', to, family }, () => outcome);
      return outcome;
    });
    // Starting `ip` holds up this process, and the other probes would add to the tunnel's counter.
    await Promise.all(results);
    for (const [index, { to, family }] of pairs.entries()) {
      const tunnel = settings.tunnels.find((each) => each.family === family);
      if (tunnel) {
        await run({ check: 'tunnel', to, family }, async () => probeTunnel(agent, to, tunnel, await reached[index]));
      }
    }
  }
  return { peers, results: await Promise.all(results) };
}

async function guarded(probe: Probe): Promise<Outcome> {
  try {
    return await probe();
  } catch (error) {
    return failed(messageOf(error), 'the probe itself could not run');
  }
}

/** For the metrics. The Job judges the keys by itself, since it sees all Nodes. */
function probeOwnKey({ api, node, settings }: AgentContext, family: Family): Promise<Outcome> {
  return nodeMetadata(api, node).then((metadata) => judgeKeys([metadata], family, settings)[0], apiFailure);
}

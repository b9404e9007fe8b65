import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isThrottled } from './back-off';
import { askAgent, codeOf } from './client';
import { AgentContext } from './context';
import { sendFullSize } from './datagrams';
import { familyOf } from './directory';
import { Echo, failed, Family, messageOf, Network, Outcome, PASSED, skipped } from './protocol';
import { OUT_OF_TIME } from './time-limit';

/** A Service picks its backend at random: between two nodes, all of these stay at home once in a million rounds. */
const SERVICE_TRIES = 20;

const CONNECTION_CAUSES: Readonly<Record<string, string>> = {
  ETIMEDOUT: 'a firewall or a policy drops the packets, or a route is wrong',
  ECONNREFUSED: 'the agent there is not listening, or a firewall rejects the connection',
  EHOSTUNREACH: 'a route is missing, or a firewall rejects the connection',
  ENETUNREACH: 'a route is missing',
};

async function timed(probe: () => Promise<Outcome>): Promise<Outcome> {
  const start = performance.now();
  const outcome = await probe();
  return outcome.status === 'passed'
    ? { ...outcome, milliseconds: Math.round((performance.now() - start) * 10) / 10 }
    : outcome;
}

export function ownAddress({ addresses }: AgentContext, family: Family): string | undefined {
  return addresses.find((address) => familyOf(address) === family);
}

/** A pod must have an address of each of the cluster's families; a node need not. */
function withoutAddress({ network }: AgentContext, family: Family): Outcome {
  if (network === 'host') return skipped(`the node has no IPv${family} address`);
  return failed(
    `the pod has no IPv${family} address`,
    `the pod network hands out no IPv${family}, or the pod is older than that setting`,
  );
}

/** Connects to one agent of a peer. */
export async function probePeer(agent: AgentContext, peer: string, network: Network, family: Family): Promise<Outcome> {
  const {
    directory,
    settings: { port, probeTimeoutMs },
  } = agent;
  const [own, host] = [ownAddress(agent, family), directory.addressOf(peer, network, family)];
  if (!own) return withoutAddress(agent, family);
  if (directory.addressesOf(peer, network).length === 0) {
    return failed(`${peer} has no ${network} agent`, 'its pod is not running');
  }
  if (!host) return skipped(`no IPv${family} address is listed for the peer's ${network} agent`);
  // A node picks its source by route, as its other programs do.
  const localAddress = agent.network === 'pod' ? own : undefined;
  return timed(async () => {
    try {
      const echo = await askAgent<Echo>({ host, port, path: '/echo', localAddress }, probeTimeoutMs);
      if (echo?.node !== peer || echo.network !== network) {
        return failed(`something else answers at ${host}`, 'two pods or nodes have the same address');
      }
      if (localAddress && network === 'pod' && echo.source !== own) {
        return failed(
          `the source ${own} arrived as ${echo.source}`,
          'traffic between pods is masqueraded; is the pod range the same everywhere?',
        );
      }
      return PASSED;
    } catch (error) {
      return failed(
        messageOf(error),
        CONNECTION_CAUSES[codeOf(error) ?? ''] ?? `another program has port ${port} there, or the agent is restarting`,
      );
    }
  });
}

/** `reached` is the same pair's pod-to-pod outcome, which runs meanwhile. */
export async function probeFullSize(
  agent: AgentContext,
  peer: string,
  family: Family,
  reached: Promise<Outcome>,
): Promise<Outcome> {
  const {
    directory,
    machine,
    settings: { port, probeTimeoutMs },
  } = agent;
  const [own, address] = [ownAddress(agent, family), directory.addressOf(peer, 'pod', family)];
  const unreached = skipped('the pods do not reach each other at any size');
  if (!own || !address) return skipped(`one of the pods has no known IPv${family} address`);
  const mtu = machine.mtuOf(own);
  const delivery = await sendFullSize(address, port, mtu, probeTimeoutMs, machine).catch(() => undefined);
  if (delivery?.fragmented) {
    return failed(
      `packets of ${mtu} bytes have to be fragmented`,
      "the path is narrower than the pods' MTU; lower the network's mtu",
    );
  }
  if (delivery?.full) return PASSED;
  if (delivery?.small) {
    return failed(
      `packets of ${mtu} bytes vanish, small ones arrive`,
      "a link or tunnel on the path has a smaller MTU than the network's",
    );
  }
  return (await reached).status === 'passed'
    ? failed('no UDP arrives, though TCP does', `a firewall or a policy drops UDP ${port}`)
    : unreached;
}

export function probePodMtu({ machine, addresses, settings: { podMtu } }: AgentContext): Outcome {
  const mtu = machine.mtuOf(addresses[0]);
  if (podMtu === undefined) return skipped(`the pods have ${mtu}, but the app does not say what to expect`);
  return mtu === podMtu
    ? PASSED
    : failed(
        `the MTU is ${mtu}, not ${podMtu}`,
        "the node's CNI has another setting, or the pod is older than the setting",
      );
}

/** Passes once a backend on another node answers: some faults spare the connections that stay on their node. */
export async function probeService(agent: AgentContext, host: string): Promise<Outcome> {
  const {
    node,
    directory,
    settings: { port, probeTimeoutMs },
  } = agent;
  if (!ownAddress(agent, familyOf(host))) return withoutAddress(agent, familyOf(host));
  const mustLeaveNode = directory.hasBackendBeside(node);
  const done = new AbortController();
  const { signal } = done;
  setMaxListeners(4 * SERVICE_TRIES, signal);
  let answeredAtHome = false;
  const tries = Array.from({ length: SERVICE_TRIES }, async (_, index) => {
    await sleep((index * probeTimeoutMs) / (2 * SERVICE_TRIES), undefined, { signal });
    return timed(async () => {
      const echo = await askAgent<Echo>({ host, port, path: '/echo', signal }, probeTimeoutMs);
      if (echo?.network !== 'pod') throw new Error('something else answers');
      answeredAtHome ||= echo.node === node;
      if (mustLeaveNode && echo.node === node) throw new Error('answered at home');
      return PASSED;
    });
  });
  try {
    return await Promise.any(tries);
  } catch (error) {
    if (answeredAtHome) {
      return failed(
        `only this node's backend answers at ${host}`,
        'pods on other nodes are out of reach, at least through a Service',
      );
    }
    return failed(
      `${host}: ${messageOf((error as AggregateError).errors[0])}`,
      'kube-proxy is down or behind on this node, or br_netfilter is not loaded',
    );
  } finally {
    done.abort();
  }
}

/** Looks up the agents' own Service, whose address is known. */
export async function probeDns({ machine, settings }: AgentContext, serviceIp: string): Promise<Outcome> {
  const name = `${settings.agents.pod}.${settings.namespace}.svc.${settings.clusterDomain}`;
  return timed(async () => {
    try {
      const addresses = await machine.resolve(`${name}.`, familyOf(serviceIp));
      return addresses.includes(serviceIp)
        ? PASSED
        : failed(`${name} is ${addresses.join(', ')}, not ${serviceIp}`, 'the DNS server has stale or foreign records');
    } catch (error) {
      const code = codeOf(error) ?? messageOf(error);
      if (['ENOTFOUND', 'ENODATA', 'ESERVFAIL', 'EREFUSED'].includes(code)) {
        return failed(
          `${name} is not known (${code})`,
          `the cluster's domain is not ${settings.clusterDomain}, or its DNS server cannot read the API`,
        );
      }
      const silent = code === 'ECANCELLED' || code === 'ETIMEOUT';
      return failed(
        `the DNS server does not answer${silent ? '' : ` (${code})`}`,
        "the cluster's DNS is down, or port 53 is blocked",
      );
    }
  });
}

/** Reads the directory, which takes a connection, TLS and the pod's token, as any client of the API does. */
export async function probeApiServer({ directory }: AgentContext): Promise<Outcome> {
  // A 429 has crossed the network. As a failure, it would make the Job wake every agent again, and add to the load.
  // It does fail an agent that has never read the directory, and so has nothing to probe.
  const judge = (error: unknown): Outcome =>
    isThrottled(error) && directory.serviceIps.length > 0
      ? skipped('the API server is throttling requests')
      : apiFailure(error);
  return timed(() => directory.refresh().then(() => PASSED, judge));
}

export function apiFailure(error: unknown): Outcome {
  const code = codeOf(error);
  if (code === 'HTTP 401' || code === 'HTTP 403') {
    return failed(messageOf(error), "the check's service account or its roles are missing");
  }
  if (isThrottled(error)) {
    return failed(messageOf(error), 'the API server is throttling requests; see its load and its priority levels');
  }
  if (code === OUT_OF_TIME) {
    return failed(messageOf(error), 'the API server is slow or throttling; raise timeoutSeconds');
  }
  if (code === 'HTTP 410') return failed(messageOf(error), 'a list expired between its pages: the API server is slow');
  if (code === 'ENOENT') return failed(messageOf(error), "something took the service account's token from the pod");
  if (code === 'HTTP 404') return failed(messageOf(error), 'it has not been applied, or was deleted');
  return failed(
    messageOf(error),
    'the API server is down, or kube-proxy, a firewall or a policy keeps it out of reach',
  );
}

import { IConstruct } from 'constructs';
import { NetworkPeer, networkPeer } from './network-peer';
import { AppReachabilityOptions, parseAppOptions, parseFileOptions, ReachabilityOptions } from './options';
import { readApp } from './read-app';
import { ConnectionChange, NetworkConnection, NetworkFinding, ReachabilityResult, Verdict } from './results';
import { Answer, check, explain, VerdictName } from '../analysis/check';
import { Cluster, Peer } from '../analysis/cluster';
import { Analyzer } from '../analysis/engine/analyzer';
import { allFindings } from '../analysis/findings';
import { readPaths, requireObjects } from '../analysis/input/files';
import { readCluster } from '../analysis/input/read-cluster';
import { connectionsOf } from '../analysis/map/connections';
import { changedUnread, changedVpnAccess, diffConnections } from '../analysis/map/diff';
import { findIntruders } from '../analysis/map/intruders';
import { describeOrigin, Direction } from '../analysis/policy';
import { describeTraffic, Traffic, trafficOfPort } from '../analysis/sets/traffic';
import { anyConstruct } from '../kube/tree';
import { describeObject } from '../model/cluster-model';
import { instanceOf } from '../values/instance';
import { listOf, nonEmptyListOf, text } from '../values/parse';
import { Port, port as portParser } from '../values/port';
import { PropPath } from '../values/prop-path';

const VERDICTS: Readonly<Record<VerdictName, Verdict>> = {
  allowed: Verdict.ALLOWED,
  denied: Verdict.DENIED,
  depends: Verdict.DEPENDS,
};

const MAX_EXPLAINED_INTRUDERS = 10;

/**
 * What a cluster's policies let through, worked out from its manifests before anything is applied.
 *
 * It is a snapshot: make it once all constructs exist.
 */
export class Reachability {
  /**
   * Reads every object of an App, those of cdk8s-plus and `Include` too.
   *
   * @param scope the App or any construct in it; if the App has several networks, the `ClusterNetwork` that is meant
   */
  public static of(scope: IConstruct, options: AppReachabilityOptions = {}): Reachability {
    const path = new PropPath('Reachability.of');
    return new Reachability(readApp(anyConstruct(scope, path.at('scope')), parseAppOptions(options, path), path));
  }

  /**
   * Reads YAML or JSON manifests, or the output of `kubectl get -o yaml`.
   *
   * @param paths files, and folders to search
   */
  public static fromFiles(paths: string[], options: ReachabilityOptions = {}): Reachability {
    const path = new PropPath('Reachability.fromFiles');
    const parsedPaths = nonEmptyListOf(text, 'give a file or a folder')(paths, path.at('paths'));
    const parsedOptions = parseFileOptions(options, path);
    const objects = readPaths(parsedPaths);
    requireObjects(objects, parsedPaths);
    return new Reachability(readCluster(objects, parsedOptions));
  }

  private readonly analyzer: Analyzer;

  private constructor(cluster: Cluster) {
    this.analyzer = new Analyzer(cluster);
  }

  /** Who can open a connection to whom. A node's traffic to its own pods, which nothing can stop, is left out. */
  public get connections(): NetworkConnection[] {
    return connectionsOf(this.analyzer).map(({ source, destination, traffic, verdict, unknowns }) => ({
      source: source.name,
      destination: destination.name,
      ports: describeTraffic(traffic),
      verdict: VERDICTS[verdict],
      unknowns: [...unknowns],
    }));
  }

  /** The likely mistakes in the policies, hazards first. */
  public get findings(): NetworkFinding[] {
    return allFindings(this.analyzer).map(({ id, origin, message, isHazard }) => ({
      id,
      resource: describeObject(origin),
      location: origin.location,
      message,
      hazard: isHazard,
    }));
  }

  /** What every answer takes for granted, as sentences. */
  public get assumptions(): string[] {
    return [...this.analyzer.cluster.assumptions];
  }

  /** Whether `source` can open a connection to `destination`, and why. */
  public check(source: NetworkPeer, destination: NetworkPeer, port: Port): ReachabilityResult {
    const answer = this.ask('check', source, destination, port);
    return {
      verdict: VERDICTS[answer.verdict],
      explanation: explain(answer).join('\n'),
      unknowns: [...answer.unknowns],
    };
  }

  /** Throws, with the explanation, unless the connection is allowed on every port of `port`. */
  public assertAllowed(source: NetworkPeer, destination: NetworkPeer, port: Port): void {
    requireVerdict(this.ask('assertAllowed', source, destination, port), 'allowed');
  }

  /** Throws, with the explanation, unless the connection is denied on every port of `port`. */
  public assertDenied(source: NetworkPeer, destination: NetworkPeer, port: Port): void {
    requireVerdict(this.ask('assertDenied', source, destination, port), 'denied');
  }

  /**
   * Throws if anything but `sources` can, or may, reach `destination` on any port: another workload, an outside
   * address, a VPN client, a node other than its own, or a pod of another app that a rule admits.
   */
  public assertReachableOnlyFrom(destination: NetworkPeer, sources: NetworkPeer[]): void {
    const path = new PropPath('Reachability.assertReachableOnlyFrom');
    const subject = this.resolveDestination(destination, path.at('destination'));
    this.requireNoOthers(subject, 'ingress', this.resolveAll(sources, path.at('sources')));
  }

  /** Throws if `source` can, or may, reach anything but `destinations` on any port. */
  public assertReachesOnly(source: NetworkPeer, destinations: NetworkPeer[]): void {
    const path = new PropPath('Reachability.assertReachesOnly');
    const subject = this.resolve(source, path.at('source'));
    this.requireNoOthers(subject, 'egress', this.resolveAll(destinations, path.at('destinations')));
  }

  /**
   * What has opened and closed since an earlier version of the cluster.
   *
   * Workloads are matched by kind, namespace and name. It throws if an object that cannot be read has changed, since
   * that could change any connection.
   */
  public diff(before: Reachability): ConnectionChange[] {
    const path = new PropPath('Reachability.diff', 'before');
    const { analyzer } = instanceOf(() => Reachability, 'a Reachability')(before, path);
    const [unread] = changedUnread(analyzer, this.analyzer);
    if (unread) {
      const fix = 'if it holds no policy, list its kind in ignoreKinds';
      path.error(`differs in ${describeOrigin(unread.origin)}, which cannot be read; ${fix}`);
    }
    const [accessList] = changedVpnAccess(analyzer, this.analyzer);
    if (accessList) {
      const fix = 'use Reachability.of on both sides, or list ConfigMap in ignoreKinds to leave VPN clients out';
      path.error(`differs in ${describeOrigin(accessList.origin)}, whose VPN clients files do not tell; ${fix}`);
    }
    return diffConnections(analyzer, this.analyzer).map((change) => ({
      source: change.source.name,
      destination: change.destination.name,
      ports: describeTraffic(change.traffic),
      before: VERDICTS[change.before],
      after: VERDICTS[change.after],
      unknowns: [...change.unknowns],
    }));
  }

  private ask(method: string, source: NetworkPeer, destination: NetworkPeer, port: Port): Answer {
    const path = new PropPath(`Reachability.${method}`);
    const traffic: Traffic = trafficOfPort(portParser(port, path.at('port')));
    return check(this.analyzer, {
      source: this.resolve(source, path.at('source')),
      destination: this.resolveDestination(destination, path.at('destination')),
      traffic,
    });
  }

  private resolve(peer: NetworkPeer, path: PropPath): Peer {
    return networkPeer(peer, path)._resolve(this.analyzer);
  }

  private resolveAll(peers: NetworkPeer[], path: PropPath): Peer[] {
    return listOf(networkPeer)(peers, path).map((peer) => peer._resolve(this.analyzer));
  }

  private resolveDestination(peer: NetworkPeer, path: PropPath): Answer['question']['destination'] {
    const resolved = this.resolve(peer, path);
    if (resolved.type !== 'vpnClient') return resolved;
    return path.invalid(resolved.name, 'can only be a source; for an address behind a site, use NetworkPeer.ip');
  }

  private requireNoOthers(subject: Peer, direction: Direction, permitted: readonly Peer[]): void {
    const intruders = findIntruders(this.analyzer, subject, direction, permitted);
    if (intruders.length === 0) return;
    const names = permitted.map(({ name }) => name).join(', ') || 'nothing';
    const claim = direction === 'ingress' ? `be reachable only from ${names}` : `reach only ${names}`;
    const lines = intruders.slice(0, MAX_EXPLAINED_INTRUDERS).flatMap(({ answer }) => explain(answer()));
    const others = intruders.length - MAX_EXPLAINED_INTRUDERS;
    throw new Error(
      [`Expected ${subject.name} to ${claim}, but:`, ...lines, ...(others > 0 ? [`and ${others} more`] : [])].join(
        '\n',
      ),
    );
  }
}

function requireVerdict(answer: Answer, wanted: VerdictName): void {
  if (answer.verdict !== wanted) {
    throw new Error([`Expected the connection to be ${wanted}, but:`, ...explain(answer)].join('\n'));
  }
}

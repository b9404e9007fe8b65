import { inspect } from 'util';
import { Analyzer } from '../../analysis/engine/analyzer';
import { FindingId } from '../../analysis/finding';
import { policyFindings } from '../../analysis/findings';
import { POLICY_ROLES, Role } from '../../analysis/input/objects';
import { readCluster, ReadOptions } from '../../analysis/input/read-cluster';
import { ClusterModel } from '../../model/cluster-model';
import { WarningId } from '../../model/warnings';
import { AppClusters } from '../../network/app-clusters';
import { apiObjectsOfCluster, AppObject, renderForAnalysis, statedOptions } from '../../network/cluster-input';
import { RaisedWarning } from '../../network/warning-log';
import { grouped } from '../../values/lists';
import { CalicoCapabilities } from '../capabilities';

/** What a finding of the analysis is at synth, as advice and as a hazard. Those that need workloads are not raised. */
const WARNING_IDS: Readonly<Partial<Record<FindingId, { readonly advice?: WarningId; readonly hazard?: WarningId }>>> =
  {
    'policy-invalid': { hazard: 'calico-policy-invalid' },
    'policy-not-enforced': { hazard: 'calico-policy-invalid' },
    'rule-unsupported': { advice: 'calico-rule-never-matches', hazard: 'calico-policy-invalid' },
    'selector-for-host-network': { advice: 'calico-rule-never-matches', hazard: 'calico-deny-never-matches' },
    'rule-names-cluster-ip': { advice: 'calico-rule-never-matches', hazard: 'calico-deny-never-matches' },
    'do-not-track-ineffective': { advice: 'calico-rule-never-matches', hazard: 'calico-deny-never-matches' },
    'rule-misses-tunnel-address': { advice: 'calico-rule-misses-tunnel-address' },
    'deny-misses-local-pods': { hazard: 'calico-deny-misses-local-pods' },
    'failsafe-overrides-deny': { hazard: 'calico-failsafe-overrides-deny' },
    'tier-denies-the-rest': { advice: 'calico-tier-denies-the-rest', hazard: 'calico-policy-cuts-nodes' },
    'dns-cut': { advice: 'calico-policy-cuts-dns' },
    'system-pods-cut': { advice: 'calico-policy-cuts-kube-system' },
    'nodes-cut': { hazard: 'calico-policy-cuts-nodes' },
  };

/** Besides policies. The app's workloads are left out: one may still lack its container, and there can be thousands. */
const CONTEXT_ROLES: readonly Role[] = ['tier', 'networkSet', 'hostEndpoint', 'settings', 'namespace'];

/** A warning about the object at a construct path. */
interface Problem {
  readonly location: string;
  readonly id: WarningId;
  readonly message: string;
}

/** The warnings about every policy of a Calico's cluster, whichever construct made it. */
export class PolicyWarnings {
  /** cdk8s validates once for each chart, so most readings render exactly what the one before did. */
  private last?: { readonly key: string; readonly problems: readonly Problem[] };

  constructor(private readonly calico: CalicoCapabilities) {}

  public read(model: ClusterModel): RaisedWarning[] {
    const { calico } = this;
    const input = renderInput(calico);
    if (input.length === 0) return [];
    const options = { ...statedOptions(calico.facts, model), calicoNamespace: calico.nodeAccount?.namespace };
    const rendered = input.map(({ location, manifest }) => [location, manifest]);
    const key = inspect(options, { depth: Infinity, maxArrayLength: Infinity }) + JSON.stringify(rendered);
    if (this.last?.key !== key) this.last = { key, problems: findProblems(input, options) };
    return raise(calico, input, this.last.problems);
  }
}

/** The policies and what bears on them, or nothing if there is no policy. */
function renderInput({ context, defaults }: CalicoCapabilities): AppObject[] {
  // Outside a synth, a shared object may still stand under a Calico that has left the tree.
  for (const shared of Object.values(defaults)) shared.arrange();
  const objects = apiObjectsOfCluster(context.cluster);
  const policies = renderForAnalysis(objects, (role) => POLICY_ROLES.includes(role));
  if (policies.length === 0) return [];

  // calico-node's image and variables say which Calico runs, and how.
  const install = objects.filter(({ kind, node }) => kind === 'DaemonSet' && node.scope === context.construct);
  const others = renderForAnalysis(objects, (role) => CONTEXT_ROLES.includes(role));
  return withoutRepeats([...policies, ...others, ...renderForAnalysis(install)]);
}

/** An object that cannot be read is a problem of its own, and the others are still analysed. */
function findProblems(input: readonly AppObject[], options: ReadOptions): Problem[] {
  try {
    return analyse(input, options);
  } catch (error) {
    const readable: AppObject[] = [];
    const problems: Problem[] = [];
    for (const object of input) {
      const message = readError(object, options);
      if (message === undefined) readable.push(object);
      else problems.push({ location: object.location, id: 'calico-policy-unreadable', message });
    }
    if (problems.length === 0) throw error;
    return [...problems, ...analyse(readable, options)];
  }
}

function analyse(input: readonly AppObject[], options: ReadOptions): Problem[] {
  const analyzer = new Analyzer({ ...readCluster(input, options), workloads: [] });
  return policyFindings(analyzer).flatMap(({ id: findingId, isHazard, origin: { location }, message }) => {
    const id = WARNING_IDS[findingId]?.[isHazard ? 'hazard' : 'advice'];
    return id ? [{ location, id, message }] : [];
  });
}

/** The analysis refuses two objects of one name. At synth, that clash has an error of its own. */
function withoutRepeats(input: readonly AppObject[]): AppObject[] {
  const keyOf = ({ role, manifest: { kind, metadata } }: AppObject): string =>
    `${role} ${kind} ${metadata?.namespace} ${metadata?.name}`;
  return grouped(input, keyOf).map(([first]) => first);
}

/** Why an object cannot be read, without its location, which the warning has in front. */
function readError(object: AppObject, options: ReadOptions): string | undefined {
  try {
    readCluster([{ ...object, location: 'cannot be checked' }], options);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

/** A warning is about the library's construct that emitted the object, or else about the object itself. */
function raise(
  { context }: CalicoCapabilities,
  input: readonly AppObject[],
  problems: readonly Problem[],
): RaisedWarning[] {
  if (problems.length === 0) return [];
  const { networks, withoutNetwork } = AppClusters.of(context.construct);
  const clusters = networks.list().length > 1 ? [context.cluster] : [...networks.list(), withoutNetwork];
  const emitters = new Map(
    clusters.flatMap((cluster) =>
      cluster.objects.list().map(({ object, warning }) => [object, { cluster, warning }] as const),
    ),
  );
  const objects = new Map(input.map(({ location, object }) => [location, object]));
  return problems.flatMap(({ location, id, message }) => {
    const object = objects.get(location)!;
    const emitter = emitters.get(object);
    if (!emitter) return [{ ...context.warning(id, message), construct: object }];
    // A second Calico without the network raises the warnings about its own policies.
    return emitter.cluster === context.cluster ? [emitter.warning(id, message)] : [];
  });
}

import { Construct } from 'constructs';
import { existingVersion, versionNumber } from '../version';
import { registerAddOnChecks } from './add-on-checks';
import { propPathOf } from '../../kube/component';
import { Declarations } from '../../kube/tree';
import { AppClusters } from '../../network/app-clusters';
import { ClusterNetwork, clusterNetwork } from '../../network/cluster-network';
import { ConstructContext } from '../../network/construct-context';
import { annotateWithFacts } from '../../network/facts-annotation';
import { dnsLabel, dnsSubdomain } from '../../values/names';
import { bool, memberOf, optional, struct, withDefault } from '../../values/parse';
import { AddOns } from '../add-ons';
import { CalicoApiGroup } from '../api-group';
import { CalicoBase } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';
import { createDefaultObjects } from '../default-objects';

/** Describes a Calico that the operator, kops or a cloud provider installed. */
export interface CalicoAttributes {
  /**
   * The API group in which to write Calico's objects. `kubectl api-versions | grep projectcalico` shows which are
   * served.
   */
  readonly apiGroup: CalicoApiGroup;
  /**
   * The Calico that the cluster runs, such as `3.30` or `v3.30.7`. A prop that the line lacks is an error.
   * `kubectl get clusterinformations.crd.projectcalico.org default -o yaml` shows it.
   *
   * @default - unknown: props are checked as for 3.32, and tiers and a `HostFirewall` are refused
   */
  readonly version?: string;
  /**
   * Names each policy `<tier>.<name>`, such as `security.block` or `default.web`. Before Calico 3.32 a policy runs in
   * the tier that its name says, so an app with a policy needs this. It suits every later line too: keep it when you
   * upgrade, as changing it renames the policies.
   *
   * @default false
   */
  readonly tierPrefixedNames?: boolean;
  /**
   * The cluster's network.
   *
   * @default - none: nothing is checked against the cluster's CIDRs
   */
  readonly network?: ClusterNetwork;
  /**
   * The namespace of calico-node: `calico-system` with the operator, otherwise usually `kube-system`.
   *
   * @default - unknown; required if you use a BGP password
   */
  readonly namespace?: string;
  /**
   * The ServiceAccount of calico-node.
   *
   * @default "calico-node"
   */
  readonly serviceAccountName?: string;
  /**
   * Makes every warning that is not acknowledged an error. With a `network`, set `strict` on the network instead.
   *
   * @default false
   */
  readonly strict?: boolean;
}

const parseAttributes = struct<CalicoAttributes>()({
  apiGroup: memberOf(CalicoApiGroup, 'CalicoApiGroup'),
  version: optional(versionNumber),
  tierPrefixedNames: withDefault(bool, false),
  network: optional(clusterNetwork),
  namespace: optional(dnsLabel),
  serviceAccountName: withDefault(dnsSubdomain, 'calico-node'),
  strict: optional(bool),
});

/** Where the operator runs Calico. */
const OPERATOR_NAMESPACES = ['calico-apiserver', 'calico-system', 'tigera-operator'];

/** A cluster has one Calico, so every `Calico.fromExisting` of that cluster shares this. */
class ExistingInstall {
  public readonly addOns = new AddOns();
  public readonly defaults = createDefaultObjects(this.addOns);
  /** Each `Calico.fromExisting`. Only the first one makes the install's claims and checks. */
  public readonly references = new Declarations<CalicoCapabilities>();
}

/** A reference to a Calico that was installed elsewhere. It emits nothing of its own. */
export class ExistingCalico extends CalicoBase {
  public readonly _capabilities: CalicoCapabilities;

  constructor(scope: Construct, id: string, attributes: CalicoAttributes) {
    super(scope, id);
    const parsed = parseAttributes(attributes, propPathOf(this));
    const { apiGroup, network, namespace, serviceAccountName, strict } = parsed;
    if (network && strict !== undefined) {
      propPathOf(this).at('strict').invalid(strict, 'is decided by the network; set it there');
    }
    const context = network ? network._contextOf(this) : contextWithoutNetwork(this, strict ?? false);
    const { addOns, defaults, references } = context.cluster.singleton(ExistingInstall);

    const calico: CalicoCapabilities = {
      context,
      facts: network?._facts,
      version: existingVersion(context, parsed.version),
      tierPrefixedNames: parsed.tierPrefixedNames,
      apiGroup,
      datastore: 'kubernetes',
      bgp: { state: 'unknown' },
      waitsForBgpPasswords: false,
      ipam: { kind: 'unknown' },
      typha: 'unknown',
      nodeAccount: namespace === undefined ? undefined : { namespace, name: serviceAccountName },
      namespaces: [...OPERATOR_NAMESPACES, ...(namespace === undefined ? [] : [namespace])],
      customVariables: { calicoNode: [], kubeControllers: [] },
      defaultsOwner: 'installer',
      defaults,
      addOns,
      felixSettings: () => defaults.felix.statedSpec(),
    };
    this._capabilities = calico;
    references.add(this, calico);

    const installContext = context.onlyWhile(() => references.first() === calico);
    registerAddOnChecks(calico, installContext);
    installContext.addChecks(() => accountConflicts(references.list()));
    installContext.addChecks(() => versionConflicts(references.list()));
    if (!network) installContext.addChecks(() => Object.values(defaults).flatMap((object) => object.strayFields()));
    claimPodNetwork(installContext, references);
    if (!network) annotateWithFacts(context, undefined);
  }
}

function contextWithoutNetwork(construct: Construct, strict: boolean): ConstructContext {
  return new ConstructContext(AppClusters.of(construct).withoutNetwork, construct, { strict });
}

function claimPodNetwork(context: ConstructContext, references: Declarations<CalicoCapabilities>): void {
  context.claim('podNetworks', () => {
    const policyOrdering = references.list().find(({ version }) => version.isKnown)?.version.release.policies;
    return [{ name: 'Calico', enforcesPolicy: true, policyOrdering, blocksPerNode: 'many' }];
  });
  // Under a cloud's CNI, pods take their addresses from the nodes' own network.
  context.claim('overlapPermits', { roles: ['pods', 'nodes'] });
  context.claim('overlapPermits', { roles: ['pool', 'nodes'] });
}

/** calico-node has one ServiceAccount. If two references name different ones, one grants permissions to nobody. */
function accountConflicts(references: readonly CalicoCapabilities[]): string[] {
  const accounts = references.flatMap(({ context, nodeAccount }) =>
    nodeAccount ? [{ path: context.path, account: `${nodeAccount.namespace}/${nodeAccount.name}` }] : [],
  );
  const [first, ...others] = accounts;
  return others
    .filter(({ account }) => account !== first.account)
    .map(
      ({ path, account }) =>
        `${path}: namespace and serviceAccountName give calico-node the account ${account}, but ` +
        `${first.path} gives the same install ${first.account}; make them agree, or use one App for each cluster`,
    );
}

/** One cluster runs one line, so a reference that names another would get objects of the wrong line. */
function versionConflicts(references: readonly CalicoCapabilities[]): string[] {
  const [first, ...others] = references.map(({ version }) => version).filter(({ isKnown }) => isKnown);
  return others
    .filter(({ release }) => release !== first.release)
    .map(
      ({ owner, release }) =>
        `${owner}: version is of the line ${release.line}, but ${first.owner} gives the same install ` +
        `${first.release.line}; make them agree, or use one App for each cluster`,
    );
}

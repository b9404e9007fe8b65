import { Construct } from 'constructs';
import { endpointLabels, withoutChartLabels } from './endpoint-labels';
import { namespaceOf } from './policy-config';
import { CalicoEntityRule } from './rule-options';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { KEY_PREFIX } from '../../kube/manifest';
import { ConstructContext } from '../../network/construct-context';
import { cidrOrAddress } from '../../values/address';
import { dnsLabel, dnsSubdomain, labelValue } from '../../values/names';
import { absentMeans, distinct, listOf, optional, Parsed, refine, struct, withDefault } from '../../values/parse';
import { Selector } from '../../values/selector';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addMainResource, addOnContext } from '../resources';

const NAME_LABEL = `${KEY_PREFIX}/network-set`;

/** Props of `CalicoGlobalNetworkSet`. */
export interface CalicoGlobalNetworkSetProps {
  /** The Calico whose policies use the network set. */
  readonly calico: ICalico;
  /** The IP addresses and CIDRs in the set, IPv4 or IPv6. An empty set matches nothing. */
  readonly nets: string[];
  /**
   * The object's name, of at most 63 characters.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The labels by which rules select the set. The chart's labels are not added.
   *
   * @default - only `cdk8s-netfabric/network-set`, which always holds the set's name
   */
  readonly labels?: { [key: string]: string };
}

/** Props of `CalicoNetworkSet`. */
export interface CalicoNetworkSetProps extends CalicoGlobalNetworkSetProps {
  /**
   * The namespace of the set.
   *
   * @default - the chart's namespace; required if the chart has none
   */
  readonly namespace?: string;
}

const setName = refine(dnsSubdomain, labelValue);

const FIELDS = {
  calico: calicoCapabilities,
  nets: distinct(listOf(cidrOrAddress)),
  name: optional(setName),
  labels: absentMeans('that no rule selects the set by its labels', withDefault(endpointLabels, {})),
};

const parseGlobal = struct<CalicoGlobalNetworkSetProps>()(FIELDS);
const parseNamespaced = struct<CalicoNetworkSetProps>()({ ...FIELDS, namespace: optional(dnsLabel) });

/** A set of addresses outside the cluster, which rules select by label as if they were pods in the set's namespace. */
export class CalicoNetworkSet extends Component {
  /** The object's name. */
  public readonly name: string;
  /** Matches only this set. Use it as the `source` or `destination` of a rule in any policy. */
  public readonly entityRule: CalicoEntityRule;

  constructor(scope: Construct, id: string, props: CalicoNetworkSetProps) {
    super(scope, id);
    const parsed = parseNamespaced(props, propPathOf(this));
    const context = addOnContext(parsed.calico, this);
    this.name = nameOf(this, parsed.name, setName);
    this.entityRule = addSet(context, parsed, this.name, namespaceOf(context, parsed.namespace));
  }
}

/**
 * A set of addresses outside the cluster, which rules select by label.
 *
 * A rule in a namespaced policy needs `namespaceSelector: 'global()'` to match the set.
 */
export class CalicoGlobalNetworkSet extends Component {
  /** The object's name. */
  public readonly name: string;
  /** Matches only this set. Use it as the `source` or `destination` of a rule in any policy. */
  public readonly entityRule: CalicoEntityRule;

  constructor(scope: Construct, id: string, props: CalicoGlobalNetworkSetProps) {
    super(scope, id);
    const parsed = parseGlobal(props, propPathOf(this));
    this.name = nameOf(this, parsed.name, setName);
    this.entityRule = addSet(addOnContext(parsed.calico, this), parsed, this.name);
  }
}

/** Emits the set, which is global if `namespace` is undefined. Returns the entity rule that matches it. */
function addSet(
  context: ConstructContext,
  props: Parsed<typeof FIELDS>,
  name: string,
  namespace?: string,
): CalicoEntityRule {
  if (NAME_LABEL in props.labels) {
    const propPath = context.propPath.at('labels').at(NAME_LABEL);
    propPath.invalid(props.labels[NAME_LABEL], "always holds the set's name; remove it");
  }
  const nameLabel = { [NAME_LABEL]: name };
  const labels = withoutChartLabels(context.construct, { ...props.labels, ...nameLabel });
  const kind = namespace ? crd.NetworkSet : crd.GlobalNetworkSet;
  const manifest = kind.manifest({ metadata: { name, namespace, labels }, spec: { nets: props.nets.map(String) } });
  addMainResource(props.calico, context, manifest);
  return {
    selector: String(Selector.ofLabels(nameLabel)),
    namespaceSelector: namespace ? String(Selector.ofNamespaces([namespace])) : 'global()',
  };
}

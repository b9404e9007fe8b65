import { PodFlowClaim, PodSet } from '../model/claims';
import { ClusterModel } from '../model/cluster-model';
import { ConstructContext } from '../network/construct-context';
import { instanceOf } from '../values/instance';
import { dnsLabel, labels as parseLabels } from '../values/names';
import { absentMeans, listOf, optional, Parser } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Pods that may call a forwarded port, or the exporter. */
export class OpenVpnCaller {
  /**
   * The pods of a namespace that have all of these labels.
   *
   * @param namespace the pods' namespace
   * @param labels at least one label
   */
  public static pods(namespace: string, labels: Record<string, string>): OpenVpnCaller {
    const propPath = new PropPath('OpenVpnCaller.pods');
    const parsed = parseLabels(labels, propPath.at('labels'));
    if (Object.keys(parsed).length === 0) {
      propPath.at('labels').invalid(labels, 'would mean every pod; give a label, or use OpenVpnCaller.allPodsIn()');
    }
    return new OpenVpnCaller({ namespace: dnsLabel(namespace, propPath.at('namespace')), labels: parsed });
  }

  /** Every pod of a namespace. */
  public static allPodsIn(namespace: string): OpenVpnCaller {
    const parsed = dnsLabel(namespace, new PropPath('OpenVpnCaller.allPodsIn', 'namespace'));
    return new OpenVpnCaller({ namespace: parsed, labels: {} });
  }

  /** Every address of the cluster's pod CIDRs. */
  public static anyPod(): OpenVpnCaller {
    return new OpenVpnCaller('pods');
  }

  /** @internal */
  public readonly _peer: PodSet | 'pods';

  private constructor(peer: PodSet | 'pods') {
    this._peer = peer;
  }
}

export const callerList: Parser<OpenVpnCaller[] | undefined> = absentMeans(
  'every pod',
  optional(listOf(instanceOf(() => OpenVpnCaller, "an OpenVpnCaller, such as OpenVpnCaller.allPodsIn('shop')"))),
);

/** A port of an OpenVPN pod that other pods call. */
export interface CalledPort extends Omit<PodFlowClaim, 'direction' | 'peers'> {
  readonly callers?: readonly OpenVpnCaller[];
  /** The prop that names the callers. */
  readonly prop: string;
}

/** The flows that let the named callers through a default-deny. */
export function callerFlows({ callers = [], prop: _, ...flow }: CalledPort): PodFlowClaim[] {
  return callers.length > 0 ? [{ ...flow, direction: 'ingress', peers: callers.map(({ _peer }) => _peer) }] : [];
}

/** Under a default-deny a port must name its callers, and without one nothing holds it to those that it names. */
export function checkCallers(context: ConstructContext, { pods, callers, prop }: CalledPort): void {
  if (callers === undefined) {
    const problem =
      `${prop} is required, as a default-deny covers the namespace ${pods.namespace}; name the pods that call it ` +
      'with OpenVpnCaller.pods(), or give [OpenVpnCaller.anyPod()]';
    context.check((model) => (isIsolated(context, model, pods.namespace) === false ? [] : [problem]));
  } else if (!callers.some(({ _peer }) => _peer === 'pods')) {
    const uncovered =
      `${prop} keeps no pod out, as no default-deny of this app covers the namespace ${pods.namespace}; ` +
      'add a CalicoDefaultDeny for it';
    const uncertain =
      `${prop} keeps other pods out only if the labels of the namespace ${pods.namespace} match the default-deny's ` +
      'selector; add a CalicoDefaultDeny that names it';
    context.warn('openvpn-callers-unenforced', (model) => {
      const isolated = isIsolated(context, model, pods.namespace);
      if (isolated === undefined) return uncertain;
      return isolated ? undefined : uncovered;
    });
  }
}

/** Undefined if that turns on the labels of a Namespace that the library does not make. */
function isIsolated(
  context: ConstructContext,
  { podIsolations }: ClusterModel,
  namespace: string,
): boolean | undefined {
  const emitted = context.cluster.emittedObjects().find(({ kind, name }) => kind === 'Namespace' && name === namespace);
  const labels = emitted?.object.toJson().metadata.labels;
  const verdicts = podIsolations
    .filter(({ directions }) => directions.includes('ingress'))
    .map(({ includes }) => includes(namespace, labels));
  if (verdicts.includes(true)) return true;
  return verdicts.includes(undefined) ? undefined : false;
}

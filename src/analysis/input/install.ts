import { KnownObjects } from './objects';
import { Enforcement } from './policies';
import { POLICY_ORDERINGS, PolicyOrdering, policyOrderingOf } from '../../model/policy-order';
import { Datapath } from '../cluster';

/** What the input's own DaemonSets say about the pod network. */
export interface Install extends Enforcement {
  /** Undefined if the input does not install Calico. */
  readonly calicoNamespace?: string;
  readonly hasFlannel: boolean;
  /** The variables of calico-node that have a plain value, by their name in upper case. */
  readonly felixEnv: ReadonlyMap<string, string>;
}

/** What the user or the app has stated, which goes before what the manifests suggest. */
export interface StatedInstall {
  readonly ordering?: PolicyOrdering;
  readonly enforcesPolicy?: boolean;
}

export function detectInstall(objects: KnownObjects, stated: StatedInstall): Install {
  const containers = objects.of('workload', 'DaemonSet').flatMap(({ manifest, origin: { namespace } }) => {
    const ofPod: any[] = [manifest.spec?.template?.spec?.containers ?? []].flat();
    return ofPod.map((container) => ({ ...container, namespace }));
  });
  // These are upstream's names for the containers, and this library's.
  const named = (name: string): any => containers.find((container) => container.name === name);
  const calicoNode = named('calico-node');
  const hasFlannel = named('kube-flannel') !== undefined;

  let enforcer: Datapath['enforcer'] = 'calico';
  if (!calicoNode && named('kube-network-policies')) enforcer = 'kubernetes';
  else if (!(stated.enforcesPolicy ?? (calicoNode !== undefined || !hasFlannel))) enforcer = 'none';

  const imageTag = /:(v?\d[^:@/]*)(@|$)/.exec(String(calicoNode?.image))?.[1];
  const known = stated.ordering ?? policyOrderingOf(imageTag ?? '');
  const variables = [calicoNode?.env ?? []].flat().filter((variable) => typeof variable?.value === 'string');
  return {
    enforcer,
    ordering: known ?? newestThatEnforces(objects),
    isVersionKnown: known !== undefined,
    calicoNamespace: calicoNode?.namespace,
    hasFlannel,
    felixEnv: new Map(variables.map(({ name, value }) => [String(name).toUpperCase(), value])),
  };
}

/** The newest line that enforces all the input's cluster-wide policies, or else the newest. */
function newestThatEnforces(objects: KnownObjects): PolicyOrdering {
  const kinds = objects.of('adminPolicy').map(({ origin }) => origin.kind);
  const fitting = POLICY_ORDERINGS.filter(({ adminKinds }) => kinds.every((kind) => adminKinds.includes(kind)));
  return fitting.at(-1) ?? POLICY_ORDERINGS.at(-1)!;
}

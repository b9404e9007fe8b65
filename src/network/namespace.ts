import { Chart } from 'cdk8s';
import { ConstructContext } from './construct-context';
import { k8s } from '../kube/k8s';
import { KEEP_ON_PRUNE } from '../kube/manifest';
import { dnsLabel } from '../values/names';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

export interface NamespaceChoice {
  /** The user's `namespace` prop. */
  readonly given?: string;
  /** The namespace that the construct chooses if the user names none. */
  readonly own: string;
  /** Whether the chart's namespace takes precedence over `own`. Calico and Flannel keep upstream's. */
  readonly followsChart: boolean;
  /** The Pod Security level that the pods need. */
  readonly level: 'privileged' | 'restricted';
}

/** The namespace for a construct's pods, which is created and labelled only where the construct chose it. */
export function resolveNamespace(context: ConstructContext, choice: NamespaceChoice): string {
  const { level } = choice;
  const userNamespace = choice.given ?? (choice.followsChart ? chartNamespace(context) : undefined);
  const name = userNamespace ?? choice.own;
  // kube-system always exists, and clusters exempt it from Pod Security.
  if (name === 'kube-system') return name;
  if (userNamespace === undefined) {
    // The Namespace leaves the YAML as soon as the user names it, and pruning it would delete all that is in it.
    const metadata = { name, labels: { [ENFORCE]: level }, annotations: KEEP_ON_PRUNE };
    context.addObject(k8s.KubeNamespace.manifest({ metadata }));
  } else if (level === 'privileged') {
    context.warn(
      'namespace-needs-privileged',
      `namespace "${name}" is yours to create; label it ${ENFORCE}=privileged, or its pods may be refused`,
    );
  }
  return name;
}

function chartNamespace(context: ConstructContext): string | undefined {
  const { namespace } = Chart.of(context.construct);
  if (namespace === undefined) return undefined;
  return dnsLabel(namespace, context.propPath.at("namespace (by default the chart's)"));
}

import { Chart } from 'cdk8s';
import { ConstructContext } from './construct-context';
import { k8s } from '../kube/k8s';
import { dnsLabel } from '../values/names';

const ENFORCE = 'pod-security.kubernetes.io/enforce';

export interface NamespaceChoice {
  /** The user's `namespace` prop. */
  readonly given?: string;
  /** The construct's own namespace. */
  readonly own: string;
  /** Whether the chart's namespace comes before its own. Calico and Flannel keep upstream's. */
  readonly followsChart: boolean;
  /** The Pod Security level that the pods need. */
  readonly level: 'privileged' | 'restricted';
}

/** The namespace for a construct's pods, which is created and labelled only where the construct chose it. */
export function resolveNamespace(
  context: ConstructContext,
  { given, own, followsChart, level }: NamespaceChoice,
): string {
  const fromChart = followsChart ? Chart.of(context.construct).namespace : undefined;
  const users =
    given ??
    (fromChart === undefined
      ? undefined
      : dnsLabel(fromChart, context.propPath.at("namespace (by default the chart's)")));
  const name = users ?? own;
  // It always exists, and clusters exempt it from Pod Security.
  if (name === 'kube-system') return name;
  if (users === undefined) {
    context.addObject(k8s.KubeNamespace.manifest({ metadata: { name, labels: { [ENFORCE]: level } } }));
  } else if (level === 'privileged') {
    context.warn(
      'namespace-needs-privileged',
      `namespace "${name}" is yours to create; label it ${ENFORCE}=privileged, or its pods may be refused`,
    );
  }
  return name;
}

/**
 * The kinds that Argo CD applies first within a wave, in its order, as far as the examples have them.
 * Others follow by name.
 */
const KIND_ORDER = [
  'Namespace',
  'NetworkPolicy',
  'PodDisruptionBudget',
  'ServiceAccount',
  'ConfigMap',
  'CustomResourceDefinition',
  'ClusterRole',
  'ClusterRoleBinding',
  'Role',
  'RoleBinding',
  'Service',
  'DaemonSet',
  'Deployment',
  'Job',
  'CronJob',
];

export function waveOf(object: any): number {
  return Number(object.metadata.annotations?.['argocd.argoproj.io/sync-wave'] ?? 0);
}

/** The objects of one sync as Argo CD orders them. It moves a Namespace up to the wave of the first object in it. */
export function argoWaves(objects: readonly any[]): any[][] {
  const rank = ({ kind }: any) => (KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.length);
  const settled = (object: any) =>
    Math.min(
      waveOf(object),
      ...(object.kind === 'Namespace'
        ? objects.filter(({ metadata }) => metadata.namespace === object.metadata.name).map(waveOf)
        : []),
    );
  const sorted = [...objects].sort((a, b) => rank(a) - rank(b) || a.metadata.name.localeCompare(b.metadata.name));
  return [...new Set(objects.map(settled))]
    .sort((a, b) => a - b)
    .map((wave) => sorted.filter((object) => settled(object) === wave));
}

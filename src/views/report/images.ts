import { code, list, table } from './markdown';
import { Subject } from './subject';
import { describeObject } from '../../model/cluster-model';
import { grouped, sortedBy } from '../../values/lists';

export function images({ workloads }: Subject): string[] {
  const uses = workloads.flatMap((workload) =>
    workload.containers.map(({ image }) => ({ image: code(image), user: code(describeObject(workload)) })),
  );
  const sortedUses = sortedBy(uses, ({ image, user }) => `${image},${user}`);
  const byImage = grouped(sortedUses, ({ image }) => image);
  const rows = byImage.map((sameImage) => [sameImage[0].image, list(sameImage.map(({ user }) => user))]);
  return [table(['Image', 'Used by'], rows)];
}

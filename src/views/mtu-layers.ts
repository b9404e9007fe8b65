import { MtuLayer } from '../model/claims';

/** Such as `physical link`, `wg0` or `pods (VXLAN)`. */
export function describeMtuLayer({ kind, name }: MtuLayer): string {
  switch (kind) {
    case 'link':
      return 'physical link';
    case 'mesh':
    case 'interface':
      return name ?? 'chosen interface';
    case 'path':
      return 'path between nodes';
    case 'pods':
      return `pods (${name})`;
  }
}

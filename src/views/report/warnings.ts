import { code, prose, table } from './markdown';
import { Subject } from './subject';
import { NetworkWarning } from '../../model/warnings';

export function warnings(subject: Subject): string[] {
  const open = table(['Construct', 'Warning', 'Id'], subject.warnings.map(rowOf));
  if (subject.acceptedHazards.length === 0) return [open];
  return [open, table(['Construct', 'Hazard that the app accepts', 'Id'], subject.acceptedHazards.map(rowOf))];
}

function rowOf({ path, message, id }: NetworkWarning): string[] {
  return [code(path), prose(message), code(id)];
}

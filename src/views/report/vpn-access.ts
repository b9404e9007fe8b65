import { code, list, table } from './markdown';
import { Subject } from './subject';
import { describeGrantee } from './wording';
import { GrantClaim } from '../../model/claims';
import { ClusterModel, vpnPeersOf } from '../../model/cluster-model';
import { sortedBy } from '../../values/lists';

export function vpnAccess({ model }: Subject): string[] {
  const grantRows = model.grants.map((grant) => [
    code(grant.owner),
    code(describeGrantee(grant.grantee)),
    code(describeTarget(grant)),
    grant.ports.length > 0 ? list(grant.ports.map(String)) : '**all traffic**',
  ]);
  const rows = sortedBy([...grantRows, ...idleRows(model)], String);
  const grantTable = table(
    ['Gateway', 'Who', 'May reach', 'On'],
    rows,
    'The app lets nobody in through a VPN gateway.',
  );
  return [grantTable, ...memberTables(model)];
}

/** The clients and sites that have no grant, neither their own nor a group's. */
function idleRows(model: ClusterModel): string[][] {
  const grantees = new Set(model.grants.map(({ owner, grantee }) => `${owner} ${grantee.kind} ${grantee.name}`));
  return vpnPeersOf(model)
    .filter(({ owner, name }) => !grantees.has(`${owner} peer ${name}`))
    .filter(({ owner, groups }) => !groups.some((group) => grantees.has(`${owner} group ${group}`)))
    .map(({ owner, name }) => [code(owner), code(name), 'nothing', '-']);
}

/** A row for each person, so that the diff of a pull request shows whose access changes. */
function memberTables(model: ClusterModel): string[] {
  const rows = vpnPeersOf(model)
    .filter(({ groups }) => groups.length > 0)
    .map(({ owner, name, groups }) => [code(owner), code(name), groups.map(code).join(', ')]);
  return rows.length > 0 ? [table(['Gateway', 'Who', 'Has the access of the groups'], sortedBy(rows, String), '')] : [];
}

function describeTarget({ target, cidrs }: GrantClaim): string {
  switch (target.kind) {
    case 'cidr':
      return String(cidrs[0]);
    case 'address':
      return String(cidrs[0].first);
    case 'dns':
      return `DNS (${cidrs[0].first})`;
    case 'service':
      return `Service ${target.namespace}/${target.name}`;
    case 'site':
      return `site ${target.name} (${cidrs.join(', ')})`;
    default:
      return `${target.kind} (${cidrs.join(', ')})`;
  }
}

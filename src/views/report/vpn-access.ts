import { code, list, table } from './markdown';
import { Subject } from './subject';
import { describeGrantee } from './wording';
import { GrantClaim } from '../../model/claims';
import { sortedBy } from '../../values/lists';

export function vpnAccess({ model }: Subject): string[] {
  const grantRows = model.grants.map((grant) => [
    code(grant.owner),
    code(describeGrantee(grant.grantee)),
    code(describeTarget(grant)),
    grant.ports.length > 0 ? list(grant.ports.map(String)) : '**all traffic**',
  ]);
  const peersWithGrants = new Set(
    model.grants
      .filter(({ grantee }) => grantee.kind === 'peer')
      .map(({ owner, grantee }) => `${owner} ${grantee.name}`),
  );
  const idleRows = model.neighbours
    .filter(({ kind }) => kind === 'vpnClient' || kind === 'vpnSite')
    .filter(({ owner, name }) => !peersWithGrants.has(`${owner} ${name}`))
    .map(({ owner, name }) => [code(owner), code(name), 'nothing', '-']);
  const rows = sortedBy([...grantRows, ...idleRows], String);
  return [table(['Gateway', 'Who', 'May reach', 'On'], rows, 'The app lets nobody in through a VPN gateway.')];
}

function describeTarget({ target, cidrs }: GrantClaim): string {
  switch (target.kind) {
    case 'cidr':
      return String(cidrs[0]);
    case 'address':
      return String(cidrs[0].first);
    case 'dns':
      return `DNS (${cidrs[0].first})`;
    case 'site':
      return `site ${target.name} (${cidrs.join(', ')})`;
    default:
      return `${target.kind} (${cidrs.join(', ')})`;
  }
}

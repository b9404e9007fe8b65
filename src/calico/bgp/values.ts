import { Construct } from 'constructs';
import { ObjectSink } from '../../kube/manifest';
import { addRole, READ, rule } from '../../kube/rbac';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { LedgerPage } from '../../network/page';
import { integer, Parser, rawText } from '../../values/parse';
import { CalicoContext } from '../context';

const MAX_32_BITS = 2 ** 32 - 1;

export const DEFAULT_AS_NUMBER = 64512;
export const BGP_PORT = 179;

const anyAsNumber = integer(1, MAX_32_BITS);

export const asNumber: Parser<number> = (value, where) =>
  (value === 23456 ? where.fail(value, "stands in for four-byte numbers and is nobody's AS; give the real one") : anyAsNumber(value, where));

/** A standard community, `aa:nn`, or a large one, `aa:nn:mm`. */
export const community: Parser<string> = (value, where) => {
  const parts = rawText(value, where).split(':');
  const largest = parts.length === 2 ? 65535 : MAX_32_BITS;
  if ([2, 3].includes(parts.length) && parts.every((part) => /^\d+$/.test(part) && Number(part) <= largest)) return parts.map(Number).join(':');
  return where.fail(value, 'is not a community; write two 16-bit numbers, like "65000:100", or three 32-bit ones, like "70000:1:2"');
};

/** Opens the page of a BGP construct, which would do nothing on an install without BIRD. */
export function bgpPage(calico: CalicoContext, owner: Construct): LedgerPage {
  const page = calico.page(owner);
  const { install } = calico.site;
  if (install && !install.routing?.bird) {
    const fix = install.routing ? 'set its bgp prop, to {} for the defaults' : 'use Calico with its bgp prop in place of Canal';
    page.where.at('calico').fail(calico.home.where.owner, `runs no BGP; ${fix}`);
  }
  return page;
}

/** Lets calico-node read one password's Secret. Were it forbidden to, it would peer with no password. */
export function grantPassword(calico: CalicoContext, page: LedgerPage, roleName: string, password: SecretKeyRef): void {
  const account = calico.site.nodeAccount
    ?? page.where.at('password').fail(password.name, `must be a Secret in calico-node's namespace, which is unknown; give it as namespace to ${calico.home.where.owner}`);
  const sink: ObjectSink = { addObject: (manifest) => page.addObject(manifest, calico.earlyScope(page)) };
  addRole(sink, roleName, account.namespace, [rule([''], ['secrets'], READ, [password.name])], [{ kind: 'ServiceAccount', ...account }]);
}

import { Construct } from 'constructs';
import { ObjectSink } from '../../kube/manifest';
import { addRole, READ, rule } from '../../kube/rbac';
import { SecretKeyRef } from '../../kube/secret-key-ref';
import { ConstructContext } from '../../network/construct-context';
import { integer, Parser, rawText } from '../../values/parse';
import { CalicoContext } from '../context';

const MAX_32_BITS = 2 ** 32 - 1;

export const DEFAULT_AS_NUMBER = 64512;
export const BGP_PORT = 179;

const anyAsNumber = integer(1, MAX_32_BITS);

export const asNumber: Parser<number> = (value, propPath) =>
  (value === 23456 ? propPath.invalid(value, "stands in for four-byte numbers and is nobody's AS; give the real one") : anyAsNumber(value, propPath));

/** A standard community, `aa:nn`, or a large one, `aa:nn:mm`. */
export const community: Parser<string> = (value, propPath) => {
  const parts = rawText(value, propPath).split(':');
  const largest = parts.length === 2 ? 65535 : MAX_32_BITS;
  if ([2, 3].includes(parts.length) && parts.every((part) => /^\d+$/.test(part) && Number(part) <= largest)) return parts.map(Number).join(':');
  return propPath.invalid(value, 'is not a community; write two 16-bit numbers, like "65000:100", or three 32-bit ones, like "70000:1:2"');
};

/** Opens the page of a BGP construct, which would do nothing on an install without BIRD. */
export function bgpContext(calico: CalicoContext, owner: Construct): ConstructContext {
  const context = calico.context(owner);
  const { install } = calico.site;
  if (install && !install.routing?.bird) {
    const fix = install.routing ? 'set its bgp prop, to {} for the defaults' : 'use Calico with its bgp prop in place of Canal';
    context.propPath.at('calico').invalid(calico.home.path, `runs no BGP; ${fix}`);
  }
  return context;
}

/** Lets calico-node read one password's Secret. Were it forbidden to, it would peer with no password. */
export function grantPassword(calico: CalicoContext, context: ConstructContext, roleName: string, password: SecretKeyRef): void {
  const account = calico.site.nodeAccount
    ?? context.propPath.at('password').invalid(password.name, `must be a Secret in calico-node's namespace, which is unknown; give it as namespace to ${calico.home.path}`);
  const sink: ObjectSink = { addObject: (manifest) => context.addObject(manifest, calico.earlyScope(context)) };
  addRole(sink, roleName, account.namespace, [rule([''], ['secrets'], READ, [password.name])], [{ kind: 'ServiceAccount', ...account }]);
}

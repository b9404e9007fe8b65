import { Metadata } from './kube-api';
import { failed, Family, Outcome, PASSED, Result, Settings, skipped } from './protocol';

const ANNOTATIONS: Readonly<Record<Family, string>> = {
  4: 'projectcalico.org/WireguardPublicKey',
  6: 'projectcalico.org/WireguardPublicKeyV6',
};

/**
 * Whether each node takes part in Calico's WireGuard. Felix cannot encrypt for a node with no key, or a shared one, and
 * stays ready.
 */
export function judgeKeys(nodes: readonly Metadata[], family: Family, { keylessNodes = [] }: Settings): Result[] {
  const keyless = new Set(keylessNodes.filter((node) => node.family === family).map(({ name }) => name));
  const holders = new Map<string | undefined, string[]>();
  const keyOf = (node: Metadata): string | undefined => node.annotations?.[ANNOTATIONS[family]];
  for (const node of nodes) holders.set(keyOf(node), [...(holders.get(keyOf(node))?.slice(0, 1) ?? []), node.name]);

  const judge = (node: Metadata): Outcome => {
    if (keyless.has(node.name)) return skipped('the app switches WireGuard off there');
    const key = keyOf(node);
    if (!key) {
      return failed(
        'it has published no key, so it cannot encrypt',
        'its kernel lacks WireGuard, or Felix has it switched off there',
      );
    }
    if (!/^[A-Za-z0-9+/]{43}=$/.test(key)) {
      return failed(
        'its key is malformed, so it cannot encrypt',
        `something other than Felix wrote ${ANNOTATIONS[family]}`,
      );
    }
    const twin = holders.get(key)!.find((name) => name !== node.name);
    return twin
      ? failed(`it has the same key as ${twin}, so it cannot encrypt`, 'one Node is a copy or a leftover of the other')
      : PASSED;
  };
  return nodes.map((node) => ({ check: 'wireguard-key', from: node.name, family, ...judge(node) }));
}

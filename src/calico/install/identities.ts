import { Yaml } from 'cdk8s';
import { InstallNames } from './names';
import { CniChain } from '../../cni/chain';
import { ISTIO_CNI } from '../../cni/cni-plugin';
import { ClusterFacts } from '../../model/facts';
import { formatHostAndPort } from '../../values/host-and-port';
import { memberOf } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { CalicoClient, CalicoIdentities, CalicoIdentity, IdentityConfig } from '../identity';

/** An identity with its name settled. */
export interface Identity extends IdentityConfig {
  readonly name: string;
}

/** The clients that have an identity; the CNI plugin always does. */
export type Identities = Readonly<Partial<Record<CalicoClient, Identity>> & Record<CalicoClient.CNI, Identity>>;

export function resolveIdentities(
  given: CalicoIdentities,
  chain: CniChain,
  names: InstallNames,
  propPath: PropPath,
): Identities {
  const hasIstio = chain.groups[0].plugins.some(({ type }) => type === ISTIO_CNI);
  if (given.istioCni && !hasIstio) {
    propPath
      .at('istioCni')
      .error('would grant rights to a plugin that is not there; add CniPlugin.istio() to cniPlugins, or remove it');
  }
  const named = (
    client: CalicoClient,
    { _config: config }: CalicoIdentity = CalicoIdentity.serviceAccount(),
  ): Identity => ({
    ...config,
    name: config.name ?? (client === CalicoClient.CNI && config.kind === 'ServiceAccount' ? names.cniAccount : client),
  });
  return {
    [CalicoClient.CNI]: named(CalicoClient.CNI, given.cni),
    [CalicoClient.CALICOCTL]: given.calicoctl && named(CalicoClient.CALICOCTL, given.calicoctl),
    [CalicoClient.ISTIO_CNI]: hasIstio ? named(CalicoClient.ISTIO_CNI, given.istioCni) : undefined,
  };
}

/** The ServiceAccount that install-cni makes a token for. It does so even where the plugin then uses a certificate. */
export function cniTokenAccount(identities: Identities, names: InstallNames): string {
  const { kind, name } = identities[CalicoClient.CNI];
  return kind === 'ServiceAccount' ? name : names.cniAccount;
}

/** `propPath` is the method that asks for it. */
export function kubeconfigOf(
  { identities, facts }: { identities: Identities; facts: ClusterFacts },
  given: CalicoClient,
  propPath: PropPath,
): string {
  const client = memberOf(CalicoClient, 'CalicoClient')(given, propPath);
  const { name, caFile, credentials } =
    identities[client] ?? propPath.invalid(client, 'has no identity; give it one in identities');
  const server =
    facts.apiServer ?? propPath.invalid(client, 'must name the API server; give the network its apiServer');
  return Yaml.stringify({
    'apiVersion': 'v1',
    'kind': 'Config',
    'current-context': client,
    'contexts': [{ name: client, context: { cluster: 'kubernetes', user: name } }],
    'clusters': [
      {
        name: 'kubernetes',
        cluster: { 'server': `https://${formatHostAndPort(server)}`, 'certificate-authority': caFile },
      },
    ],
    'users': [{ name, user: credentials }],
  });
}

import { Yaml } from 'cdk8s';
import { InstallNames } from './config';
import { CniChain } from '../../cni/chain';
import { ISTIO_CNI } from '../../cni/cni-plugin';
import { formatEndpoint } from '../../values/endpoint';
import { memberOf } from '../../values/parse';
import { Where } from '../../values/where';
import { CalicoContext } from '../context';
import { CalicoClient, CalicoIdentities, CalicoIdentity, IdentityConfig } from '../identity';

/** An identity with its name settled. */
export interface Identity extends IdentityConfig {
  readonly name: string;
}

/** The clients that have an identity; the CNI plugin always does. */
export type Identities = Readonly<Partial<Record<CalicoClient, Identity>> & Record<CalicoClient.CNI, Identity>>;

export function resolveIdentities(given: CalicoIdentities, chain: CniChain, names: InstallNames, where: Where): Identities {
  const hasIstio = chain.groups[0].plugins.some(({ type }) => type === ISTIO_CNI);
  if (given.istioCni && !hasIstio) where.at('istioCni').refuse('would grant rights to a plugin that is not there; add CniPlugin.istio() to cniPlugins, or remove it');
  const named = (client: CalicoClient, { _config: config }: CalicoIdentity = CalicoIdentity.serviceAccount()): Identity =>
    ({ ...config, name: config.name ?? (client === CalicoClient.CNI && config.kind === 'ServiceAccount' ? names.cniAccount : client) });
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

export function kubeconfigOf({ home, site }: CalicoContext, given: CalicoClient): string {
  const { identities, facts } = site.install!;
  const where = home.where.at('kubeconfig');
  const client = memberOf(CalicoClient, 'CalicoClient')(given, where);
  const { name, caFile, credentials } = identities[client] ?? where.fail(client, 'has no identity; give it one in identities');
  const server = facts.apiServer ?? where.fail(client, 'must name the API server; give the network its apiServer');
  return Yaml.stringify({
    'apiVersion': 'v1',
    'kind': 'Config',
    'current-context': client,
    'contexts': [{ name: client, context: { cluster: 'kubernetes', user: name } }],
    'clusters': [{ name: 'kubernetes', cluster: { 'server': `https://${formatEndpoint(server)}`, 'certificate-authority': caFile } }],
    'users': [{ name, user: credentials }],
  });
}

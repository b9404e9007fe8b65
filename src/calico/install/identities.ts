import { Yaml } from 'cdk8s';
import { InstallNames } from './names';
import { CniChain } from '../../cni/chain';
import { ISTIO_CNI } from '../../cni/cni-plugin';
import { ClusterFacts } from '../../model/facts';
import { formatHostAndPort } from '../../values/host-and-port';
import { memberOf } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { CalicoClient, CalicoIdentities, CalicoIdentity, IdentityConfig } from '../identity';

/** An identity whose name is given or defaulted. */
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
  const resolve = (client: CalicoClient, identity: CalicoIdentity = CalicoIdentity.serviceAccount()): Identity => {
    const config = identity._config;
    const isCniAccount = client === CalicoClient.CNI && config.kind === 'ServiceAccount';
    const defaultName = isCniAccount ? names.cniAccount : client;
    return { ...config, name: config.name ?? defaultName };
  };
  return {
    [CalicoClient.CNI]: resolve(CalicoClient.CNI, given.cni),
    [CalicoClient.CALICOCTL]: given.calicoctl && resolve(CalicoClient.CALICOCTL, given.calicoctl),
    [CalicoClient.ISTIO_CNI]: hasIstio ? resolve(CalicoClient.ISTIO_CNI, given.istioCni) : undefined,
  };
}

/** The ServiceAccount that install-cni requests a token for, even if the plugin then uses a certificate. */
export function cniTokenAccount(identities: Identities, names: InstallNames): string {
  const { kind, name } = identities[CalicoClient.CNI];
  return kind === 'ServiceAccount' ? name : names.cniAccount;
}

/** Renders a client's kubeconfig. `propPath` names the public method, for errors. */
export function kubeconfigOf(
  { identities, facts }: { identities: Identities; facts: ClusterFacts },
  given: CalicoClient,
  propPath: PropPath,
): string {
  const client = memberOf(CalicoClient, 'CalicoClient')(given, propPath);
  const identity = identities[client];
  if (!identity) propPath.invalid(client, 'has no identity; give it one in identities');
  if (!facts.apiServer) propPath.invalid(client, 'must name the API server; give the network its apiServer');

  const { name, caFile, credentials } = identity;
  const cluster = { 'server': `https://${formatHostAndPort(facts.apiServer)}`, 'certificate-authority': caFile };
  return Yaml.stringify({
    'apiVersion': 'v1',
    'kind': 'Config',
    'current-context': client,
    'contexts': [{ name: client, context: { cluster: 'kubernetes', user: name } }],
    'clusters': [{ name: 'kubernetes', cluster }],
    'users': [{ name, user: credentials }],
  });
}

import { optionOf } from './arguments';
import { Arguments, OptionSpec, UsageError } from './command';
import { KUBECTL_OPTIONS, kubectlOptionsOf } from './kubectl-options';
import { Kubectl } from '../live/kubectl';
import { matching } from '../values/parse';
import { GATEWAY_APP_NAME } from '../values/vpn-names';

export const GATEWAY_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  gateway: { value: 'NAMESPACE/NAME', help: "The OpenVpnGateway. The default is the cluster's only one" },
  ...KUBECTL_OPTIONS,
};

const gatewayRef = matching(
  /^[a-z\d][-a-z\d]*\/[a-z][-a-z\d]*$/,
  'is not a namespace and a name; write it like openvpn-vpn/vpn',
);

/** An OpenVPN gateway in a live cluster. */
export interface LiveGateway {
  readonly name: string;
  readonly namespace: string;
  /** The label selector of its pods. */
  readonly selector: string;
  /** Acts in the gateway's namespace. */
  readonly kubectl: Kubectl;
}

export async function findGateway(args: Arguments): Promise<LiveGateway> {
  const named = optionOf(args, 'gateway', gatewayRef);
  const kubectl = await Kubectl.connect(kubectlOptionsOf(args));
  const [namespace, name] = (named ?? (await onlyGateway(kubectl))).split('/');
  return {
    name,
    namespace,
    selector: `app.kubernetes.io/name=${GATEWAY_APP_NAME},app.kubernetes.io/instance=${name}`,
    kubectl: kubectl.inNamespace(namespace),
  };
}

async function onlyGateway(kubectl: Kubectl): Promise<string> {
  const selector = `--selector=app.kubernetes.io/name=${GATEWAY_APP_NAME}`;
  const deployments = await kubectl.get(['deployments', '--all-namespaces', selector]);
  const gateways = deployments.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  if (gateways.length === 1) return gateways[0];
  if (gateways.length === 0) throw new Error('The cluster has no OpenVPN gateway; apply your app, or check --context');
  throw new UsageError(`The cluster has the gateways ${gateways.join(', ')}; name one with --gateway`);
}

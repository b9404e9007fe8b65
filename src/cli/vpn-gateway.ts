import { spawnSync } from 'child_process';
import { optionOf } from './arguments';
import { Arguments, OptionSpec, UsageError } from './command';
import { matching, text } from '../values/parse';
import { GATEWAY_APP_NAME } from '../values/vpn-names';

const KUBECTL_TIMEOUT_MS = 60_000;

export const GATEWAY_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  gateway: { value: 'NAMESPACE/NAME', help: "The OpenVpnGateway. The default is the cluster's only one" },
  context: { value: 'NAME', help: "kubectl's context" },
  kubeconfig: { value: 'FILE', help: "kubectl's configuration" },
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
  /** The output of kubectl in the gateway's namespace. Throws kubectl's own message if that fails. */
  readonly kubectl: (...args: string[]) => string;
}

export function findGateway(args: Arguments): LiveGateway {
  const flags = ['context', 'kubeconfig'].flatMap((flag) => {
    const value = optionOf(args, flag, text);
    return value === undefined ? [] : [`--${flag}=${value}`];
  });
  const [namespace, name] = (optionOf(args, 'gateway', gatewayRef) ?? onlyGateway(flags)).split('/');
  return {
    name,
    namespace,
    selector: `app.kubernetes.io/name=${GATEWAY_APP_NAME},app.kubernetes.io/instance=${name}`,
    kubectl: (...rest) => kubectl([...flags, `--namespace=${namespace}`, ...rest]),
  };
}

function onlyGateway(flags: readonly string[]): string {
  const selector = `--selector=app.kubernetes.io/name=${GATEWAY_APP_NAME}`;
  const { items } = JSON.parse(
    kubectl([...flags, 'get', 'deployments', '--all-namespaces', selector, '--output=json']),
  );
  const gateways: string[] = items.map(({ metadata }: any) => `${metadata.namespace}/${metadata.name}`);
  if (gateways.length === 1) return gateways[0];
  if (gateways.length === 0) throw new Error('The cluster has no OpenVPN gateway; apply your app, or check --context');
  throw new UsageError(`The cluster has the gateways ${gateways.join(', ')}; name one with --gateway`);
}

function kubectl(args: readonly string[]): string {
  const { error, status, stdout, stderr } = spawnSync('kubectl', args, {
    encoding: 'utf8',
    env: process.env,
    timeout: KUBECTL_TIMEOUT_MS,
    maxBuffer: Infinity,
  });
  if (error) {
    throw new Error(
      `kubectl did not run to its end (${error.message}); check that it is on the PATH and reaches the cluster`,
    );
  }
  // After a template has failed, kubectl prints the Secret's data on standard output, which therefore is never shown.
  if (status !== 0) throw new Error(`kubectl: ${stderr.trim().split('\n').pop()}`);
  return stdout;
}

import { optionOf } from './arguments';
import { Arguments, OptionSpec } from './command';
import { KubectlOptions } from '../live/kubectl';
import { text } from '../values/parse';

/** What every command that reaches a cluster takes. */
export const KUBECTL_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  context: { value: 'NAME', help: "kubectl's context. By default the current one" },
  kubeconfig: { value: 'FILE', help: "kubectl's configuration. By default $KUBECONFIG, or ~/.kube/config" },
};

export function kubectlOptionsOf(args: Arguments): KubectlOptions {
  return { context: optionOf(args, 'context', text), kubeconfig: optionOf(args, 'kubeconfig', text) };
}

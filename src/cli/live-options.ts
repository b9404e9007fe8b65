import { listOptionOf, requiredOptionOf } from './arguments';
import { objectsOf } from './cluster-input';
import { Arguments, OptionSpec } from './command';
import { KUBECTL_OPTIONS, kubectlOptionsOf } from './kubectl-options';
import { checkInput } from '../live/app';
import { Kubectl } from '../live/kubectl';
import { ALLOWABLE } from '../live/notices';
import { PlanRequest } from '../live/plan';
import { dnsLabel } from '../values/names';
import { oneOf } from '../values/parse';

/** What `plan` and `apply` share. */
export const LIVE_OPTIONS: Readonly<Record<string, OptionSpec>> = {
  name: { value: 'NAME', help: "The app's inventory in the cluster. Only what that holds is ever removed" },
  allow: { value: 'ID', repeats: true, help: 'A refusal to go ahead in spite of' },
  ...KUBECTL_OPTIONS,
};

/** Reads all the input before it turns to the cluster. */
export async function connect(args: Arguments): Promise<{ kubectl: Kubectl; request: PlanRequest }> {
  const name = requiredOptionOf(args, 'name', dnsLabel);
  const allowed = listOptionOf(args, 'allow', oneOf(ALLOWABLE)) ?? [];
  const options = kubectlOptionsOf(args);
  const emptyPaths: string[] = [];
  const input = checkInput(objectsOf(args, (path) => emptyPaths.push(path)));
  return { kubectl: await Kubectl.connect(options), request: { input, emptyPaths, name, allowed } };
}

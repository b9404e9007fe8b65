import { imageOf, podOn } from './mesh';
import { Verdict } from '../../../src/check/program/verdict';
import { failuresOf } from '../../check/verdicts';
import { eventually, Lab, NodeName } from '../../lab';

export const CHECK_NAMESPACE = 'netfabric-check';

const agentSelector = (network: string) => `app.kubernetes.io/component=${network}-agent`;

/** Like the Alpine image, the stand-in has Node and busybox. */
export function installCheckImage(lab: Lab): Promise<void> {
  return lab.standInImage(imageOf('checkAgent'), [`${process.execPath}=/usr/local/bin/node`]);
}

export function agentOn(lab: Lab, node: NodeName, network: 'pod' | 'host'): Promise<any> {
  return podOn(lab, node, CHECK_NAMESPACE, agentSelector(network));
}

export async function awaitAgents(lab: Lab): Promise<void> {
  for (const network of ['pod', 'host']) await lab.readyPods(CHECK_NAMESPACE, agentSelector(network), lab.nodes.length);
}

/** The id of an agent's process on its node. */
export async function processOf(lab: Lab, pod: any): Promise<string> {
  const id = pod.status.containerStatuses[0].containerID.replace('containerd://', '');
  return lab.exec(pod.spec.nodeName, `ctr -n k8s.io task list | awk '$1 == "${id}" { print $2 }'`);
}

export interface Run {
  /** Whether Kubernetes calls the Job complete. */
  readonly complete: boolean;
  readonly log: string;
  readonly verdict: Verdict;
}

export async function awaitJob(lab: Lab, name: string, timeoutMs = 60_000): Promise<Run> {
  const { type } = await eventually(
    async () => {
      const { status } = await lab.get('job', '-n', CHECK_NAMESPACE, name);
      return status.conditions?.find((condition: any) => ['Complete', 'Failed'].includes(condition.type)) ?? false;
    },
    { timeoutMs },
  );
  const log = await lab.kubectl(['logs', '-n', CHECK_NAMESPACE, `job/${name}`]);
  return {
    complete: type === 'Complete',
    log,
    verdict: JSON.parse(log.split('\n').find((line) => line.startsWith('{'))!),
  };
}

let runs = 0;

/** Runs the check again, with the command of docs/network-check.md. */
export async function runCheck(lab: Lab): Promise<Run> {
  const name = `check-${++runs}`;
  await lab.kubectl(['-n', CHECK_NAMESPACE, 'create', 'job', '--from=cronjob/check', name]);
  return awaitJob(lab, name);
}

/** Expects the Job to fail for exactly these reasons, apart from checks that the fault may drag along. */
export async function expectFailures(lab: Lab, expected: string[], dragged: string[] = []): Promise<Run> {
  // On a starved machine, other probes may time out too.
  return eventually(
    async () => {
      const run = await runCheck(lab);
      expect(
        failuresOf(run.verdict)
          .filter((failure) => !dragged.includes(failure.split(' ')[0]))
          .sort(),
      ).toEqual([...expected].sort());
      expect(run.complete).toBe(false);
      return run;
    },
    { timeoutMs: 40_000 },
  );
}

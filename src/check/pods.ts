import { CheckConfig, labelsOf } from './config';
import { assetFolder } from '../kube/assets';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { ImageName } from '../model/catalogue';

const PROGRAM_PATH = '/opt/network-check';
const NOBODY_ID = 65534;

/** The compiled files of `program/`, by name. */
export function programFiles(): Record<string, string> {
  return assetFolder('check', '.js');
}

export function programConfigMap(config: CheckConfig): Manifest {
  // Flux's variable substitution would replace each `${...}` in the program.
  const annotations = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' };
  const metadata = { name: config.name, namespace: config.namespace, labels: labelsOf(config), annotations };
  return k8s.KubeConfigMap.manifest({ metadata, data: programFiles() });
}

/** One of the two programs in `program/`, and how to run it. */
export interface Program {
  readonly name: 'agent' | 'job';
  readonly image: ImageName;
  /** Command-line flags for Node.js. */
  readonly nodeFlags: readonly string[];
  /** Fields to add to the container. */
  readonly container: Partial<k8s.Container>;
}

/** What the agents' and the Job's pods share: an unprivileged Node.js container that runs the program. */
export function programPod(config: CheckConfig, program: Program): k8s.PodSpec {
  return {
    serviceAccountName: `${config.name}-${program.name}`,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY_ID,
      runAsGroup: NOBODY_ID,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [programContainer(config, program)],
    volumes: [{ name: 'program', configMap: { name: config.name } }],
  };
}

function programContainer(config: CheckConfig, { name, image, nodeFlags, container }: Program): k8s.Container {
  return {
    name,
    image: config.network._facts.images.reference(image),
    command: ['node', ...nodeFlags, `${PROGRAM_PATH}/${name}-main.js`],
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    terminationMessagePolicy: 'FallbackToLogsOnError',
    volumeMounts: [{ name: 'program', mountPath: PROGRAM_PATH, readOnly: true }],
    ...container,
  };
}

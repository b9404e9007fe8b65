import { CheckConfig, labelsOf } from './config';
import { assetFolder } from '../kube/assets';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { ImageName } from '../model/catalogue';

const PROGRAM_PATH = '/opt/network-check';
const NOBODY = 65534;

/** The compiled files of `program/`, by name. */
export function programFiles(): Record<string, string> {
  return assetFolder('check', '.js');
}

export function programConfigMap(config: CheckConfig): Manifest {
  // Flux would take each `${...}` of the program for a variable of its own.
  const annotations = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' };
  const metadata = { name: config.name, namespace: config.namespace, labels: labelsOf(config), annotations };
  return k8s.KubeConfigMap.manifest({ metadata, data: programFiles() });
}

export interface Program {
  readonly name: 'agent' | 'job';
  readonly image: ImageName;
  readonly nodeFlags: readonly string[];
  readonly container: Partial<k8s.Container>;
}

/** What the agents' and the Job's pods share: Node, the program, and no privilege. */
export function programPod(config: CheckConfig, { name, image, nodeFlags, container }: Program): k8s.PodSpec {
  return {
    serviceAccountName: `${config.name}-${name}`,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      runAsGroup: NOBODY,
      seccompProfile: { type: 'RuntimeDefault' },
    },
    containers: [
      {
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
      },
    ],
    volumes: [{ name: 'program', configMap: { name: config.name } }],
  };
}

import { ApiObject } from 'cdk8s';
import { CheckConfig, labelsOf } from './config';
import { jobSettingsOf, settingsOf, shortHash } from './expectations';
import { programPod } from './pods';
import { k8s } from '../kube/k8s';
import { Manifest } from '../kube/manifest';
import { apiServerEnv, envVars } from '../kube/pod';
import { ClusterModel } from '../model/cluster-model';
import { ConstructContext } from '../network/construct-context';

/** For pulling the image, and for the last attempt. */
const GRACE_SECONDS = 600;

// Argo CD starts wave 1 once the network and the agents are healthy.
const AFTER_THE_NETWORK = { 'argocd.argoproj.io/sync-wave': '1' };

function jobSpec(config: CheckConfig, model: ClusterModel): k8s.JobSpec {
  const env = envVars({
    SETTINGS: JSON.stringify(settingsOf(config, model)),
    JOB_SETTINGS: JSON.stringify(jobSettingsOf(config, model)),
    ...apiServerEnv(config.network._facts),
  });
  const spec: k8s.PodSpec = {
    ...programPod(config, { name: 'job', image: 'checkJob', nodeFlags: [], container: { env } }),
    // It has to run, and say what is wrong, where the pod network or its DNS does not work.
    hostNetwork: true,
    dnsPolicy: 'Default',
    restartPolicy: 'Never',
    // On the pod, since the Job's own deadline would also run while a new cluster has no ready node.
    activeDeadlineSeconds: config.timeoutSeconds + GRACE_SECONDS,
    tolerations: [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists', effect: 'NoSchedule' }],
  };
  const draft = { labels: labelsOf(config, 'job'), spec, requests: { cpu: '50m', memory: '64Mi' } };
  // It has no time to live: a Job that went away would show as a difference, and Argo CD or Flux would start it again.
  return { backoffLimit: 0, template: config.context.podTemplate(draft, config.job, 'job') };
}

/** The template for `kubectl create job --from`, suspended unless there is a schedule. */
export function cronJob(config: CheckConfig, model: ClusterModel): Manifest {
  const { name, namespace, schedule } = config;
  const labels = labelsOf(config, 'job');
  // Some versions of Argo CD would call the whole application suspended.
  const annotations = {
    ...AFTER_THE_NETWORK,
    ...(schedule === undefined && { 'argocd.argoproj.io/ignore-healthcheck': 'true' }),
  };
  return k8s.KubeCronJob.manifest({
    metadata: { name, namespace, labels, annotations },
    spec: {
      schedule: schedule ?? '@yearly',
      suspend: schedule === undefined,
      concurrencyPolicy: 'Forbid',
      failedJobsHistoryLimit: 3,
      jobTemplate: { metadata: { labels }, spec: jobSpec(config, model) },
    },
  });
}

/**
 * The Job that runs when the app is applied. A Job cannot be changed, so its name ends in a hash of itself and of the
 * network's other objects: a changed network gets a new run, and an unchanged one is left alone.
 */
export class GateJob extends ApiObject {
  private readonly context: ConstructContext;

  constructor(config: CheckConfig) {
    const { context, name, namespace } = config;
    const metadata = { name, namespace, labels: labelsOf(config, 'job'), annotations: AFTER_THE_NETWORK };
    super(
      context.construct,
      `Job.${namespace}.${name}`,
      context.lazyManifest((model) => k8s.KubeJob.manifest({ metadata, spec: jobSpec(config, model) })),
    );
    this.context = context;
    context.registerObject(this, namespace);
  }

  /** The name is made here, after the patches, which may change the pod too. */
  public toJson(): any {
    const json = super.toJson();
    const others = this.context.cluster
      .emittedObjects()
      .filter(({ kind }) => kind !== 'Job')
      .map(({ object }) => shortHash(object.toJson()));
    return {
      ...json,
      metadata: { ...json.metadata, name: `${json.metadata.name}-${shortHash([json, others.sort()])}` },
    };
  }
}

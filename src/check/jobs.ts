import { CheckConfig, labelsOf } from './config';
import { jobSettingsOf, settingsOf, shortHash } from './expectations';
import { programPod } from './pods';
import { CheckedObject } from '../kube/checked-object';
import { k8s } from '../kube/k8s';
import { Manifest, SYNC_WAVE } from '../kube/manifest';
import { apiServerEnv, envVars } from '../kube/pod';
import { ClusterModel } from '../model/cluster-model';
import { ConstructContext } from '../network/construct-context';

/** Time beyond `timeoutSeconds`, for pulling the image, and for a single attempt where `timeoutSeconds` is short. */
const GRACE_SECONDS = 600;

const REQUESTS = { cpu: '50m', memory: '64Mi' };

// Argo CD starts wave 1 once the network and the agents are healthy.
const AFTER_THE_NETWORK = { [SYNC_WAVE]: '1' };

function jobPod(config: CheckConfig, model: ClusterModel): k8s.PodSpec {
  const env = envVars({
    SETTINGS: JSON.stringify(settingsOf(config, model)),
    JOB_SETTINGS: JSON.stringify(jobSettingsOf(config, model)),
    ...apiServerEnv(config.network._facts),
  });
  return {
    ...programPod(config, { name: 'job', image: 'checkJob', nodeFlags: [], container: { env } }),
    // The Job has to run, and say what is wrong, even when the pod network or the cluster's DNS is broken.
    hostNetwork: true,
    dnsPolicy: 'Default',
    restartPolicy: 'Never',
    // The deadline is on the pod, because a Job's deadline would also run while a new cluster has no ready node.
    activeDeadlineSeconds: config.timeoutSeconds + GRACE_SECONDS,
    tolerations: [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists', effect: 'NoSchedule' }],
  };
}

function jobSpec(config: CheckConfig, model: ClusterModel): k8s.JobSpec {
  const draft = { labels: labelsOf(config, 'job'), spec: jobPod(config, model), requests: REQUESTS };
  // No ttlSecondsAfterFinished: Argo CD or Flux would see the deleted Job as drift, and start it again.
  return { backoffLimit: 0, template: config.context.podTemplate(draft, config.job, 'job') };
}

/** The template for `kubectl create job --from`, suspended unless there is a schedule. */
export function cronJob(config: CheckConfig, model: ClusterModel): Manifest {
  const { name, namespace, schedule } = config;
  const labels = labelsOf(config, 'job');
  // Some versions of Argo CD report the whole application as suspended if one CronJob is.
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
export class GateJob extends CheckedObject {
  private readonly context: ConstructContext;

  constructor(config: CheckConfig) {
    const { context, name, namespace } = config;
    const metadata = { name, namespace, labels: labelsOf(config, 'job'), annotations: AFTER_THE_NETWORK };
    const manifest = context.lazyManifest((model) => k8s.KubeJob.manifest({ metadata, spec: jobSpec(config, model) }));
    super(context.construct, `Job.${namespace}.${name}`, manifest);
    this.context = context;
    context.registerObject(this, namespace);
  }

  /** Adds the hash to the name here, after the JSON patches, because a patch may change the pod too. */
  public toJson(): any {
    const json = super.toJson();
    const otherObjects = this.context.cluster.emittedObjects().filter(({ kind }) => kind !== 'Job');
    const otherHashes = otherObjects.map(({ object }) => shortHash(object.toJson())).sort();
    const name = `${json.metadata.name}-${shortHash([json, otherHashes])}`;
    return { ...json, metadata: { ...json.metadata, name } };
  }
}

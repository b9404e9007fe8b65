import { InstallConfig } from './config';
import { KEEP_ON_PRUNE, KEY_PREFIX, Manifest } from '../../kube/manifest';
import { FIRST_MINOR_WITH_ADMISSION_POLICIES } from '../../model/facts';
import { ALLOW_DELETE_ANNOTATION } from '../../model/stored-keys';
import { ConstructContext } from '../../network/construct-context';
import { CRD_GROUP } from '../crds/built-in';

const API_VERSION = 'admissionregistration.k8s.io/v1';

const METADATA = {
  name: 'calico-delete-protection',
  annotations: KEEP_ON_PRUNE,
  // No admission policy can protect an admission policy. Without this, the `kubectl delete -f dist/` that is refused
  // would delete the protection, and a second one would succeed.
  finalizers: [`${KEY_PREFIX}/delete-protection`],
};

/** Makes the API server refuse to delete Calico's CRDs and pools, with which the address allocations would go. */
export function addDeleteProtection(context: ConstructContext, config: InstallConfig): void {
  const { deleteProtection, etcd, facts } = config;
  const hasPolicies = (facts.kubernetesMinor ?? 0) >= FIRST_MINOR_WITH_ADMISSION_POLICIES;
  if (deleteProtection && (etcd || !hasPolicies)) {
    const problem = etcd
      ? 'has nothing to protect, as the datastore is etcd; leave it out'
      : "needs Kubernetes 1.30; set the network's kubernetesVersion to that or later, or leave it out";
    context.propPath.at('deleteProtection').invalid(true, problem);
  }
  if (deleteProtection === false || etcd || !hasPolicies) return;

  context.addObject(policy());
  context.addObject({
    apiVersion: API_VERSION,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: METADATA,
    spec: { policyName: METADATA.name, validationActions: ['Deny'] },
  });
}

function policy(): Manifest {
  const deletes = (group: string, resource: string): object => ({
    apiGroups: [group],
    apiVersions: ['*'],
    operations: ['DELETE'],
    resources: [resource],
  });
  const isCalicos = `request.resource.resource == 'ippools' || oldObject.metadata.name.endsWith('.${CRD_GROUP}')`;
  return {
    apiVersion: API_VERSION,
    kind: 'ValidatingAdmissionPolicy',
    metadata: METADATA,
    spec: {
      failurePolicy: 'Fail',
      matchConstraints: {
        resourceRules: [deletes('apiextensions.k8s.io', 'customresourcedefinitions'), deletes(CRD_GROUP, 'ippools')],
      },
      matchConditions: [{ name: 'calico', expression: isCalicos }],
      validations: [
        {
          expression: `oldObject.metadata.?annotations[?'${ALLOW_DELETE_ANNOTATION}'].orValue('') == 'true'`,
          message:
            "deleting this loses Calico's address allocations or policies; " +
            `if you mean that, annotate it with ${ALLOW_DELETE_ANNOTATION}=true first`,
        },
      ],
    },
  };
}

import { MeshAgent, MeshLink } from './link';
import { k8s } from '../../kube/k8s';
import { Manifest, ObjectSink } from '../../kube/manifest';

// The right to patch nodes/status covers every Node, including its annotations, labels and addresses. RBAC cannot
// narrow that right, so ValidatingAdmissionPolicies do.

const API_VERSION = 'admissionregistration.k8s.io/v1';

interface Validation {
  readonly expression: string;
  readonly message: string;
}

const ONLY_OWN_NODE: Validation = {
  // A token that is not bound to a pod names no node, and so fails too.
  expression:
    "request.userInfo.extra[?'authentication.kubernetes.io/node-name'][?0].orValue('') == object.metadata.name",
  message: 'this account may change only the Node that its pod runs on',
};

function admissionPolicy(name: string, account: k8s.Subject, validations: Validation[]): Manifest {
  const username = `system:serviceaccount:${account.namespace}:${account.name}`;
  const nodeUpdates = {
    apiGroups: [''],
    apiVersions: ['v1'],
    operations: ['UPDATE'],
    resources: ['nodes', 'nodes/status'],
  };
  return {
    apiVersion: API_VERSION,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name },
    spec: {
      failurePolicy: 'Fail',
      matchConstraints: { resourceRules: [nodeUpdates] },
      matchConditions: [{ name: 'account', expression: `request.userInfo.username == '${username}'` }],
      variables: [
        { name: 'now', expression: 'object.metadata.?annotations.orValue({})' },
        { name: 'was', expression: 'oldObject.metadata.?annotations.orValue({})' },
      ],
      validations,
    },
  };
}

function admissionPolicyBinding(name: string): Manifest {
  return {
    apiVersion: API_VERSION,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name },
    spec: { policyName: name, validationActions: ['Deny'] },
  };
}

function addPolicy(sink: ObjectSink, name: string, account: k8s.Subject, validations: Validation[]): void {
  sink.addObject(admissionPolicy(name, account, validations));
  sink.addObject(admissionPolicyBinding(name));
}

function otherAnnotationsUnchanged(keys: string[]): Validation {
  const isOurs = `k in [${keys.map((key) => `'${key}'`).join(', ')}]`;
  const hasOldValue = 'k in variables.was && variables.was[k] == variables.now[k]';
  const noneAddedOrChanged = `variables.now.all(k, ${isOurs} || (${hasOldValue}))`;
  const noneRemoved = `variables.was.all(k, ${isOurs} || k in variables.now)`;
  return {
    expression: `${noneAddedOrChanged} && ${noneRemoved}`,
    message: `this account may change no annotation but ${keys.join(' and ')}`,
  };
}

function restOfNodeUnchanged(keys: string[]): Validation {
  const metadataUnchanged = ['labels', 'ownerReferences', 'finalizers'].map(
    (field) => `object.metadata.?${field} == oldObject.metadata.?${field}`,
  );
  return {
    expression: [...metadataUnchanged, 'object.status == oldObject.status'].join(' && '),
    message: `this account may change nothing of a Node but the annotations ${keys.join(' and ')}`,
  };
}

function annotationUnchanged(key: string): Validation {
  return {
    expression: `variables.now[?'${key}'] == variables.was[?'${key}']`,
    message: `this account may not change the annotation ${key}`,
  };
}

/** Lets the mesh's agent change its own Node's public key and addresses annotations, and nothing else. */
export function confineAgent(sink: ObjectSink, name: string, account: k8s.Subject, agent: MeshAgent): void {
  const keys = [agent.annotations.key, agent.annotations.addresses];
  addPolicy(sink, name, account, [ONLY_OWN_NODE, otherAnnotationsUnchanged(keys), restOfNodeUnchanged(keys)]);
}

/**
 * A pod network's ServiceAccount may patch Nodes too. This limits the account to its own Node, and keeps it from
 * changing the mesh's annotations.
 */
export function confineOnMesh(sink: ObjectSink, mesh: MeshLink | undefined, account: k8s.Subject): void {
  if (!mesh?.agent?.admissionPolicy) return;
  const meshAnnotationsUnchanged = Object.values(mesh.agent.annotations).map(annotationUnchanged);
  addPolicy(sink, `${account.name}-own-node`, account, [ONLY_OWN_NODE, ...meshAnnotationsUnchanged]);
}

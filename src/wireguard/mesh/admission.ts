import { MeshAgent, MeshLink } from './link';
import { k8s } from '../../kube/k8s';
import { ObjectSink } from '../../kube/manifest';

// The right to patch nodes/status covers every Node, and its annotations, labels and addresses too. RBAC cannot narrow that.

interface Validation {
  readonly expression: string;
  readonly message: string;
}

const OWN_NODE: Validation = {
  // A token that is not bound to a pod names no node, and so fails too.
  expression:
    "request.userInfo.extra[?'authentication.kubernetes.io/node-name'][?0].orValue('') == object.metadata.name",
  message: 'this account may change only the Node that its pod runs on',
};

function addPolicy(
  sink: ObjectSink,
  name: string,
  { namespace, name: account }: k8s.Subject,
  validations: Validation[],
): void {
  const apiVersion = 'admissionregistration.k8s.io/v1';
  sink.addObject({
    apiVersion,
    kind: 'ValidatingAdmissionPolicy',
    metadata: { name },
    spec: {
      failurePolicy: 'Fail',
      matchConstraints: {
        resourceRules: [
          { apiGroups: [''], apiVersions: ['v1'], operations: ['UPDATE'], resources: ['nodes', 'nodes/status'] },
        ],
      },
      matchConditions: [
        { name: 'account', expression: `request.userInfo.username == 'system:serviceaccount:${namespace}:${account}'` },
      ],
      variables: [
        { name: 'now', expression: 'object.metadata.?annotations.orValue({})' },
        { name: 'was', expression: 'oldObject.metadata.?annotations.orValue({})' },
      ],
      validations,
    },
  });
  sink.addObject({
    apiVersion,
    kind: 'ValidatingAdmissionPolicyBinding',
    metadata: { name },
    spec: { policyName: name, validationActions: ['Deny'] },
  });
}

/** Lets the mesh's agent change its own Node's key, and nothing else. */
export function confineAgent(
  sink: ObjectSink,
  name: string,
  account: k8s.Subject,
  { annotations: { key } }: MeshAgent,
): void {
  addPolicy(sink, name, account, [
    OWN_NODE,
    {
      expression:
        `variables.now.all(k, k == '${key}' || (k in variables.was && variables.was[k] == variables.now[k])) && ` +
        `variables.was.all(k, k == '${key}' || k in variables.now)`,
      message: `this account may change no annotation but ${key}`,
    },
    {
      expression: [
        ...['labels', 'ownerReferences', 'finalizers'].map(
          (field) => `object.metadata.?${field} == oldObject.metadata.?${field}`,
        ),
        'object.status == oldObject.status',
      ].join(' && '),
      message: `this account may change nothing of a Node but the annotation ${key}`,
    },
  ]);
}

/** Keeps a pod network's account, which may also patch Nodes, to its own Node and away from the mesh's annotations. */
export function confineOnMesh(sink: ObjectSink, mesh: MeshLink | undefined, account: k8s.Subject): void {
  if (!mesh?.agent?.admissionPolicy) return;
  addPolicy(sink, `${account.name}-own-node`, account, [
    OWN_NODE,
    ...Object.values(mesh.agent.annotations).map((key) => ({
      expression: `variables.now[?'${key}'] == variables.was[?'${key}']`,
      message: `this account may not change the annotation ${key}`,
    })),
  ]);
}

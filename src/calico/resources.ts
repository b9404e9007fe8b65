import { ApiObject } from 'cdk8s';
import { Construct } from 'constructs';
import { CalicoCapabilities } from './capabilities';
import { Manifest } from '../kube/manifest';
import { ConstructContext } from '../network/construct-context';

// How an add-on joins a Calico, and emits Calico's resources.

/**
 * The context of a construct that was given `calico`. Refuses an install whose resources cannot be Kubernetes objects.
 */
export function addOnContext(calico: CalicoCapabilities, construct: Construct): ConstructContext {
  const context = calico.context.forDependent(construct, 'calico');
  if (calico.datastore === 'etcd') {
    const problem =
      'keeps its data in etcd, where this cannot be a Kubernetes object; use calicoctl, or the Kubernetes datastore';
    context.propPath.at('calico').invalid(calico.context.path, problem);
  }
  return context;
}

/**
 * Emits a resource in the install's API group. A cluster-scoped resource is applied before calico-node. A namespaced
 * resource keeps its place in the file, because its Namespace may come just before it.
 */
export function addResource(calico: CalicoCapabilities, context: ConstructContext, manifest: Manifest): ApiObject {
  const object = context.addObject({ ...manifest, apiVersion: calico.apiGroup });
  if (manifest.metadata.namespace === undefined) calico.addOns.startupObjects.add(object, object);
  return object;
}

/** Emits the one resource that a construct stands for, which `ApiObject.of` then finds. */
export function addMainResource(calico: CalicoCapabilities, context: ConstructContext, manifest: Manifest): ApiObject {
  const object = addResource(calico, context, manifest);
  context.construct.node.defaultChild = object;
  return object;
}

import { ApiObject, Lazy } from 'cdk8s';
import { Construct } from 'constructs';
import { CalicoCapabilities } from './capabilities';
import { checkSpec } from './line-checks';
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

/** Emits one of a construct's resources in the install's API group. */
export function addResource(calico: CalicoCapabilities, context: ConstructContext, manifest: Manifest): ApiObject {
  return orderForStartup(calico, manifest, context.addObject(resourceManifest(calico, context, manifest)));
}

/** Emits the only resource of a construct, which `ApiObject.of` then finds. */
export function addMainResource(calico: CalicoCapabilities, context: ConstructContext, manifest: Manifest): ApiObject {
  return orderForStartup(calico, manifest, context.addMainObject(resourceManifest(calico, context, manifest)));
}

/** The manifest in the install's API group. Refuses a spec that the install's line would not store as it is. */
export function resourceManifest(calico: CalicoCapabilities, context: ConstructContext, manifest: Manifest): Manifest {
  // A lazy spec is derived from claims, and not from this construct's props.
  if (!(manifest.spec instanceof Lazy)) checkSpec(calico.version, manifest.kind, manifest.spec, context.propPath);
  return { ...manifest, apiVersion: calico.apiGroup };
}

/**
 * A cluster-scoped resource is applied before calico-node. A namespaced resource keeps its place in the file, because
 * its Namespace may come just before it.
 */
function orderForStartup({ addOns }: CalicoCapabilities, { metadata }: Manifest, object: ApiObject): ApiObject {
  if (metadata.namespace === undefined) addOns.startupObjects.add(object, object);
  return object;
}

import { CALICO_CRD_GROUP, groupOf } from '../analysis/input/objects';
import { describeObject, ObjectRef } from '../model/cluster-model';

/** A Kubernetes object as JSON. Only its type and metadata have been checked. */
export interface KubeObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string; readonly [field: string]: any };
  readonly [field: string]: any;
}

export const CALICO_GROUPS: readonly string[] = [CALICO_CRD_GROUP, 'projectcalico.org'];

const CONTROLLER_KINDS = ['DaemonSet', 'Deployment', 'StatefulSet'];

export function refOf({ apiVersion, kind, metadata: { namespace, name } }: KubeObject): ObjectRef {
  return { apiGroup: groupOf(apiVersion), kind, namespace, name };
}

export function keyOfRef({ apiGroup, kind, namespace = '', name }: ObjectRef): string {
  return `${apiGroup}/${kind}/${namespace}/${name}`;
}

export function keyOf(object: KubeObject): string {
  return keyOfRef(refOf(object));
}

/** Such as `DaemonSet kube-system/calico-node`. */
export function titleOf(object: KubeObject): string {
  return describeObject(refOf(object));
}

export function isCalico({ apiVersion }: KubeObject): boolean {
  return CALICO_GROUPS.includes(groupOf(apiVersion));
}

export function isSecret({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === 'v1' && kind === 'Secret';
}

/** Whether the object keeps pods running, and replaces them when its template changes. */
export function isController({ apiVersion, kind }: KubeObject): boolean {
  return groupOf(apiVersion) === 'apps' && CONTROLLER_KINDS.includes(kind);
}

export function isJob({ apiVersion, kind }: KubeObject): boolean {
  return groupOf(apiVersion) === 'batch' && kind === 'Job';
}

export function containersOf(workload: KubeObject): any[] {
  return workload.spec?.template?.spec?.containers ?? [];
}

export function isMap(value: unknown): value is Record<string, any> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Objects by their identity. Of two with the same identity, the later one counts. */
export class ObjectSet {
  private readonly byKey: ReadonlyMap<string, KubeObject>;
  public readonly all: readonly KubeObject[];

  constructor(objects: readonly KubeObject[]) {
    this.byKey = new Map(objects.map((object) => [keyOf(object), object]));
    this.all = [...this.byKey.values()];
  }

  public get(ref: ObjectRef): KubeObject | undefined {
    return this.byKey.get(keyOfRef(ref));
  }

  /** The set's own version of an object. */
  public versionOf(object: KubeObject): KubeObject | undefined {
    return this.byKey.get(keyOf(object));
  }

  public ofKind(kind: string): KubeObject[] {
    return this.all.filter((object) => object.kind === kind);
  }

  /** Calico's objects of a kind, in either of its API groups. */
  public ofCalicoKind(kind: string): KubeObject[] {
    return this.ofKind(kind).filter(isCalico);
  }

  public configMap(namespace: string | undefined, name: string): KubeObject | undefined {
    return this.get({ apiGroup: '', kind: 'ConfigMap', namespace, name });
  }

  public changed(written: readonly KubeObject[], removed: readonly KubeObject[] = []): ObjectSet {
    const removedKeys = new Set(removed.map(keyOf));
    return new ObjectSet([...this.all.filter((object) => !removedKeys.has(keyOf(object))), ...written]);
  }
}

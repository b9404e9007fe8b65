import { gunzipSync, gzipSync } from 'zlib';
import { Kubectl } from './kubectl';
import { keyOfRef, KubeObject, titleOf } from './objects';
import { list, optionalString, someFields, string } from '../analysis/input/fields';
import { ObjectRef } from '../model/cluster-model';
import { sortedBy } from '../values/lists';
import { PropPath } from '../values/prop-path';

// A stored format: see docs/plan-and-apply.md.

/** It exists in every cluster, and cannot be deleted. */
export const INVENTORY_NAMESPACE = 'kube-system';
const INVENTORY_LABEL = 'cdk8s-netfabric/inventory';
const FORMAT = '1';
const OBJECTS_KEY = 'objects.json.gz';
const MAX_UNPACKED_BYTES = 64 * 2 ** 20;

export interface InventoryEntry extends ObjectRef {
  /** Undefined until the apply that creates the object has ended. */
  readonly uid?: string;
}

/** The objects that `apply` has put in a cluster under one `--name`. */
export interface Inventory {
  readonly name: string;
  /** False from the first write of an apply until its last. */
  readonly isComplete: boolean;
  readonly entries: readonly InventoryEntry[];
}

const entryList = list(
  someFields({ apiGroup: string, kind: string, namespace: optionalString, name: string, uid: optionalString }),
);

/** Each inventory applies under its own name, so that two apps can each set some fields of one object. */
export function fieldManagerOf(inventoryName: string): string {
  return `cdk8s-netfabric/${inventoryName}`;
}

export async function readInventories(kubectl: Kubectl): Promise<Inventory[]> {
  const args = ['configmaps', `--namespace=${INVENTORY_NAMESPACE}`, `--selector=${INVENTORY_LABEL}`];
  return (await kubectl.get(args)).map(parseInventory);
}

function parseInventory(configMap: KubeObject): Inventory {
  const { metadata, data = {}, binaryData = {} } = configMap;
  const path = new PropPath(`the inventory ${titleOf(configMap)}`);
  if (data.format !== FORMAT) path.at('format').invalid(data.format, 'is unknown; update cdk8s-netfabric');
  try {
    const json = gunzipSync(Buffer.from(binaryData[OBJECTS_KEY], 'base64'), { maxOutputLength: MAX_UNPACKED_BYTES });
    const entries = entryList(JSON.parse(json.toString()), path);
    return { name: metadata.labels[INVENTORY_LABEL], isComplete: data.state === 'complete', entries };
  } catch {
    return path.at(OBJECTS_KEY).error('is damaged; delete that ConfigMap, and the next apply adopts its objects anew');
  }
}

export function inventoryManifest({ name, isComplete, entries }: Inventory): KubeObject {
  const json = JSON.stringify(sortedBy(entries, keyOfRef));
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `cdk8s-netfabric.${name}`, namespace: INVENTORY_NAMESPACE, labels: { [INVENTORY_LABEL]: name } },
    data: { format: FORMAT, state: isComplete ? 'complete' : 'applying' },
    binaryData: { [OBJECTS_KEY]: gzipSync(json).toString('base64') },
  };
}

// Short ways to write the manifests of a small cluster, and to put them in files.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'fs';
import { tmpdir } from 'os';
import { dirname, join } from 'path';
import { stringify } from 'yaml';

export const CALICO = 'crd.projectcalico.org/v1';

/** @param id `name`, or `namespace/name` */
export function manifest(apiVersion: string, kind: string, id: string, spec?: object, labels?: object): any {
  const [name, namespace] = id.split('/').reverse();
  return { apiVersion, kind, metadata: { name, namespace, labels }, spec };
}

/** Its pods have the label `app`, with its name. */
export function deployment(id: string, podSpec: object = {}, labels: object = {}): any {
  const metadata = { labels: { app: id.split('/').at(-1), ...labels } };
  return manifest('apps/v1', 'Deployment', id, { template: { metadata, spec: podSpec } });
}

export function service(id: string, port: number, targetPort: number | string, more: object = {}): any {
  return manifest('v1', 'Service', id, { selector: { app: id.split('/')[1] }, ports: [{ port, targetPort }], ...more });
}

/** A policy of Calico's, which is global if `id` has no namespace. It governs the directions that it has a list for. */
export function calicoPolicy(id: string, selector: string, spec: any): any {
  const types = [...(spec.ingress ? ['Ingress'] : []), ...(spec.egress ? ['Egress'] : [])];
  return manifest(CALICO, id.includes('/') ? 'NetworkPolicy' : 'GlobalNetworkPolicy', id, { selector, types, ...spec });
}

export function kubernetesPolicy(id: string, app: string, spec: object): any {
  return manifest('networking.k8s.io/v1', 'NetworkPolicy', id, { podSelector: { matchLabels: { app } }, ...spec });
}

export const ALLOW = { action: 'Allow' };
export const DENY = { action: 'Deny' };
export const PASS = { action: 'Pass' };
export const from = (app: string) => ({ source: { selector: `app == '${app}'` } });
export const tcp = (...ports: (number | string)[]) => ({ protocol: 'TCP', destination: { ports } });

export const SHOP = [
  manifest('v1', 'Namespace', 'shop'),
  deployment('shop/web'),
  deployment('shop/api'),
  deployment('shop/db', { containers: [{ ports: [{ name: 'sql', containerPort: 5432 }] }] }),
];

export const AUTOMATIC_HOST_ENDPOINTS = manifest(CALICO, 'KubeControllersConfiguration', 'default', {
  controllers: { node: { hostEndpoint: { autoCreate: 'Enabled' } } },
});

const root = mkdtempSync(join(tmpdir(), 'netfabric-manifests-'));
afterAll(() => rmSync(root, { recursive: true }));

export function yamlOf(objects: readonly object[]): string {
  return objects.map((object) => stringify(object, { version: '1.1' })).join('---\n');
}

/** Writes a new folder, which lasts until the test file ends. */
export function folderOf(files: Record<string, string>): string {
  const folder = mkdtempSync(join(root, 'in-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

export function fileOf(content: string | readonly object[]): string {
  return join(folderOf({ 'in.yaml': typeof content === 'string' ? content : yamlOf(content) }), 'in.yaml');
}

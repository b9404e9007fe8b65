import { ApiObject, Chart } from 'cdk8s';
import { registerAddOnChecks } from './add-on-checks';
import { InstallConfig } from './config';
import { addDeleteProtection } from './delete-protection';
import { addKubeControllers, kubeControllersSpec } from './kube-controllers';
import { addNodeDaemonSets, NodeCompanion } from './node';
import { addRbac } from './rbac';
import { configMapName, settingsData } from './settings';
import { addTypha } from './typha';
import { applyBefore } from '../../kube/apply-order';
import { k8s } from '../../kube/k8s';
import { ConstructContext } from '../../network/construct-context';
import { AddOns } from '../add-ons';
import { CalicoApiGroup } from '../api-group';
import { BgpCapability, CalicoCapabilities, IpamCapability } from '../capabilities';
import { addCrdChart } from '../crds/calico-crds';
import { createDefaultObjects } from '../default-objects';
import { BGP_PORT } from '../ports';

/** What `Calico` and `Canal` get back from their install. */
export interface ManifestInstall {
  readonly calico: CalicoCapabilities;
  readonly crdChart?: Chart;
}

/** Emits the objects that Calico and Canal share, in apply order: CRDs, RBAC, settings, workloads. */
export function install(
  context: ConstructContext,
  config: InstallConfig,
  companion: NodeCompanion = {},
): ManifestInstall {
  const { facts, felixObject, typha } = config;
  const calico = capabilitiesOf(context, config);
  registerAddOnChecks(calico);

  const crdChart = addCrdChart(context, config.crds, config.version, facts.kubernetesMinor);
  addDeleteProtection(context, config);
  addRbac(context, config);
  companion.prepare?.();
  if (felixObject) {
    calico.defaults.felix.set(calico, context, felixObject);
    calico.defaults.kubeControllers.set(calico, context, kubeControllersSpec(config));
  }

  const data = { ...settingsData(config), ...companion.settings };
  const configMap = addConfigMap(context, config, data);
  // Workloads go here: whatever is added after the ConfigMap is applied after it, and so after the settings.
  if (typha) addTypha(context, config, typha);
  addNodeDaemonSets(calico, config, data, companion);
  addKubeControllers(context, config);
  startAfterSettings(calico, configMap);
  return { calico, crdChart };
}

function addConfigMap(context: ConstructContext, config: InstallConfig, data: Record<string, string>): ApiObject {
  const metadata = { name: configMapName(config), namespace: config.namespace };
  return context.addObject(k8s.KubeConfigMap.manifest({ metadata, data }));
}

/** Orders the workloads after the ConfigMap, and the ConfigMap after the pools, peers and policies of its chart. */
function startAfterSettings({ context, addOns }: CalicoCapabilities, configMap: ApiObject): void {
  const { children } = context.construct.node;
  const workloads = children.slice(children.indexOf(configMap) + 1);
  for (const workload of workloads) workload.node.addDependency(configMap);
  context.arrange(() => applyBefore(addOns.startupObjects.list(), configMap));
}

function capabilitiesOf(context: ConstructContext, config: InstallConfig): CalicoCapabilities {
  const { facts, namespace, names } = config;
  const addOns = new AddOns();
  return {
    context,
    facts,
    version: config.version,
    tierPrefixedNames: config.tierPrefixedNames,
    apiGroup: CalicoApiGroup.CRD_V1,
    datastore: config.etcd ? 'etcd' : 'kubernetes',
    bgp: bgpOf(config),
    waitsForBgpPasswords: true,
    ipam: ipamOf(config),
    typha: config.typha ? 'on' : 'off',
    nodeAccount: { namespace, name: names.node },
    namespaces: [namespace],
    customVariables: {
      calicoNode: Object.keys(config.calicoNode.env),
      kubeControllers: Object.keys(config.kubeControllers.env),
    },
    defaultsOwner: 'app',
    defaults: createDefaultObjects(addOns),
    addOns,
    felixSettings: () => config.felix,
  };
}

function bgpOf({ routing, facts }: InstallConfig): BgpCapability {
  if (!routing) return { state: 'off', howToEnable: 'use Calico with its bgp prop in place of Canal' };
  if (!routing.runsBird) return { state: 'off', howToEnable: 'set its bgp prop, to {} for the defaults' };
  return { state: 'on', port: routing.bgp?.listenPort ?? BGP_PORT, families: facts.families };
}

function ipamOf({ routing, podMtu }: InstallConfig): IpamCapability {
  if (!routing) return { kind: 'nodePodCidr' };
  const { defaultPools, encapsulation, overhead } = routing;
  return { kind: 'pools', defaultPools, encapsulation, maxTunnelOverhead: overhead, podMtu };
}

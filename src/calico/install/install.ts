import { Chart } from 'cdk8s';
import { InstallConfig } from './config';
import { addKubeControllers, kubeControllersSpec } from './kube-controllers';
import { addNodeDaemonSets, NodeCompanion } from './node';
import { addRbac } from './rbac';
import { configMapName, settingsData } from './settings';
import { addTypha } from './typha';
import { k8s } from '../../kube/k8s';
import { LedgerPage } from '../../network/page';
import { CalicoApiGroup } from '../api-group';
import { CalicoContext } from '../context';
import { addCrdChart } from '../crds/calico-crds';

/** Emits what Calico and Canal share, in the order in which it must be applied: CRDs, RBAC, settings, and workloads last. */
export function install(page: LedgerPage, config: InstallConfig, companion: NodeCompanion = {}): { context: CalicoContext; crdChart?: Chart } {
  const { facts, namespace, names, felixObject, typha } = config;
  const crdChart = addCrdChart(page, config.crds, facts.kubernetesMinor);
  addRbac(page, config);
  companion.prepare?.();

  const context = new CalicoContext(page, { apiGroup: CalicoApiGroup.CRD_V1, facts, install: config, nodeAccount: { namespace, name: names.node } });
  if (felixObject) {
    context.defaults.set(page, 'FelixConfiguration', () => felixObject);
    context.defaults.set(page, 'KubeControllersConfiguration', () => kubeControllersSpec(config));
  }
  const data = { ...settingsData(config), ...companion.settings };
  page.addObject(k8s.KubeConfigMap.manifest({ metadata: { name: configMapName(config), namespace }, data }));

  if (typha) addTypha(page, config, typha);
  addNodeDaemonSets(page, config, data, companion);
  addKubeControllers(page, config);
  return { context, crdChart };
}

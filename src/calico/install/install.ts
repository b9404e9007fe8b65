import { Chart } from 'cdk8s';
import { InstallConfig } from './config';
import { addKubeControllers, kubeControllersSpec } from './kube-controllers';
import { addNodeDaemonSets, NodeCompanion } from './node';
import { addRbac } from './rbac';
import { configMapName, settingsData } from './settings';
import { addTypha } from './typha';
import { k8s } from '../../kube/k8s';
import { ConstructContext } from '../../network/construct-context';
import { CalicoApiGroup } from '../api-group';
import { CalicoContext } from '../context';
import { addCrdChart } from '../crds/calico-crds';

/** Emits what Calico and Canal share, in the order in which it must be applied: CRDs, RBAC, settings, and workloads last. */
export function install(context: ConstructContext, config: InstallConfig, companion: NodeCompanion = {}): { calico: CalicoContext; crdChart?: Chart } {
  const { facts, namespace, names, felixObject, typha } = config;
  const crdChart = addCrdChart(context, config.crds, facts.kubernetesMinor);
  addRbac(context, config);
  companion.prepare?.();

  const calico = new CalicoContext(context, { apiGroup: CalicoApiGroup.CRD_V1, facts, install: config, nodeAccount: { namespace, name: names.node } });
  if (felixObject) {
    calico.defaults.set(context, 'FelixConfiguration', () => felixObject);
    calico.defaults.set(context, 'KubeControllersConfiguration', () => kubeControllersSpec(config));
  }
  const data = { ...settingsData(config), ...companion.settings };
  context.addObject(k8s.KubeConfigMap.manifest({ metadata: { name: configMapName(config), namespace }, data }));

  if (typha) addTypha(context, config, typha);
  addNodeDaemonSets(context, config, data, companion);
  addKubeControllers(context, config);
  return { calico, crdChart };
}

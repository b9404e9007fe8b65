import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { CalicoBase } from '../calico/calico-base';
import { CalicoCapabilities } from '../calico/capabilities';
import { CalicoClient } from '../calico/identity';
import { InstallConfig, resolveInstall } from '../calico/install/config';
import { kubeconfigOf } from '../calico/install/identities';
import { install } from '../calico/install/manifest';
import { InstallNames } from '../calico/install/names';
import { configMapName } from '../calico/install/settings';
import { CalicoInstallProps, INSTALL_FIELDS } from '../calico/install-props';
import {
  FLANNELD_REQUESTS,
  FLANNELD_RULES,
  flanneldContainer,
  flanneldFiles,
  flanneldVolumes,
  guardInitContainers,
} from '../flannel/flanneld';
import { resolveFlanneld } from '../flannel/flanneld-config';
import { FLANNELD_FIELDS, FlanneldProps } from '../flannel/flanneld-props';
import { propPathOf } from '../kube/component';
import { containerResources } from '../kube/pod';
import { addClusterRole } from '../kube/rbac';
import { ContainerResources, WORKLOAD_FIELDS } from '../kube/workload-options';
import { struct } from '../values/parse';
import { confineOnMesh } from '../wireguard/mesh/admission';

/** Props of `Canal`. Every Node needs a `spec.podCIDR` within the network's pod range. */
export interface CanalProps extends CalicoInstallProps, FlanneldProps {
  /**
   * Requests and limits of the flanneld container, which shares calico-node's pod.
   *
   * @default - requests of 100m and 50Mi, and no limits
   */
  readonly flanneldResources?: ContainerResources;
}

const parseProps = struct<CanalProps>()({
  ...INSTALL_FIELDS,
  ...FLANNELD_FIELDS,
  flanneldResources: WORKLOAD_FIELDS.resources,
});

const NAMES: InstallNames = { node: 'canal', nodeBinding: 'canal-calico', cniAccount: 'canal', variant: 'canal' };

/** Calico's network policy on Flannel's network, in one pod on each node. It goes wherever a `calico` prop is taken. */
export class Canal extends CalicoBase {
  /** The chart with the CRDs, `<chart>-crds`, if any are emitted. Apply its file first. */
  public readonly crdChart?: Chart;
  /** The namespace of its pods. */
  public readonly namespace: string;
  /** The pods' MTU. Felix knows nothing of Flannel's overhead, so it is always written out. */
  public readonly podMtu: number;

  /** @internal */
  public readonly _capabilities: CalicoCapabilities;
  private readonly config: InstallConfig;

  constructor(scope: Construct, id: string, props: CanalProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const container = { env: {}, resources: parsed.flanneldResources };
    const flanneld = resolveFlanneld(context, parsed.network, parsed, {
      name: 'Canal',
      enforcesPolicy: true,
      podInterfaces: ['cali*'],
      needsPodMtu: true,
      blackholeRoute: true,
      nodeSelector: parsed.calicoNode.nodeSelector,
      container,
    });
    this.podMtu = flanneld.mtu.pods!;
    // A reboot clears the guards but not the CNI file. It clears this file too, which flanneld writes only once they stand.
    const readyFile = flanneld.guards && '/run/flannel/subnet.env';
    const config = resolveInstall(context, parsed, { names: NAMES, podMtu: this.podMtu, readyFile });
    const account = { kind: 'ServiceAccount', name: NAMES.node, namespace: config.namespace };
    const { calico, crdChart } = install(context, config, {
      prepare: () => {
        confineOnMesh(context, flanneld.underlay.mesh, account);
        addClusterRole(context, 'flannel', [...FLANNELD_RULES], [account], 'canal-flannel');
      },
      settings: flanneldFiles(flanneld),
      initContainers: guardInitContainers(flanneld),
      containers: [{ ...flanneldContainer(flanneld), resources: containerResources(FLANNELD_REQUESTS, container) }],
      volumes: flanneldVolumes(flanneld, configMapName(config)),
    });
    this._capabilities = calico;
    this.config = config;
    this.crdChart = crdChart;
    this.namespace = config.namespace;
  }

  /** The kubeconfig of one of `identities`. It names certificate and token files, holds no key, and needs the network's `apiServer`. */
  public kubeconfig(client: CalicoClient): string {
    return kubeconfigOf(this.config, client, propPathOf(this).at('kubeconfig'));
  }
}

import { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import { CalicoBase } from '../calico/calico-base';
import { CalicoCapabilities } from '../calico/capabilities';
import { CalicoClient } from '../calico/identity';
import { InstallConfig, resolveInstall } from '../calico/install/config';
import { kubeconfigOf } from '../calico/install/identities';
import { install } from '../calico/install/manifest-install';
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
import { FlanneldConfig, resolveFlanneld } from '../flannel/flanneld-config';
import { FLANNELD_FIELDS, FlanneldProps } from '../flannel/flanneld-props';
import { propPathOf } from '../kube/component';
import { k8s } from '../kube/k8s';
import { containerResources } from '../kube/pod';
import { addClusterRole } from '../kube/rbac';
import { ContainerResources, WORKLOAD_FIELDS } from '../kube/workload-options';
import { ConstructContext } from '../network/construct-context';
import { struct } from '../values/parse';
import { confineOnMesh } from '../wireguard/mesh/admission';

/** Props of `Canal`. Every Node needs a `spec.podCIDR` within the network's `podCidrs`. */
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

type Props = ReturnType<typeof parseProps>;

const NAMES: InstallNames = { node: 'canal', nodeBinding: 'canal-calico', cniAccount: 'canal', variant: 'canal' };

/**
 * Installs Calico's network policy on Flannel's network, in one pod on each node. Pass a `Canal` to any construct that
 * takes a `calico` prop.
 */
export class Canal extends CalicoBase {
  /** The chart with the CRDs, `<chart>-crds`, if any are emitted. Apply its file first. */
  public readonly crdChart?: Chart;
  /** The namespace of Canal's pods. */
  public readonly namespace: string;
  /** The pod MTU. Always set explicitly, because Felix does not know Flannel's overhead. */
  public readonly podMtu: number;

  /** @internal */
  public readonly _capabilities: CalicoCapabilities;
  private readonly config: InstallConfig;

  constructor(scope: Construct, id: string, props: CanalProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const context = parsed.network._contextOf(this);
    const flanneld = resolveCanalFlanneld(context, parsed);
    const podMtu = flanneld.mtu.pods!;
    // A reboot clears the guards but keeps the conflist. It also clears subnet.env, which flanneld writes only once the
    // guards are back, so pods wait for that file.
    const readyFile = flanneld.guards && '/run/flannel/subnet.env';
    const config = resolveInstall(context, parsed, { names: NAMES, podMtu, readyFile });
    const { calico, crdChart } = install(context, config, {
      prepare: () => addFlanneldRbac(context, flanneld, config.namespace),
      settings: flanneldFiles(flanneld),
      initContainers: guardInitContainers(flanneld),
      containers: [flanneldSidecar(flanneld, parsed)],
      volumes: flanneldVolumes(flanneld, configMapName(config)),
    });

    this.podMtu = podMtu;
    this._capabilities = calico;
    this.config = config;
    this.crdChart = crdChart;
    this.namespace = config.namespace;
  }

  /**
   * Returns the kubeconfig of a client in `identities`. The kubeconfig refers to certificate and token files, and
   * contains no key. Requires the network's `apiServer`.
   */
  public kubeconfig(client: CalicoClient): string {
    return kubeconfigOf(this.config, client, propPathOf(this).at('kubeconfig'));
  }
}

function resolveCanalFlanneld(context: ConstructContext, props: Props): FlanneldConfig {
  return resolveFlanneld(context, props.network, props, {
    name: 'Canal',
    enforcesPolicy: true,
    podInterfaces: ['cali*'],
    needsPodMtu: true,
    blackholeRoute: true,
    nodes: props.calicoNode,
    container: { env: {}, resources: props.flanneldResources },
  });
}

/** flanneld runs under the ServiceAccount of the pod that it shares with calico-node. */
function addFlanneldRbac(context: ConstructContext, flanneld: FlanneldConfig, namespace: string): void {
  const account = { kind: 'ServiceAccount', name: NAMES.node, namespace };
  confineOnMesh(context, flanneld.underlay.mesh, account);
  addClusterRole(context, 'flannel', [...FLANNELD_RULES], [account], 'canal-flannel');
}

function flanneldSidecar(flanneld: FlanneldConfig, props: Props): k8s.Container {
  const resources = containerResources(FLANNELD_REQUESTS, { resources: props.flanneldResources });
  return { ...flanneldContainer(flanneld), resources };
}

import { Construct } from 'constructs';
import { bgpContext } from './add-on';
import { claimBgpListener, setBgpConfiguration } from './configuration';
import { BGP_FIELDS, CalicoBgpOptions, checkBgpOptions } from './options';
import { Component, propPathOf } from '../../kube/component';
import { ConstructContext } from '../../network/construct-context';
import { struct } from '../../values/parse';
import { calicoCapabilities, ICalico } from '../calico-base';
import { CalicoCapabilities } from '../capabilities';

/** Props of `CalicoBgpSettings`. A prop that is not given keeps the value that it has in the cluster. */
export interface CalicoBgpSettingsProps extends CalicoBgpOptions {
  /** The result of `Calico.fromExisting`. A `Calico` takes the same settings as its `bgp` prop. */
  readonly calico: ICalico;
}

const parseProps = struct<CalicoBgpSettingsProps>()({ calico: calicoCapabilities, ...BGP_FIELDS });

/**
 * The BGP settings of a Calico that was installed elsewhere. It also advertises the app's LoadBalancer pools.
 *
 * The object holds only the given fields, for `kubectl apply --server-side`, and is marked never to be pruned.
 */
export class CalicoBgpSettings extends Component {
  constructor(scope: Construct, id: string, props: CalicoBgpSettingsProps) {
    super(scope, id);
    const { calico, ...options } = parseProps(props, propPathOf(this));
    const context = bgpContext(calico, this);
    const bgp = checkBgpOptions(options, context.propPath);
    checkInstall(calico, context);
    if (bgp.advertiseServiceClusterIps && !calico.facts) {
      const problem = `needs the Service CIDRs, which are unknown; give ${calico.context.path} a network`;
      context.propPath.at('advertiseServiceClusterIps').invalid(true, problem);
    }

    calico.addOns.bgpSettings.add(this, { path: context.path, listenPort: bgp.listenPort });
    setBgpConfiguration(calico, context, bgp, '');
    this.node.defaultChild = calico.defaults.bgp.object;
    if (bgp.listenPort) claimBgpListener(context, bgp.listenPort, 'listenPort');
    if (bgp.nodeMesh === false) context.warn('bgp-coverage-unknown', () => missingPeersWarning(calico));
  }
}

function checkInstall(calico: CalicoCapabilities, { propPath }: ConstructContext): void {
  const refuse = (problem: string): never => propPath.at('calico').invalid(calico.context.path, problem);
  if (calico.defaultsOwner === 'app') refuse('is installed by this app; give these settings as its bgp prop');
  const other = calico.addOns.bgpSettings.first();
  if (other) refuse(`already has the BGP settings ${other.path}; give all of them there`);
}

/** The cluster may have peers that this app does not know, so this cannot be an error. */
function missingPeersWarning({ addOns }: CalicoCapabilities): string | undefined {
  if (addOns.peerings.first()) return undefined;
  return (
    'nodeMesh is false, and the app has no peer; ' +
    'add CalicoRouteReflectors or a CalicoBgpPeer, or make sure that the cluster has one for every node'
  );
}

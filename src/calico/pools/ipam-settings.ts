import { Construct } from 'constructs';
import { addIpamConfig, CalicoIpamOptions, IPAM_FIELDS } from './ipam-config';
import { Component, propPathOf } from '../../kube/component';
import { struct } from '../../values/parse';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addOnContext } from '../resources';

/** Props of `CalicoIpamSettings`. */
export interface CalicoIpamSettingsProps extends CalicoIpamOptions {
  /** The result of `Calico.fromExisting`. A `Calico` takes the same settings as its `ipam` prop. */
  readonly calico: ICalico;
}

const parseProps = struct<CalicoIpamSettingsProps>()({ calico: calicoCapabilities, ...IPAM_FIELDS });

/** The settings of Calico's IP address management, for a Calico that was installed elsewhere. */
export class CalicoIpamSettings extends Component {
  constructor(scope: Construct, id: string, props: CalicoIpamSettingsProps) {
    super(scope, id);
    const { calico, ...options } = parseProps(props, propPathOf(this));
    const context = addOnContext(calico, this);
    const refuse = (problem: string): never => context.propPath.at('calico').invalid(calico.context.path, problem);
    if (calico.ipam.kind === 'nodePodCidr') {
      refuse("takes its pods' addresses from each Node's podCIDR; remove these settings");
    }
    if (calico.ipam.kind === 'pools') refuse('is installed by this app; give these settings as its ipam prop');
    this.node.defaultChild = addIpamConfig(calico, context, options, context.propPath);
  }
}

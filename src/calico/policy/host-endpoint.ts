import { Construct } from 'constructs';
import { endpointLabels, withoutChartLabels } from './own-labels';
import { portName } from './rule-parser';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { ipAddress } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { dnsSubdomain, interfaceName } from '../../values/names';
import { distinct, mapOf, nonEmptyListOf, optional, Parser, refine, struct, withDefault } from '../../values/parse';
import { Port, port } from '../../values/port';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addOnContext } from '../resources';

/** Props of `CalicoHostEndpoint`. */
export interface CalicoHostEndpointProps {
  /** The Calico that enforces policy on it. */
  readonly calico: ICalico;
  /** The name of the Node. */
  readonly node: string;
  /**
   * The object's name.
   *
   * @default - the construct's id
   */
  readonly name?: string;
  /**
   * The interface, or `*` for all of the host's.
   *
   * @default - the one that has one of `expectedIps`
   */
  readonly interfaceName?: string;
  /**
   * Its addresses, which a rule's selector then matches.
   *
   * @default - none; required without `interfaceName`
   */
  readonly expectedIps?: string[];
  /**
   * Labels by which policies select it. The chart's labels are not added.
   *
   * @default - none
   */
  readonly labels?: { [key: string]: string };
  /**
   * The profiles that decide where no policy does, such as `CalicoHostEndpoint.DEFAULT_ALLOW_PROFILE`.
   *
   * @default - none: such traffic is dropped
   */
  readonly profiles?: string[];
  /**
   * Single ports by name, for the `namedPorts` of rules.
   *
   * @default - none
   */
  readonly ports?: { [name: string]: Port };
}

const anyInterface: Parser<string> = (value, propPath) =>
  typeof value === 'string' && value.trim() === '*' ? '*' : interfaceName(value, propPath);

const singlePort = refine(port, (given, propPath) =>
  given.first && given.first === given.last
    ? given
    : propPath.invalid(given, 'is more than one port; give one, such as Port.tcp(443)'),
);

const parseProps = struct<CalicoHostEndpointProps>()({
  calico: calicoCapabilities,
  node: dnsSubdomain,
  name: optional(dnsSubdomain),
  interfaceName: optional(anyInterface),
  expectedIps: optional(distinct(nonEmptyListOf(ipAddress))),
  labels: withDefault(endpointLabels, {}),
  profiles: optional(distinct(nonEmptyListOf(dnsSubdomain))),
  ports: withDefault(mapOf(portName, singlePort), {}),
});

/** An interface of a node on which global policies are enforced. `HostFirewall` has Calico make one for every node. */
export class CalicoHostEndpoint extends Component {
  /** The built-in profile that accepts what no policy decides on. */
  public static readonly DEFAULT_ALLOW_PROFILE = 'projectcalico-default-allow';

  /** The object's name. */
  public readonly name: string;

  constructor(scope: Construct, id: string, props: CalicoHostEndpointProps) {
    super(scope, id);
    const { calico, labels, profiles, ...parsed } = parseProps(props, propPathOf(this));
    const context = addOnContext(calico, this);
    this.name = nameOf(this, parsed.name);
    if (!parsed.interfaceName && !parsed.expectedIps) {
      context.propPath.error('name no interface; give interfaceName or expectedIps');
    }
    const ports = Object.entries(parsed.ports).map(([name, each]) => ({
      name,
      port: each.first!,
      protocol: crd.HostEndpointSpecPortsProtocol.fromString(each.protocol),
    }));
    const manifest = crd.HostEndpoint.manifest({
      metadata: { name: this.name, labels: withoutChartLabels(this, labels) },
      spec: {
        node: parsed.node,
        interfaceName: parsed.interfaceName,
        expectedIPs: parsed.expectedIps?.map(String),
        profiles,
        ports: unlessEmpty(ports),
      },
    });
    // Enforcement starts with this object, so it does not join the global policies at the top of the file.
    this.node.defaultChild = context.addObject({ ...manifest, apiVersion: calico.apiGroup });
    calico.addOns.hostEndpoints.add(this, Object.keys(labels));
    if (!profiles) {
      context.warn(
        'calico-host-endpoint-denies',
        'has no profile, so all that no policy or failsafe allows is dropped, the kubelet and image pulls included; add CalicoHostEndpoint.DEFAULT_ALLOW_PROFILE to profiles',
      );
    }
  }
}

import { Construct } from 'constructs';
import { endpointLabels, withoutChartLabels } from './endpoint-labels';
import { portName } from './rule-fields';
import * as crd from '../../../imports/crd.projectcalico.org';
import { Component, nameOf, propPathOf } from '../../kube/component';
import { Manifest } from '../../kube/manifest';
import { ipAddress } from '../../values/address';
import { unlessEmpty } from '../../values/lists';
import { dnsSubdomain, interfaceName } from '../../values/names';
import {
  absentMeans,
  distinct,
  mapOf,
  nonEmptyListOf,
  optional,
  Parser,
  refine,
  struct,
  withDefault,
} from '../../values/parse';
import { Port, port } from '../../values/port';
import { calicoCapabilities, ICalico } from '../calico-base';
import { addOnContext, resourceManifest } from '../resources';

/** Props of `CalicoHostEndpoint`. */
export interface CalicoHostEndpointProps {
  /** The Calico that enforces policy on the host endpoint. */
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
   * The name of the interface, or `*` for all interfaces of the host.
   *
   * @default - the interface that has one of `expectedIps`
   */
  readonly interfaceName?: string;
  /**
   * The IP addresses of the interface. A rule whose selector matches the host endpoint matches these addresses.
   *
   * @default - none; required without `interfaceName`
   */
  readonly expectedIps?: string[];
  /**
   * The labels by which policies select the host endpoint. The chart's labels are not added.
   *
   * @default - none
   */
  readonly labels?: { [key: string]: string };
  /**
   * The profiles for traffic that no policy decides on, such as `CalicoHostEndpoint.DEFAULT_ALLOW_PROFILE`.
   *
   * @default - none: such traffic is dropped
   */
  readonly profiles?: string[];
  /**
   * Named ports, for use in the `namedPorts` of rules. Each must be a single port.
   *
   * @default - none
   */
  readonly ports?: { [name: string]: Port };
}

const interfaceNameOrWildcard: Parser<string> = (value, propPath) =>
  typeof value === 'string' && value.trim() === '*' ? '*' : interfaceName(value, propPath);

const singlePort = refine(port, (parsed, propPath) => {
  if (parsed.first && parsed.first === parsed.last) return parsed;
  return propPath.invalid(parsed, 'is more than one port; give one, such as Port.tcp(443)');
});

const parseProps = struct<CalicoHostEndpointProps>()({
  calico: calicoCapabilities,
  node: dnsSubdomain,
  name: optional(dnsSubdomain),
  interfaceName: optional(interfaceNameOrWildcard),
  expectedIps: optional(distinct(nonEmptyListOf(ipAddress))),
  labels: absentMeans('that no policy selects the host endpoint by its labels', withDefault(endpointLabels, {})),
  profiles: optional(distinct(nonEmptyListOf(dnsSubdomain))),
  ports: withDefault(mapOf(portName, singlePort), {}),
});

type ParsedProps = ReturnType<typeof parseProps>;

/**
 * An interface of a node on which global policies are enforced.
 *
 * With a `HostFirewall`, Calico creates a host endpoint for every node automatically.
 */
export class CalicoHostEndpoint extends Component {
  /** The built-in profile that accepts the traffic that no policy decides on. */
  public static readonly DEFAULT_ALLOW_PROFILE = 'projectcalico-default-allow';

  /** The object's name. */
  public readonly name: string;

  constructor(scope: Construct, id: string, props: CalicoHostEndpointProps) {
    super(scope, id);
    const parsed = parseProps(props, propPathOf(this));
    const { calico } = parsed;
    const context = addOnContext(calico, this);
    this.name = nameOf(this, parsed.name);
    if (!parsed.interfaceName && !parsed.expectedIps) {
      context.propPath.error('name no interface; give interfaceName or expectedIps');
    }

    const manifest = hostEndpointManifest(this, this.name, parsed);
    // Enforcement starts with this object, so it does not join the global policies at the top of the file.
    context.addMainObject(resourceManifest(calico, context, manifest));
    if (!parsed.profiles) {
      context.warn(
        'calico-host-endpoint-denies',
        'has no profile, so all that no policy or failsafe allows is dropped, the kubelet and image pulls included; ' +
          'add CalicoHostEndpoint.DEFAULT_ALLOW_PROFILE to profiles',
      );
    }
  }
}

function hostEndpointManifest(construct: Construct, name: string, props: ParsedProps): Manifest {
  return crd.HostEndpoint.manifest({
    metadata: { name, labels: withoutChartLabels(construct, props.labels) },
    spec: {
      node: props.node,
      interfaceName: props.interfaceName,
      expectedIPs: props.expectedIps?.map(String),
      profiles: props.profiles,
      ports: unlessEmpty(namedPorts(props.ports)),
    },
  });
}

function namedPorts(portsByName: Readonly<Record<string, Port>>): crd.HostEndpointSpecPorts[] {
  return Object.entries(portsByName).map(([name, { first, protocol }]) => ({
    name,
    port: first!,
    protocol: crd.HostEndpointSpecPortsProtocol.fromString(protocol),
  }));
}

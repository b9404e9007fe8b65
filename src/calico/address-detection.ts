import { cidrs as cidrList, IpAddress, IpFamily } from '../values/address';
import { goRegex } from '../values/go-regex';
import { instanceOf } from '../values/instance';
import { host } from '../values/names';
import { nonEmptyListOf, Parser, refine } from '../values/parse';
import { PropPath } from '../values/prop-path';

const interfaceRegex = refine(goRegex, (pattern, propPath) => {
  if (pattern.includes(',')) {
    propPath.invalid(pattern, 'has a comma, at which Calico would split it; list the patterns one by one');
  }
  return pattern;
});

const interfaceRegexes = nonEmptyListOf(interfaceRegex);

/** How calico-node finds the address at which other nodes reach its node. Calico calls this IP autodetection. */
export class NodeAddressDetection {
  /** The Node's InternalIP. Each Node needs one for every IP family in use. */
  public static kubernetesInternalIp(): NodeAddressDetection {
    return new NodeAddressDetection(() => 'kubernetes-internal-ip');
  }

  /**
   * The first address of the first interface. The choice may move to an interface that appears later, such as that of
   * node-local DNS.
   */
  public static firstFound(): NodeAddressDetection {
    return new NodeAddressDetection(() => 'first-found');
  }

  /** The first address of an interface whose name matches one of these regular expressions. */
  public static interfaces(regexes: string[]): NodeAddressDetection {
    const patterns = interfaceRegexes(regexes, new PropPath('NodeAddressDetection.interfaces', 'regexes'));
    return new NodeAddressDetection(() => `interface=${patterns.join(',')}`);
  }

  /** The first address of an interface whose name matches none of these regular expressions. */
  public static skipInterfaces(regexes: string[]): NodeAddressDetection {
    const patterns = interfaceRegexes(regexes, new PropPath('NodeAddressDetection.skipInterfaces', 'regexes'));
    return new NodeAddressDetection(() => `skip-interface=${patterns.join(',')}`);
  }

  /** The address from which the node would reach this address or host name. */
  public static canReach(destination: string): NodeAddressDetection {
    const target = host(destination, new PropPath('NodeAddressDetection.canReach', 'destination'));
    return new NodeAddressDetection((family) => {
      const isOtherFamily = target instanceof IpAddress && target.family !== family;
      return isOtherFamily ? undefined : `can-reach=${target}`;
    });
  }

  /** The first address inside one of these CIDRs. */
  public static cidrs(cidrs: string[]): NodeAddressDetection {
    const ranges = cidrList(cidrs, new PropPath('NodeAddressDetection.cidrs', 'cidrs'));
    return new NodeAddressDetection((family) => {
      const ofFamily = ranges.filter((range) => range.family === family);
      return ofFamily.length > 0 ? `cidr=${ofFamily.join(',')}` : undefined;
    });
  }

  /**
   * The value of `IP_AUTODETECTION_METHOD`, or undefined if this method cannot find an address of the family.
   *
   * @internal
   */
  public readonly _method: (family: IpFamily) => string | undefined;

  private constructor(method: (family: IpFamily) => string | undefined) {
    this._method = method;
  }
}

export const nodeAddressDetection: Parser<NodeAddressDetection> = instanceOf(
  () => NodeAddressDetection,
  'a NodeAddressDetection, such as NodeAddressDetection.kubernetesInternalIp()',
);

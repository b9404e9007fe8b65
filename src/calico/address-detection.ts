import { cidrs as cidrList, IpAddress, IpFamily } from '../values/address';
import { instanceOf } from '../values/instance';
import { goRegex, host } from '../values/names';
import { nonEmptyListOf, Parser, refine } from '../values/parse';
import { PropPath } from '../values/prop-path';

const patterns = nonEmptyListOf(
  refine(goRegex, (pattern, propPath) =>
    pattern.includes(',')
      ? propPath.invalid(pattern, 'has a comma, at which Calico would split it; list the patterns one by one')
      : pattern,
  ),
);

/** How calico-node finds the address that other nodes reach it on. */
export class NodeAddressDetection {
  /** The Node's InternalIP, which each Node needs for every family in use. */
  public static kubernetesInternalIp(): NodeAddressDetection {
    return new NodeAddressDetection(() => 'kubernetes-internal-ip');
  }

  /** The first address of the first interface. It may move to one that appears later, such as node-local DNS's. */
  public static firstFound(): NodeAddressDetection {
    return new NodeAddressDetection(() => 'first-found');
  }

  /** The first address of an interface whose name matches one of these regular expressions. */
  public static interfaces(regexes: string[]): NodeAddressDetection {
    const method = `interface=${patterns(regexes, new PropPath('NodeAddressDetection.interfaces', 'regexes')).join(',')}`;
    return new NodeAddressDetection(() => method);
  }

  /** The first address of an interface whose name matches none of these regular expressions. */
  public static skipInterfaces(regexes: string[]): NodeAddressDetection {
    const method = `skip-interface=${patterns(regexes, new PropPath('NodeAddressDetection.skipInterfaces', 'regexes')).join(',')}`;
    return new NodeAddressDetection(() => method);
  }

  /** The address from which the node would reach this address or host name. */
  public static canReach(destination: string): NodeAddressDetection {
    const target = host(destination, new PropPath('NodeAddressDetection.canReach', 'destination'));
    return new NodeAddressDetection((family) =>
      target instanceof IpAddress && target.family !== family ? undefined : `can-reach=${target}`,
    );
  }

  /** The first address inside one of these ranges. */
  public static cidrs(cidrs: string[]): NodeAddressDetection {
    const ranges = cidrList(cidrs, new PropPath('NodeAddressDetection.cidrs', 'cidrs'));
    return new NodeAddressDetection((family) => {
      const own = ranges.filter((range) => range.family === family);
      return own.length > 0 ? `cidr=${own.join(',')}` : undefined;
    });
  }

  /**
   * Calico's word for it; undefined where it cannot find an address of that family.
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

import { asNumber, community } from './values';
import { SecretKeyRef, secretKeyRef } from '../../kube/secret-key-ref';
import { cidr, cidrs } from '../../values/address';
import { duration } from '../../values/duration';
import { dnsSubdomain } from '../../values/names';
import {
  absentMeans,
  bool,
  distinct,
  mapOf,
  matching,
  nonEmptyListOf,
  optional,
  Parsed,
  Parser,
  refine,
  struct,
  text,
} from '../../values/parse';
import { portNumber } from '../../values/port';
import { PropPath, suggest } from '../../values/prop-path';

/** BGP communities to put on the routes within a CIDR. */
export interface BgpPrefixAdvertisement {
  /** The CIDR whose routes get the communities. */
  readonly cidr: string;
  /** Values such as `65000:100`, or names from `communities`. */
  readonly communities: string[];
}

/** The cluster's own BGP settings. */
export interface CalicoBgpOptions {
  /**
   * The AS number of every node that is in no `CalicoRack`; four-byte numbers work.
   *
   * @default 64512
   */
  readonly asNumber?: number;
  /**
   * Peers every node with every other, which suits up to about 100 nodes. If false, add `CalicoRouteReflectors`, or a
   * `CalicoBgpPeer` for your routers.
   *
   * @default true
   */
  readonly nodeMesh?: boolean;
  /**
   * The password of the mesh's sessions. calico-node does not start without the Secret.
   *
   * @default - none
   */
  readonly nodeMeshPassword?: SecretKeyRef;
  /**
   * How long mesh peers keep the routes of a restarting node, such as `2m`.
   *
   * @default - BIRD's 120 seconds
   */
  readonly nodeMeshMaxRestartTime?: string;
  /**
   * The port that BIRD listens on.
   *
   * @default 179
   */
  readonly listenPort?: number;
  /**
   * Makes BIRD listen only on the node's own address.
   *
   * @default false
   */
  readonly bindToNodeIp?: boolean;
  /**
   * Advertises the network's `serviceCidrs`, so that the routers can reach every cluster IP.
   *
   * @default false
   */
  readonly advertiseServiceClusterIps?: boolean;
  /**
   * CIDRs of Services' `externalIPs` to advertise.
   *
   * @default - none
   */
  readonly serviceExternalIps?: string[];
  /**
   * CIDRs of LoadBalancer addresses to advertise, in addition to the LoadBalancer pools.
   *
   * @default - only the LoadBalancer pools
   */
  readonly serviceLoadBalancerIps?: string[];
  /**
   * Names for community values, such as `no-export`, for use in `prefixAdvertisements`.
   *
   * @default - none
   */
  readonly communities?: Record<string, string>;
  /**
   * Communities to put on advertised routes.
   *
   * @default - none
   */
  readonly prefixAdvertisements?: BgpPrefixAdvertisement[];
  /**
   * Interfaces whose routes BIRD leaves alone; `*` is a wildcard.
   *
   * @default - none
   */
  readonly ignoredInterfaces?: string[];
}

export const interfacePattern: Parser<string> = matching(
  /^[-\w.*]{1,15}$/,
  'is not an interface name; use 1 to 15 letters, digits, "-", "_", "." and "*"',
);

const ignoredInterface = refine(interfacePattern, (name, propPath) =>
  name === '*' ? propPath.invalid(name, 'is every interface, which Calico refuses; give a start, like "eth*"') : name,
);

/** For a name that Calico's validator refuses, Typha drops the whole BGPConfiguration. */
const communityName = refine(dnsSubdomain, (name, propPath) =>
  /^[a-z]/.test(name) ? name : propPath.invalid(name, 'is not a name for a community; start it with a letter'),
);

const communityOrName: Parser<string> = (value, propPath) => {
  const startsWithDigit = /^\d/.test(text(value, propPath));
  return startsWithDigit ? community(value, propPath) : communityName(value, propPath);
};

const prefixAdvertisement = struct<BgpPrefixAdvertisement>()({
  cidr,
  communities: distinct(nonEmptyListOf(communityOrName)),
});

/** The parsers of `CalicoBgpOptions`. */
export const BGP_FIELDS = {
  asNumber: optional(asNumber),
  nodeMesh: optional(bool),
  nodeMeshPassword: absentMeans('no password', optional(secretKeyRef)),
  nodeMeshMaxRestartTime: optional(duration),
  listenPort: optional(portNumber),
  bindToNodeIp: absentMeans('every address of the node', optional(bool)),
  advertiseServiceClusterIps: optional(bool),
  serviceExternalIps: optional(cidrs),
  serviceLoadBalancerIps: optional(cidrs),
  communities: optional(mapOf(communityName, community)),
  prefixAdvertisements: optional(nonEmptyListOf(prefixAdvertisement)),
  ignoredInterfaces: optional(distinct(nonEmptyListOf(ignoredInterface))),
};

/** `CalicoBgpOptions`, parsed. What was not given stays undefined. */
export type BgpConfig = Parsed<typeof BGP_FIELDS>;

export const bgpOptions: Parser<BgpConfig> = refine(struct<CalicoBgpOptions>()(BGP_FIELDS), checkBgpOptions);

/** Checks how the options fit together. */
export function checkBgpOptions(bgp: BgpConfig, propPath: PropPath): BgpConfig {
  checkMeshOptions(bgp, propPath);
  checkCommunityNames(bgp, propPath);
  return bgp;
}

function checkMeshOptions(bgp: BgpConfig, propPath: PropPath): void {
  for (const prop of ['nodeMeshPassword', 'nodeMeshMaxRestartTime'] as const) {
    if (bgp.nodeMesh === false && bgp[prop]) {
      propPath.at(prop).invalid(bgp[prop], 'is for the mesh, and nodeMesh is false; set it on the peers');
    }
  }
}

function checkCommunityNames(bgp: BgpConfig, propPath: PropPath): void {
  const names = Object.keys(bgp.communities ?? {});
  if (names.length > 0 && !bgp.prefixAdvertisements) {
    propPath.at('communities').invalid(names, 'are put on no route; add prefixAdvertisements that use them');
  }
  bgp.prefixAdvertisements?.forEach(({ communities }, index) => {
    const listPath = propPath.at('prefixAdvertisements').at(index).at('communities');
    communities.forEach((entry, entryIndex) => {
      const isValue = entry.includes(':');
      if (isValue || names.includes(entry)) return;
      const fix = names.length > 0 ? suggest(entry, names) : 'define it there';
      listPath.at(entryIndex).invalid(entry, `is not defined in communities; ${fix}`);
    });
  });
}

import { SecretKeyRef, secretKeyRef } from '../../kube/secret-key-ref';
import { ConstructContext } from '../../network/construct-context';
import { Cidr, compareCidrs } from '../../values/address';
import { entriesOf, expected, optional, Parser, struct, withDefault } from '../../values/parse';
import { PropPath } from '../../values/prop-path';
import { CREDENTIAL_FIELDS, OpenVpnCredentials } from '../pki';
import { PodConfig, resolvePod } from '../pod-config';
import { KEY_FILES } from '../pod-files';
import { OpenVpnPodOptions, POD_FIELDS } from '../pod-options';
import { IOpenVpnSite, SiteAttributes } from '../site-attributes';
import { routedCidr } from '../values';

/** Props of `OpenVpnSiteClient`. */
export interface OpenVpnSiteClientProps extends OpenVpnPodOptions, OpenVpnCredentials {
  /** What the gateway's `addSite` returned, or `OpenVpnSite.fromAttributes` in another app. */
  readonly site: IOpenVpnSite;
  /**
   * The gateway's tls-crypt key, if the gateway has one.
   *
   * @default - `tls-crypt.key` of the Secret `secretName`
   */
  readonly tlsCrypt?: SecretKeyRef;
  /**
   * Translates the site's CIDRs, as callers know them, to real CIDRs of the same size: `{ '10.254.0.0/16':
   * '192.168.0.0/16' }`.
   * Use this for a site whose real CIDRs overlap the gateway's cluster or another site.
   *
   * @default - no address is translated
   */
  readonly netmap?: Record<string, string>;
}

/** An entry of `netmap`: from the CIDR that callers use, to the real one. */
export interface Mapping {
  readonly from: Cidr;
  readonly to: Cidr;
}

/** `OpenVpnSiteClientProps`, checked and with defaults filled in. */
export interface SiteConfig extends PodConfig {
  readonly netmap: readonly Mapping[];
}

const site: Parser<IOpenVpnSite> = (value, propPath) => {
  const candidate = value as IOpenVpnSite | undefined;
  if (candidate?.attributes) return candidate;
  return expected('what addSite or OpenVpnSite.fromAttributes returned', value, propPath);
};

function parseMapping(key: string, value: unknown, propPath: PropPath): Mapping {
  const from = routedCidr(key, new PropPath(propPath.owner, `${propPath.prop} key`));
  const to = routedCidr(value, propPath.at(key));
  if (from.prefix !== to.prefix) {
    propPath.at(key).invalid(value, `differs in size from ${from}; give a /${from.prefix}`);
  }
  return { from, to };
}

const netmap: Parser<Mapping[]> = (value, propPath) => {
  const mappings = entriesOf(value, propPath).map(([from, to]) => parseMapping(from, to, propPath));
  return mappings.sort((a, b) => compareCidrs(a.from, b.from));
};

export const parseSiteClientProps = struct<OpenVpnSiteClientProps>()({
  ...POD_FIELDS,
  ...CREDENTIAL_FIELDS,
  site,
  tlsCrypt: optional(secretKeyRef),
  netmap: withDefault(netmap, {}),
});

type ParsedSiteClientProps = ReturnType<typeof parseSiteClientProps>;

export function resolveSiteClient(
  context: ConstructContext,
  props: ParsedSiteClientProps,
  attributes: SiteAttributes,
): SiteConfig {
  const tlsCrypt = resolveTlsCrypt(props, attributes, context.propPath);
  checkNetmap(props.netmap, attributes, context.propPath.at('netmap'));
  const pod = resolvePod(context, props, 'openvpn-site-client');
  return { ...props, ...pod, credentials: props, tlsCrypt };
}

function resolveTlsCrypt(
  props: ParsedSiteClientProps,
  attributes: SiteAttributes,
  propPath: PropPath,
): SecretKeyRef | undefined {
  if (attributes.tlsCrypt) return props.tlsCrypt ?? { name: props.secretName, key: KEY_FILES['tls-crypt'] };
  if (props.tlsCrypt) {
    const problem = 'is a key that the gateway does not use; set it there too, or remove it';
    propPath.at('tlsCrypt').invalid(props.tlsCrypt, problem);
  }
  return undefined;
}

function checkNetmap(mappings: readonly Mapping[], { cidrs, clientCidr }: SiteAttributes, propPath: PropPath): void {
  for (const [index, { from, to }] of mappings.entries()) {
    if (!cidrs.some((siteCidr) => siteCidr.contains(from))) {
      propPath.invalid(String(from), `is not part of the site's cidrs; use a range of ${cidrs.join(', ')}`);
    }
    // The mappings are sorted, so any overlap shows between neighbours.
    const previous = mappings[index - 1]?.from;
    if (previous?.overlaps(from)) propPath.invalid(String(from), `overlaps ${previous}; map each range once`);
    if (to.overlaps(clientCidr)) {
      const problem = `overlaps the tunnel's range ${clientCidr}; move the gateway's clientCidr`;
      propPath.at(String(from)).invalid(String(to), problem);
    }
  }
}

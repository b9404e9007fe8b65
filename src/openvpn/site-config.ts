import { CREDENTIAL_FIELDS, OpenVpnCredentials } from './pki';
import { KEY_FILES, PodConfig, resolvePod } from './pod';
import { OpenVpnPodOptions, POD_FIELDS } from './pod-options';
import { IOpenVpnSite, SiteAttributes } from './site-attributes';
import { routedCidr } from './values';
import { SecretKeyRef, secretKeyRef } from '../kube/secret-key-ref';
import { ConstructContext } from '../network/construct-context';
import { Cidr, compareCidrs } from '../values/address';
import { entriesOf, expected, optional, Parser, struct, withDefault } from '../values/parse';
import { PropPath } from '../values/prop-path';

/** Props of `OpenVpnSiteClient`. */
export interface OpenVpnSiteClientProps extends OpenVpnPodOptions, OpenVpnCredentials {
  /** What the gateway's `addSite` returned, or `OpenVpnSite.fromAttributes` in another app. */
  readonly site: IOpenVpnSite;
  /**
   * The gateway's tls-crypt key, if it has one.
   *
   * @default - `tls-crypt.key` of the Secret `secretName`
   */
  readonly tlsCrypt?: SecretKeyRef;
  /**
   * Translates ranges of the site, as callers know them, to real ranges of the same size: `{ '10.254.0.0/16': '192.168.0.0/16' }`.
   * It serves a site whose real ranges overlap the gateway's cluster or another site.
   *
   * @default - no address is translated
   */
  readonly netmap?: Record<string, string>;
}

export interface Mapping {
  readonly from: Cidr;
  readonly to: Cidr;
}

/** `OpenVpnSiteClientProps`, checked and settled. */
export interface SiteConfig extends PodConfig {
  readonly netmap: readonly Mapping[];
}

const site: Parser<IOpenVpnSite> = (value, propPath) =>
  (value as IOpenVpnSite | undefined)?.attributes
    ? (value as IOpenVpnSite)
    : expected('what addSite or OpenVpnSite.fromAttributes returned', value, propPath);

const netmap: Parser<Mapping[]> = (value, propPath) =>
  entriesOf(value, propPath)
    .map(([key, real]) => {
      const [from, to] = [
        routedCidr(key, new PropPath(propPath.owner, `${propPath.prop} key`)),
        routedCidr(real, propPath.at(key)),
      ];
      return from.prefix === to.prefix
        ? { from, to }
        : propPath.at(key).invalid(real, `differs in size from ${from}; give a /${from.prefix}`);
    })
    .sort((a, b) => compareCidrs(a.from, b.from));

export const parseSiteClientProps = struct<OpenVpnSiteClientProps>()({
  ...POD_FIELDS,
  ...CREDENTIAL_FIELDS,
  site,
  tlsCrypt: optional(secretKeyRef),
  netmap: withDefault(netmap, {}),
});

export function resolveSiteClient(
  context: ConstructContext,
  props: ReturnType<typeof parseSiteClientProps>,
  attributes: SiteAttributes,
): SiteConfig {
  if (props.tlsCrypt && !attributes.tlsCrypt) {
    context.propPath
      .at('tlsCrypt')
      .invalid(props.tlsCrypt, 'is a key that the gateway does not use; set it there too, or remove it');
  }
  props.netmap.forEach(({ from, to }, index) => {
    const propPath = context.propPath.at('netmap');
    const previous = props.netmap[index - 1]?.from;
    if (!attributes.cidrs.some((range) => range.contains(from))) {
      propPath.invalid(String(from), `is not part of the site's cidrs; use a range of ${attributes.cidrs.join(', ')}`);
    }
    if (previous?.overlaps(from)) propPath.invalid(String(from), `overlaps ${previous}; map each range once`);
    if (to.overlaps(attributes.clientCidr)) {
      propPath
        .at(String(from))
        .invalid(String(to), `overlaps the tunnel's range ${attributes.clientCidr}; move the gateway's clientCidr`);
    }
  });
  return {
    ...props,
    ...resolvePod(context, props, 'openvpn-site-client'),
    credentials: props,
    tlsCrypt: attributes.tlsCrypt
      ? (props.tlsCrypt ?? { name: props.secretName, key: KEY_FILES['tls-crypt'] })
      : undefined,
  };
}

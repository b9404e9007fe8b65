import { CREDENTIAL_FIELDS, OpenVpnCredentials } from './pki';
import { KEY_FILES, PodConfig, settlePod } from './pod';
import { OpenVpnPodOptions, POD_FIELDS } from './pod-options';
import { IOpenVpnSite, SiteAttributes } from './site-attributes';
import { routedCidr } from './values';
import { SecretKeyRef, secretKeyRef } from '../kube/secret-key-ref';
import { LedgerPage } from '../network/page';
import { Cidr, compareCidrs } from '../values/address';
import { entriesOf, expected, optional, Parser, struct, withDefault } from '../values/parse';
import { Where } from '../values/where';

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

const site: Parser<IOpenVpnSite> = (value, where) =>
  ((value as IOpenVpnSite | undefined)?.attributes ? value as IOpenVpnSite : expected('what addSite or OpenVpnSite.fromAttributes returned', value, where));

const netmap: Parser<Mapping[]> = (value, where) => entriesOf(value, where).map(([key, real]) => {
  const [from, to] = [routedCidr(key, new Where(where.owner, `${where.prop} key`)), routedCidr(real, where.at(key))];
  return from.prefix === to.prefix ? { from, to } : where.at(key).fail(real, `differs in size from ${from}; give a /${from.prefix}`);
}).sort((a, b) => compareCidrs(a.from, b.from));

export const parseSiteClientProps = struct<OpenVpnSiteClientProps>()({
  ...POD_FIELDS,
  ...CREDENTIAL_FIELDS,
  site,
  tlsCrypt: optional(secretKeyRef),
  netmap: withDefault(netmap, {}),
});

export function resolveSiteClient(page: LedgerPage, props: ReturnType<typeof parseSiteClientProps>, attributes: SiteAttributes): SiteConfig {
  if (props.tlsCrypt && !attributes.tlsCrypt) page.where.at('tlsCrypt').fail(props.tlsCrypt, 'is a key that the gateway does not use; set it there too, or remove it');
  props.netmap.forEach(({ from, to }, index) => {
    const where = page.where.at('netmap');
    const previous = props.netmap[index - 1]?.from;
    if (!attributes.cidrs.some((range) => range.contains(from))) where.fail(String(from), `is not part of the site's cidrs; use a range of ${attributes.cidrs.join(', ')}`);
    if (previous?.overlaps(from)) where.fail(String(from), `overlaps ${previous}; map each range once`);
    if (to.overlaps(attributes.clientCidr)) where.at(String(from)).fail(String(to), `overlaps the tunnel's range ${attributes.clientCidr}; move the gateway's clientCidr`);
  });
  return {
    ...props,
    ...settlePod(page, props, 'openvpn-site-client'),
    credentials: props,
    tlsCrypt: attributes.tlsCrypt ? props.tlsCrypt ?? { name: props.secretName, key: KEY_FILES['tls-crypt'] } : undefined,
  };
}

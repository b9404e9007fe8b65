import { readdirSync } from 'fs';
import { join } from 'path';
import { Lab } from '../../lab/lab';

export const WEB_IMAGE = 'lab.example/web:1';

const XTABLES = readdirSync('/usr/lib')
  .filter((folder) => folder.endsWith('-linux-gnu'))
  .map((folder) => `/usr/lib/${folder}/xtables`)[0];

/** The real OpenVPN in an image as bare as the default one: no applet links, no openssl, no /etc/passwd. */
export async function addOpenVpnImage(
  lab: Lab,
  reference: string,
  backEnds: readonly string[] = ['nft', 'legacy'],
): Promise<void> {
  // The entrypoint is useless, as the default image's is.
  await lab.standInImage(
    reference,
    ['false', 'openvpn', 'ip', ...backEnds.map((backEnd) => `iptables-${backEnd}-restore`), XTABLES],
    { bare: true },
  );
}

export async function addExporterImage(lab: Lab, reference: string): Promise<void> {
  await lab.standInImage(reference, [join(__dirname, 'exporter.sh')]);
}

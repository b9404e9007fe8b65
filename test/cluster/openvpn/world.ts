import { readFileSync, writeFileSync } from 'fs';
import { join } from 'path';
import { Admin, documented } from './admin';
import { brokenGateway, depotApps, LEGACY_ONLY, NO_IPTABLES, TCP_BALANCER, tcpGateway } from './apps';
import { addExporterImage, addOpenVpnImage, WEB_IMAGE } from './images';
import { assignBalancer, openInternet } from './laptop';
import { startTeam } from './team-tests';
import { CATALOGUE } from '../../../src/model/catalogue';
import { CERT_MANAGER_KINDS, prepare } from '../../api/setup';
import { Lab } from '../../lab';
import { synthExample } from '../../support/examples';

const UDP_BALANCER = '198.51.100.1';

/** Hosts behind the sites. The lab's switch plays them, since it is every node's default gateway. */
const BEHIND_SITES = ['172.25.0.7:80', '10.240.16.20:443', '192.168.1.5:10250', '10.50.0.2:80', '10.50.0.2:5432'];

/** The switch plays these too. */
export const LINK_LOCAL_HOSTS = { grantedLinkLocal: '169.254.7.7:80', otherLinkLocal: '169.254.7.8:80' };

/** Every gateway and site of the OpenVPN tests, in one lab, with the admin of each. */
export async function buildWorld(lab: Lab): Promise<Record<'udp' | 'tcp' | 'hub' | 'both', Admin>> {
  const { repository, tag } = CATALOGUE.openVpn;
  const [hub, hubSite] = synthExample('openvpn-hub').clusters;
  const [openVpnMirror, exporterMirror] = hub.objects
    .find(({ kind }) => kind === 'Deployment')
    .spec.template.spec.containers.map(({ image }: any) => image);
  await addOpenVpnImage(lab, `${repository}:${tag}`);
  await addOpenVpnImage(lab, openVpnMirror);
  await addOpenVpnImage(lab, `${repository}:${LEGACY_ONLY}`, ['legacy']);
  await addOpenVpnImage(lab, `${repository}:${NO_IPTABLES}`, []);
  await addExporterImage(lab, exporterMirror);
  await addExporterImage(lab, `${CATALOGUE.openVpnExporter.repository}:${CATALOGUE.openVpnExporter.tag}`);
  await lab.standInImage(WEB_IMAGE, ['busybox']);
  turnForwardingOffInPods(lab);
  await openInternet(lab, { 'vpn.example.com': UDP_BALANCER });
  await prepare(lab, { standInCrds: CERT_MANAGER_KINDS, namespaces: ['cluster-acme'] });

  // A pod that starts before its Secrets waits longer for each retry, so the workloads are applied last.
  const apps = [tcpGateway(), ...depotApps(), brokenGateway()];
  await lab.apply(
    ['vpn', 'tcp', 'both', 'depot', 'broken'].map((name) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: `openvpn-${name}` },
    })),
  );
  const remoteAccess = synthExample('openvpn-remote-access').clusters[0];
  const issuing = [playCertManager(lab, remoteAccess.objects), followDocs(lab), hubSecrets(lab), depotSecrets(lab)];
  const [udp, tcp, hubAdmin, both] = await Promise.all(issuing);
  await startTeam(lab);
  for (const { dir } of [remoteAccess, hub, hubSite]) await lab.applyFolder(dir);
  await lab.apply(apps.join('---\n'));
  await assignBalancer(lab, 'openvpn-vpn', 'vpn', UDP_BALANCER);
  await assignBalancer(lab, 'openvpn-tcp', 'tcp', TCP_BALANCER);
  await startTargets(lab);
  return { udp, tcp, hub: hubAdmin, both };
}

/** As Calico does. */
function turnForwardingOffInPods(lab: Lab): void {
  const file = join(lab.dir, 'hosts/node1/fs/etc/cni/net.d/10-lab.conflist');
  const conflist = JSON.parse(readFileSync(file, 'utf8'));
  conflist.plugins.push({ type: 'tuning', sysctl: { 'net.ipv4.ip_forward': '0' } });
  writeFileSync(file, JSON.stringify(conflist));
}

/** Issues what each Certificate asks for. */
async function playCertManager(lab: Lab, objects: any[]): Promise<Admin> {
  const admin = new Admin(lab, 'openvpn-vpn');
  const purposes: Record<string, string> = { 'server auth': 'serverAuth', 'client auth': 'clientAuth' };
  await admin.run(documented('Make a CA') + documented('Make a tls-crypt key'));
  await admin.issue(
    ...objects
      .filter(({ kind, spec }) => kind === 'Certificate' && !spec.isCA)
      .map(
        ({ spec }) =>
          `${spec.commonName} ${spec.usages.flatMap((usage: string) => purposes[usage] ?? [])} ${spec.secretName}`,
      ),
  );
  return admin;
}

async function followDocs(lab: Lab): Promise<Admin> {
  const admin = new Admin(lab, 'openvpn-tcp');
  await admin.run(
    ['Make a CA', 'Issue a certificate', 'Make a tls-crypt key'].map((heading) => documented(heading)).join(''),
  );
  await admin.issue(...['ben', 'ci', 'lost', 'gone'].map((name) => `${name} clientAuth vpn-client-${name}`));
  return admin;
}

async function hubSecrets(lab: Lab): Promise<Admin> {
  const admin = new Admin(lab, 'cluster-acme');
  await admin.run(documented('Make a CA'));
  await admin.issue(
    'openvpn-server serverAuth unused',
    'user-cluster-client clientAuth unused',
    'internal-client clientAuth caller',
  );
  await admin.run(`
    kubectl -n cluster-acme create secret generic openvpn-ca --from-file=ca.crt --from-file=ca.key
    kubectl -n cluster-acme create secret generic openvpn-server-certificates \\
      --from-file=server.crt=openvpn-server.crt --from-file=server.key=openvpn-server.key
    kubectl -n kube-system create secret generic openvpn-client-certificates \\
      --from-file=ca.crt --from-file=client.crt=user-cluster-client.crt \
--from-file=client.key=user-cluster-client.key`);
  return admin;
}

async function depotSecrets(lab: Lab): Promise<Admin> {
  const admin = new Admin(lab, 'openvpn-both');
  await admin.run(documented('Make a CA'));
  await admin.issue(
    'both serverAuth server',
    ...['depot', 'stale', 'dora', 'full'].map((name) => `${name} clientAuth both-client-${name}`),
  );
  await admin.run(
    [
      ['depot', 'depot', 'depot'],
      ['depot', 'stale', 'stale'],
      ['broken', 'server', 'both'],
    ]
      .map(
        ([namespace, secret, name]) =>
          `kubectl -n openvpn-${namespace} create secret generic ${secret} --from-file=ca.crt ` +
          `--from-file=tls.crt=${name}.crt --from-file=tls.key=${name}.key`,
      )
      .join('\n'),
  );
  return admin;
}

async function startTargets(lab: Lab): Promise<void> {
  const labels = { app: 'web' };
  const service = (name: string, clusterIP: string, ports: number[]) => ({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name },
    spec: { clusterIP, selector: labels, ports: ports.map((port) => ({ name: `p${port}`, port, targetPort: 8080 })) },
  });
  const container = { name: 'web', image: WEB_IMAGE, command: ['httpd', '-f', '-p', '8080', '-h', '/var'] };
  await lab.apply([
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web', labels }, spec: { containers: [container] } },
    service('web', '10.96.4.20', [443, 8080]),
    service('other', '10.96.4.21', [80]),
  ]);
  for (const port of [22, 8022]) {
    lab.spawn('node1', ['busybox', 'httpd', '-f', '-p', String(port), '-h', '/opt/cni/bin']);
  }
  const onSwitch = [...BEHIND_SITES, ...Object.values(LINK_LOCAL_HOSTS)];
  await lab.exec('switch', onSwitch.map((target) => `ip address replace ${target.split(':')[0]}/32 dev lo`).join('\n'));
  for (const target of onSwitch) {
    lab.spawn('switch', ['busybox', 'httpd', '-f', '-p', target, '-h', '/opt/cni/bin']);
  }
}

// The real cert-manager, from the folder that CERT_MANAGER names, issues a gateway's certificates.
import { X509Certificate } from 'crypto';
import { join } from 'path';
import { OpenVpnAccess, OpenVpnExposure, OpenVpnGateway, OpenVpnPki, Port } from '../../src';
import { CATALOGUE } from '../../src/model/catalogue';
import { eventually, Lab, useLab } from '../lab';
import { Admin, documented } from './openvpn/admin';
import { labYaml } from './openvpn/apps';
import { addOpenVpnImage } from './openvpn/images';
import { Laptop, NODE_PUBLIC_IP, openInternet } from './openvpn/laptop';

const FOLDER = process.env.CERT_MANAGER;
const ANN = 'ann@example.com';
const GATEWAY = 'app.kubernetes.io/name=openvpn-gateway';
const WEBHOOK_PORT = 10260;

function gatewayYaml(generation: number): string {
  return labYaml((chart, network) => {
    const vpn = new OpenVpnGateway(chart, 'vpn', {
      network,
      exposure: OpenVpnExposure.nodePort({ host: NODE_PUBLIC_IP, nodePort: 31194 }),
      pki: OpenVpnPki.certManager(),
      tlsCrypt: { name: 'vpn-tls-crypt', key: 'tls-crypt.key' },
    });
    const groups = [vpn.addGroup('ops', { access: [OpenVpnAccess.nodes([Port.tcp(8022)])] })];
    vpn.addClient(ANN, { groups, generation });
    vpn.addClient('ben', { groups });
  });
}

/** Runs the controller and the webhook beside the API server, and registers the webhook with it. */
async function startCertManager(lab: Lab, admin: Admin, folder: string): Promise<void> {
  await lab.installCrds(join(folder, 'crds'));
  await admin.run(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=webhook \\
    -addext subjectAltName=IP:127.0.0.1 -keyout webhook.key -out webhook.crt`);
  const kubeconfig = `--kubeconfig=${join(lab.dir, 'api/kubeconfig')}`;
  lab.spawn('control', [join(folder, 'controller'), kubeconfig, '--leader-elect=false']);
  lab.spawn('control', [
    join(folder, 'webhook'),
    kubeconfig,
    `--secure-port=${WEBHOOK_PORT}`,
    '--metrics-listen-address=0',
    `--tls-cert-file=${join(admin.dir, 'webhook.crt')}`,
    `--tls-private-key-file=${join(admin.dir, 'webhook.key')}`,
  ]);
  const registration = (kind: string, path: string, operations: string[], resources: string[]) => ({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind,
    metadata: { name: 'cert-manager' },
    webhooks: [
      {
        name: 'webhook.cert-manager.io',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        rules: [{ apiGroups: ['cert-manager.io'], apiVersions: ['v1'], operations, resources }],
        clientConfig: { url: `https://127.0.0.1:${WEBHOOK_PORT}/${path}`, caBundle: btoa(admin.read('webhook.crt')) },
      },
    ],
  });
  await lab.apply([
    registration('MutatingWebhookConfiguration', 'mutate', ['CREATE'], ['certificaterequests']),
    registration('ValidatingWebhookConfiguration', 'validate', ['CREATE', 'UPDATE'], ['*/*']),
  ]);
}

function certificateIn(profile: string, tag: 'ca' | 'cert'): X509Certificate {
  return new X509Certificate(new RegExp(`<${tag}>(.*)</${tag}>`, 's').exec(profile)![1]);
}

(FOLDER ? describe : describe.skip)('with the real cert-manager', () => {
  const lab = useLab({ nodes: 1, bridgeCni: true });
  const target = () => ({ node: `${lab.ip('node1')}:8022` });
  const profiles: Record<string, string> = {};
  let admin: Admin;
  let ben: Laptop;

  /** The command refuses until the Secret holds a certificate that the gateway admits. */
  const profileOf = (name: string) =>
    eventually(async () => {
      expect(await admin.cli('vpn-profile', name)).toMatchObject({ status: 0 });
      return admin.read(`${name}.ovpn`);
    });

  async function connectAndReach(profile: string): Promise<Laptop> {
    const laptop = await Laptop.connect(lab, profile);
    await eventually(async () => expect(await laptop.reaches(target())).toEqual(['node']));
    return laptop;
  }

  beforeAll(async () => {
    admin = new Admin(lab, 'openvpn-vpn');
    await addOpenVpnImage(lab, `${CATALOGUE.openVpn.repository}:${CATALOGUE.openVpn.tag}`);
    await openInternet(lab);
    lab.spawn('node1', ['busybox', 'httpd', '-f', '-p', '8022', '-h', '/opt/cni/bin']);
    await startCertManager(lab, admin, FOLDER!);
  });

  test('the webhook is asked', async () => {
    const spec = { secretName: 'a', commonName: 'a', issuerRef: { name: 'a' }, duration: '1m' };
    const tooShort = { apiVersion: 'cert-manager.io/v1', kind: 'Certificate', metadata: { name: 'a' }, spec };
    await eventually(() => expect(lab.apply([tooShort])).rejects.toThrow(/denied the request: spec.duration/));
  });

  test("it issues the CA's, the server's and the clients' certificates, with which they connect", async () => {
    await lab.apply(gatewayYaml(1));
    await admin.run(documented('Make a tls-crypt key'));
    await lab.readyPods('openvpn-vpn', GATEWAY, 1);
    profiles.first = await profileOf(ANN);
    const [ca, certificate] = [certificateIn(profiles.first, 'ca'), certificateIn(profiles.first, 'cert')];
    expect([ca.subject, certificate.subject, certificate.verify(ca.publicKey)]).toEqual([
      'CN=vpn-ca',
      `CN=${ANN}`,
      true,
    ]);
    ben = await connectAndReach(await profileOf('ben'));
    await (await connectAndReach(profiles.first)).openvpn.stop();
  });

  test('it renews a certificate, and the profiles from before and after both connect', async () => {
    const { items } = await lab.get('certificates', '-n', 'openvpn-vpn');
    const { name } = items.find(({ spec }: any) => spec.commonName === ANN).metadata;
    const renewBefore = (value: string | null) =>
      lab.kubectl([
        '-n',
        'openvpn-vpn',
        'patch',
        'certificate',
        name,
        '--type=merge',
        '-p',
        JSON.stringify({ spec: { renewBefore: value } }),
      ]);
    // Ten seconds into its year.
    await renewBefore('8759h59m50s');
    await eventually(async () => (await lab.get('certificate', '-n', 'openvpn-vpn', name)).status.revision > 1);
    await renewBefore(null);

    profiles.renewed = await profileOf(ANN);
    expect(certificateIn(profiles.renewed, 'cert').serialNumber).not.toBe(
      certificateIn(profiles.first, 'cert').serialNumber,
    );
    for (const profile of [profiles.first, profiles.renewed]) await (await connectAndReach(profile)).openvpn.stop();
  });

  test('after the lost-laptop step both are refused, a new one connects, and nobody else notices', async () => {
    const thief = await connectAndReach(profiles.first);
    await lab.apply(gatewayYaml(2));
    await admin.run(documented('Make a change take effect at once', 'openvpn-team.md'));
    await thief.logs(/AUTH_FAILED/, 120_000);
    await (await Laptop.dial(lab, profiles.renewed)).logs(/AUTH_FAILED/);

    const fresh = await profileOf(ANN);
    const publicKeyIn = (profile: string) => certificateIn(profile, 'cert').publicKey;
    expect(publicKeyIn(fresh).equals(publicKeyIn(profiles.renewed))).toBe(false);
    await connectAndReach(fresh);
    expect(await ben.reaches(target())).toEqual(['node']);
    expect(ben.wasInterrupted).toBe(false);
  });
});

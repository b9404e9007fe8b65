import { addCertificate, addCertificateAuthority } from '../../src/kube/certificates';
import { certManagerProblems } from '../support/cert-manager';
import { testCluster } from '../support/cluster';

function issue(name = 'vpn-ca') {
  const cluster = testCluster();
  const context = cluster.network._contextOf(cluster.chart);
  const issuer = addCertificateAuthority(context, name, 'ns');
  addCertificate(context, {
    name: 'leaf',
    namespace: 'ns',
    commonName: 'ann',
    usage: 'client auth',
    issuer,
    dnsNames: ['a.example'],
    duration: '24h',
  });
  return cluster;
}

test("every field is one of cert-manager's", () => {
  expect(certManagerProblems(issue().synth())).toEqual([]);
  expect(certManagerProblems(issue('a'.repeat(80)).synth())).toEqual([]);
});

test('a leaf is signed by the CA, which signs itself and keeps its key', () => {
  const { find } = issue();
  const leaf = find('Certificate', 'leaf').spec;
  const ca = find('Certificate', 'vpn-ca').spec;
  expect(find('Issuer', leaf.issuerRef.name).spec).toEqual({ ca: { secretName: ca.secretName } });
  expect(find('Issuer', ca.issuerRef.name).spec).toEqual({ selfSigned: {} });
  expect(ca).toMatchObject({ isCA: true, privateKey: { rotationPolicy: 'Never' } });
  expect(leaf).toMatchObject({ secretName: 'leaf', commonName: 'ann', usages: ['digital signature', 'client auth'] });
});

test.each([
  [{ isCa: true }, 'spec.isCa is unknown'],
  [{ usages: ['serverAuth'] }, 'spec.usages[0] is not one of'],
  [{ duration: '90d' }, 'spec.duration does not match'],
  [{ issuerRef: {} }, 'spec.issuerRef.name is missing'],
  [{ privateKey: { size: '256' } }, 'spec.privateKey.size is not of type integer'],
])('the field check finds %j', (fault, problem) => {
  const leaf = issue().find('Certificate', 'leaf');
  expect(certManagerProblems([{ ...leaf, spec: { ...leaf.spec, ...fault } }])).toEqual([
    expect.stringContaining(problem),
  ]);
});

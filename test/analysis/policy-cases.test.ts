// The probes of other analysers and of Kubernetes' conformance tests. docs/testing.md says what the folder must hold.
import { readdirSync, readFileSync } from 'fs';
import { dirname, join } from 'path';
import { check, explain } from '../../src/analysis/check';
import { Analyzer } from '../../src/analysis/engine/analyzer';
import { readPaths } from '../../src/analysis/input/files';
import { readCluster } from '../../src/analysis/input/read-cluster';
import { findAddress, findWorkload } from '../../src/analysis/peers';
import { portTraffic, protocolNumber } from '../../src/analysis/sets/traffic';
import { IpAddress } from '../../src/values/address';

const FOLDER = process.env.NETFABRIC_POLICY_CASES;

interface Probe {
  readonly from: any;
  readonly to: any;
  readonly protocol: string;
  readonly port: number;
  readonly allowed: boolean;
}

if (FOLDER === undefined) {
  test.skip("other analysers' probes agree (needs NETFABRIC_POLICY_CASES)", () => {});
} else {
  const cases = readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('expected.json'))
    .map(dirname);

  test.each(cases)('every probe of %s agrees', (name) => {
    const probes: Probe[] = JSON.parse(readFileSync(join(FOLDER, name, 'expected.json'), 'utf8'));
    const analyzer = new Analyzer(readCluster(readPaths([join(FOLDER, name)])));
    const peerOf = (end: any) =>
      end.ip
        ? findAddress(analyzer, IpAddress.tryParse(end.ip)!.toCidr())
        : findWorkload(analyzer.cluster, end.namespace, end.name, end.kind);

    const disagreements = probes.flatMap(({ from, to, protocol, port, allowed }) => {
      const traffic = portTraffic(protocolNumber(protocol)!, port);
      const answer = check(analyzer, { source: peerOf(from), destination: peerOf(to), traffic });
      return answer.verdict === (allowed ? 'allowed' : 'denied') ? [] : [explain(answer).join('\n')];
    });
    expect(probes.length).toBeGreaterThan(0);
    expect(disagreements).toEqual([]);
  });
}

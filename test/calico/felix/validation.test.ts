import { CalicoApiGroup, CalicoDataplane, CalicoFelixSettings, NodeAddressDetection } from '../../../src';
import { felixSpec } from '../../../src/calico/felix/spec';
import { PropPath } from '../../../src/values/prop-path';
import { existingCalico, testCalico } from '../support';

const parse = (felix: object) => felixSpec(felix, new PropPath('calico', 'felix'));

test.each([
  [
    { routeTableRange: { min: 1, max: 253 } },
    'routeTableRange.max 253 is not allowed; give a whole number from 1 to 250',
  ],
  [{ routeTableRange: { min: 9, max: 8 } }, 'ends before it starts'],
  [{ routeTableRanges: [{ min: 0, max: 8 }] }, 'routeTableRanges[0].min 0 is not allowed'],
  [{ routeTableRanges: [1, 50_000].map((min) => ({ min, max: min + 40_000 })) }, 'hold 80002 tables'],
  [{ iptablesMarkMask: 0 }, 'iptablesMarkMask 0 has 0 bits set, and Felix needs 5'],
  [{ nftablesMarkMask: 0xf0000 }, 'has 4 bits set'],
  [{ interfacePrefix: 'cali,tap+' }, 'interfacePrefix[1] "tap+" is not an interface name'],
  [{ interfacePrefix: 'None' }, 'would make Felix exit'],
  [{ wireguardInterfaceName: 'none' }, 'would make Felix exit'],
  [{ interfaceExclude: 'kube-ipvs0,/(veth/' }, 'interfaceExclude[1] "(veth" is not a regular expression'],
  [{ interfaceExclude: 'veth*' }, 'is not an interface name'],
  [{ bpfMapSizeRoute: -1 }, 'bpfMapSizeRoute -1 is not allowed'],
  [{ bpfMapSizePerCpuConntrack: -1 }, 'give a whole number from 0'],
  [{ maxIpsetSize: 0 }, 'give a whole number from 1'],
  [{ bpfMaglevMaxServices: 3001 }, 'from 1 to 3000'],
  [{ ipv6ElevatedRoutePriority: 0 }, 'from 1 to 2147483646'],
  [{ goMaxProcs: -2 }, 'from -1'],
  [{ externalNodesList: ['fd00::/64'] }, 'give an IPv4 range'],
  [{ prometheusMetricsHost: '[::1]' }, 'is not a host to listen on'],
  [{ metadataAddr: 'fd00::1' }, 'is not a host name'],
  [{ featureDetectOverride: 'MASQFullyRandom' }, 'is not a setting'],
  [{ bpfLogFilters: { 'eth0,eth1': 'tcp' } }, 'is not an interface name'],
  [{ bpfLogFilters: { eth0: 'tcp, udp' } }, 'has a comma'],
  [{ bpfCtlbLogFilter: 'some' }, 'use one of all'],
  [{ bpfForceTrackPacketsFromIfaces: ['docker*'] }, 'is not an interface name'],
  [{ bpfConntrackTimeouts: { tcpEstablished: 'h' } }, 'is not a timeout'],
  [{ healthTimeoutOverrides: [{ name: 'a=b', timeout: '1s' }] }, 'is not the name of a health reporter'],
  [{ routeRefreshInterval: '9999999h' }, 'is longer than Go can count'],
  [{ openstackRegion: 'a'.repeat(47) }, 'is too long'],
  [{ istioDscpMark: 'AF14' }, 'is unknown'],
  [{ prometheusMetricsClientAuth: 'Always' }, 'is unknown'],
  [{ cgroupV2Path: '/a\n/b' }, 'has a line break'],
])('felix %j is refused', (felix, message) => {
  expect(() => parse(felix)).toThrow(message);
});

test.each([
  { routeTableRange: { min: 1, max: 250 } },
  { routeTableRanges: [{ min: 4_000_000_000, max: 4_000_065_534 }] },
  { iptablesMarkMask: 0xf8000000, goMaxProcs: -1, istioDSCPMark: 'AF41' },
  { interfacePrefix: 'cali,tap', interfaceExclude: 'kube-ipvs0,/^veth.*/', featureDetectOverride: 'A=true,B=,' },
  { bpfConntrackTimeouts: { tcpEstablished: '1.5h', tcpFinsSeen: 'Auto' }, prometheusMetricsHost: '::1' },
])('felix %j is written as it is', (felix) => {
  expect(parse(felix)).toEqual(felix);
});

test('a failsafe with no protocol gets TCP, as Felix exits without one', () => {
  expect(parse({ failsafeInboundHostPorts: [{ port: 22, net: '10.0.0.0/8' }] })).toEqual({
    failsafeInboundHostPorts: [{ protocol: 'TCP', port: 22, net: '10.0.0.0/8' }],
  });
});

test('a mark mask needs one more bit for WireGuard, and the bits of the eBPF programs', () => {
  const felix = { iptablesMarkMask: 0xf8000000 };
  expect(() => testCalico({ wireguardEnabled: true, felix })).toThrow('has 5 bits set, and Felix needs 6');
  const ebpf = (iptablesMarkMask: number) =>
    testCalico({ dataplane: CalicoDataplane.EBPF, felix: { iptablesMarkMask } }, { apiServer: '192.0.2.1:6443' });
  expect(() => ebpf(0xff00ffff)).toThrow('include 0x1ff00000');
  expect(() => ebpf(0xfff00000)).toThrow('has 12 bits set, and Felix needs 14');
  expect(ebpf(0xfffc0000).felix().iptablesMarkMask).toBe(0xfffc0000);
  const { chart, calico } = testCalico({ wireguardEnabled: true });
  expect(() => new CalicoFelixSettings(chart, 'a', { calico, node: 'a', felix })).toThrow('Felix needs 6');
});

test("bpfExportBufferSizeMB is refused wherever Calico's validator would see it, and panic", () => {
  const add = (apiGroup: CalicoApiGroup, props: object) => {
    const { chart, calico } = existingCalico({ apiGroup });
    return new CalicoFelixSettings(chart, 'a', { calico, felix: { bpfExportBufferSizeMb: 2 }, ...props });
  };
  expect(() => add(CalicoApiGroup.CRD_V1, { nodeSelector: 'has(a)' })).toThrow('felix.bpfExportBufferSizeMB 2 makes');
  expect(() => add(CalicoApiGroup.V3, {})).toThrow("Calico's validator panic");
  expect(add(CalicoApiGroup.CRD_V1, { node: 'a' })).toBeDefined();
});

test('kubeNodePortRanges, which Felix cannot read from an object, is a variable or is refused', () => {
  const felix: any = { kubeNodePortRanges: ['20000:22767', 30080] };
  const install = testCalico({ felix });
  expect(install.env().FELIX_KUBENODEPORTRANGES).toBe('20000:22767,30080');
  expect(install.felix()).not.toHaveProperty('kubeNodePortRanges');
  const { chart, calico } = existingCalico();
  expect(() => new CalicoFelixSettings(chart, 'a', { calico, felix })).toThrow('set FELIX_KUBENODEPORTRANGES');
});

test.each(['\\Zeth', 'a{1001}', '(a{100}){100}', '(?<=a)b', '(a)\\1'])('%s is no regular expression to Go', (regex) => {
  expect(() => parse({ mtuIfacePattern: regex })).toThrow('is not a regular expression that Go takes');
  expect(() => NodeAddressDetection.interfaces([regex])).toThrow('is not a regular expression that Go takes');
});

test.each(['(?i)^ETH\\d+\\z', '(?P<bus>en)[[:alpha:]]', '\\Qbond0.\\E\\pN'])('%s is one', (regex) => {
  expect(parse({ mtuIfacePattern: regex })).toEqual({ mtuIfacePattern: regex });
});

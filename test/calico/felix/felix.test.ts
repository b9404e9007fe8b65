import { CalicoApiGroup, CalicoFelixSettings, CalicoFelixSettingsProps, crd } from '../../../src';
import { DUAL_STACK } from '../../support/cluster';
import { existingCalico, testCalico } from '../support';

describe('the felix prop', () => {
  test("takes the generated type's names and the YAML's, and raw or wrapped ports", () => {
    const typed = testCalico({
      felix: {
        bpfJitHardening: 'strict',
        iptablesBackend: crd.FelixConfigurationSpecIptablesBackend.NFT,
        natPortRange: crd.FelixConfigurationSpecNatPortRange.fromString('30000:32767'),
        failsafeInboundHostPorts: [{ protocol: 'tcp', port: 22, net: '10.0.0.1' }],
      },
    });
    const expected = {
      bpfJITHardening: 'Strict',
      iptablesBackend: 'NFT',
      natPortRange: '30000:32767',
      failsafeInboundHostPorts: [{ protocol: 'TCP', port: 22, net: '10.0.0.1/32' }],
    };
    expect(typed.felix()).toMatchObject(expected);
    expect(testCalico({ felix: expected as any }).felix()).toEqual(typed.felix());
  });

  test('knows every field of the generated type', () => {
    const names = [...String(crd.toJson_FelixConfigurationSpec).matchAll(/obj\.(\w+)/g)].map(([, name]) => name);
    expect(names.length).toBeGreaterThan(150);
    const widensByAbsence = /^(failsafe|prometheusMetrics(Host|\w+File))/;
    const unset = names.filter((name) => !widensByAbsence.test(name)).map((name) => [name, undefined]);
    expect(testCalico({ felix: Object.fromEntries(unset) }).felix()).toEqual(testCalico().felix());
    for (const name of names.filter((each) => widensByAbsence.test(each))) {
      expect(() => testCalico({ felix: { [name]: undefined } })).toThrow('would mean');
    }
  });

  test('what the probes and the address allocator read goes in as variables, and only there', () => {
    const { env, felix } = testCalico({
      wireguardEnabled: true,
      wireguardHostEncryptionEnabled: true,
      felix: { healthPort: 9199, defaultEndpointToHostAction: 'Return' },
    });
    expect(env()).toMatchObject({
      FELIX_HEALTHPORT: '9199',
      FELIX_WIREGUARDHOSTENCRYPTIONENABLED: 'true',
      FELIX_DEFAULTENDPOINTTOHOSTACTION: 'Return',
    });
    expect(Object.keys(felix()).filter((field) => /health|Host/.test(field))).toEqual([]);
  });

  test.each<[object, string]>([
    [{ wireguardEnabled: false }, 'wireguardEnabled false is already set by another prop; use wireguardEnabled'],
    [{ vxlanMtu: 1400 }, "vxlanMTU 1400 is already set by another prop; use the network's mtu"],
    [{ bpfEnabled: true }, 'bpfEnabled true is already set by another prop; use dataplane'],
    [{ wireguardKeepAliv: '25s' }, 'wireguardKeepAliv is not a known field; did you mean wireguardKeepAlive?'],
    [{ wireguardKeepAlive: '1.5s' }, 'wireguardKeepAlive "1.5s" is not a duration'],
    [{ wireguardKeepAlive: 25 }, 'wireguardKeepAlive 25 has the wrong type'],
    [{ nftablesRefreshInterval: '1 day' }, 'nftablesRefreshInterval "1 day" is not a duration'],
    [{ wireguardListeningPort: 70000 }, 'wireguardListeningPort 70000 is not allowed'],
    [{ logSeverityScreen: 'Verbose' }, 'logSeverityScreen "Verbose" is unknown'],
    [{ logActionRateLimit: 'often' }, 'logActionRateLimit "often" is not what Felix takes'],
    [{ failsafeInboundHostPorts: [{ protocol: 'TCP' }] }, 'failsafeInboundHostPorts[0].port is required'],
    [
      { failsafeInboundHostPorts: [{ port: 22, nett: '10.0.0.0/8' }] },
      'failsafeInboundHostPorts[0].nett is not a known field; did you mean net?',
    ],
    [{ externalNodesList: ['10.0.0.1/8'] }, 'externalNodesList[0] "10.0.0.1/8" has host bits set'],
    [{ natPortRange: '90:80' }, 'natPortRange "90:80" ends before it starts'],
    [{ natOutgoingAddress: 'fd00::1' }, 'natOutgoingAddress "fd00::1" has the wrong family'],
    [{ nodeSelector: 'has(a)' }, 'nodeSelector "has(a)" is no setting'],
    [
      { routeTableRange: { min: 1, max: 2 }, routeTableRanges: [] },
      'routeTableRange {"min":1,"max":2} cannot go with routeTableRanges',
    ],
    [{ wireguardHostEncryptionEnabled: true }, 'wireguardHostEncryptionEnabled true is already set by another prop'],
    [{ wireguardInterfaceName: 'wg0' }, 'wireguardInterfaceName "wg0" would be deleted from the nodes'],
    [{ interfacePrefix: 'tap' }, 'interfacePrefix "tap" would exempt every pod from policy; write "cali,tap"'],
  ])('%j is refused', (felix, message) => {
    expect(() => testCalico({ felix })).toThrow(`prod/calico: felix.${message}`);
  });

  test('a variable cannot switch off the encryption that a prop switched on', () => {
    expect(() =>
      testCalico({ wireguardEnabled: true, calicoNode: { env: { FELIX_WireguardEnabled: 'false' } } }),
    ).toThrow('calicoNode.env.FELIX_WireguardEnabled "false" would override what a prop sets; use wireguardEnabled');
  });

  test('floating IPs are switched on in the CNI plugin too', () => {
    const felix = { floatingIPs: crd.FelixConfigurationSpecFloatingIPs.ENABLED };
    expect(testCalico({ felix }).plugins()[0].feature_control).toEqual({ floating_ips: true });
  });

  test('a moved port is claimed where it now is', () => {
    expect(testCalico({ wireguardEnabled: true, felix: { vxlanPort: 51820 } }).synth).toThrow('host port UDP 51820');
  });
});

describe('CalicoFelixSettings', () => {
  const UNGUARDED = { wireguardEnabled: true, allowUnencryptedFallback: true };

  test('on an existing install emits only the fields given, and is never pruned', () => {
    const { chart, calico, synth } = existingCalico({ apiGroup: CalicoApiGroup.V3 }, DUAL_STACK);
    new CalicoFelixSettings(chart, 'wg', { calico, ...UNGUARDED, wireguardHostEncryptionEnabled: true });
    expect(synth()).toEqual([
      {
        apiVersion: 'projectcalico.org/v3',
        kind: 'FelixConfiguration',
        metadata: {
          name: 'default',
          annotations: expect.objectContaining({
            'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
            'kustomize.toolkit.fluxcd.io/prune': 'disabled',
          }),
        },
        spec: { wireguardEnabled: true, wireguardEnabledV6: true, wireguardHostEncryptionEnabled: true },
      },
    ]);
  });

  test('leaving one family in clear is warned of', () => {
    const { chart, calico, warningIds } = existingCalico({}, DUAL_STACK);
    new CalicoFelixSettings(chart, 'wg', { calico, ...UNGUARDED, wireguardEnabledV6: false });
    expect(warningIds()).toEqual(['calico-wireguard-opt-out']);
  });

  test('two share the default object, and must agree', () => {
    const { chart, calico, find, synth } = existingCalico();
    new CalicoFelixSettings(chart, 'a', { calico, felix: { logSeverityScreen: 'Debug' } });
    const second = new CalicoFelixSettings(chart, 'b', { calico, felix: { vxlanPort: 4790 } });
    expect(find('FelixConfiguration').spec).toEqual({ logSeverityScreen: 'Debug', vxlanPort: 4790 });
    expect(second.apiObject('FelixConfiguration').name).toBe('default');
    new CalicoFelixSettings(chart, 'c', { calico, felix: { vxlanPort: 4791 } });
    expect(synth).toThrow('prod/c: sets vxlanPort of FelixConfiguration default to 4791, but prod/b sets it to 4790');
  });

  test('without a network it warns that IPv6 may stay in clear', () => {
    const { chart, calico } = existingCalico();
    const settings = new CalicoFelixSettings(chart, 'wg', { calico, ...UNGUARDED });
    expect(calico.warnings.map(({ id }) => id)).toEqual(['calico-wireguard-ipv6-unknown']);
    calico.acknowledge('calico-wireguard-ipv6-unknown', settings);
    expect(calico.warnings).toEqual([]);
  });

  test('is named as Felix expects, and a node can opt out of WireGuard', () => {
    const { chart, calico, find } = testCalico(UNGUARDED);
    const old = new CalicoFelixSettings(chart, 'old', { calico, node: 'old-1', wireguardEnabled: false });
    calico.acknowledge('calico-wireguard-opt-out', old);
    new CalicoFelixSettings(chart, 'edge', {
      calico,
      nodeSelector: 'has(edge)\n  && zone=="a"',
      felix: { logSeverityScreen: 'Debug' },
    });
    expect(find('FelixConfiguration', 'node.old-1').spec).toEqual({ wireguardEnabled: false });
    expect(find('FelixConfiguration', 'edge').spec).toEqual({
      nodeSelector: "has(edge) && zone == 'a'",
      logSeverityScreen: 'Debug',
    });
  });

  const felix = { logSeverityScreen: 'Debug' };
  test.each<[Partial<CalicoFelixSettingsProps>, string]>([
    [{ felix }, 'props name no nodes'],
    [{ node: 'a' }, 'props set nothing'],
    [{ node: 'a', nodeSelector: 'all()', felix }, 'node "a" cannot go with nodeSelector'],
    [{ nodeSelector: 'has(a)', name: 'default', felix }, 'name "default" is one that Calico takes no nodeSelector for'],
    [{ node: 'a', name: 'mine', felix }, 'name "mine" would be ignored by Felix, which reads "node.a"'],
    [{ node: 'a', felix: { vxlanMtu: 1400 } }, 'felix.vxlanMTU 1400 is already set'],
    [{ node: 'a', felix: { vxlanPort: 4790 } }, 'felix.vxlanPort 4790 is already set'],
    [
      { node: 'a', felix: { bpfEnabled: true } },
      'felix.bpfEnabled true is already set by another prop; use dataplane (on the install)',
    ],
    [{ node: 'a', wireguardEnabled: true }, "wireguardEnabled true would not fit the install's MTU"],
  ])("%j is refused on the library's own install", (props, message) => {
    const { chart, calico } = testCalico();
    expect(() => new CalicoFelixSettings(chart, 'settings', { calico, ...props })).toThrow(`prod/settings: ${message}`);
  });
});

test.each([
  ['has(a)', 'has(a)'],
  ['has(a)', 'all()'],
])('settings for %s and for %s are refused, as Felix would use only one of them', (first, second) => {
  const { chart, calico, synth } = testCalico();
  new CalicoFelixSettings(chart, 'first', { calico, nodeSelector: first, felix: { logSeverityScreen: 'Debug' } });
  new CalicoFelixSettings(chart, 'second', { calico, nodeSelector: second, felix: { logPrefix: 'a' } });
  expect(synth).toThrow(/nodeSelector .* matches nodes that prod\/\w+ selects too, and Felix uses only the older/);
});

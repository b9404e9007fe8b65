import { spawnSync } from 'child_process';
import { flannelIn, flannelOnMesh } from './support';
import { FlannelBackend, FlannelProps } from '../../src';
import { envOf } from '../support/cluster';

const { vxlan, hostGw, ipip, wireguard } = FlannelBackend;
const OLD_IMAGE = { imageOverrides: { flannel: { tag: 'v0.24.4' } } };

describe('an interface that may be a tunnel', () => {
  test.each<[Partial<FlannelProps>, object]>([
    [{ iface: 'wg0' }, { IFACE: 'wg0' }],
    [{ iface: 'vpn0' }, { IFACE: 'vpn0' }],
    [{ ifaceRegex: '^vpn' }, { IFACE_REGEX: '^vpn' }],
    [{ ifaceCanReach: '198.51.100.1' }, { IFACE_CAN_REACH: '198.51.100.1' }],
  ])('%j is looked at on the node, before the CNI file and beside flanneld', (props, choice) => {
    const { pod, container, warningIds } = flannelIn(props);
    expect(pod().initContainers[0].name).toBe('apply-guards');
    for (const name of ['apply-guards', 'kube-flannel']) {
      expect(envOf(container(name))).toMatchObject({ ...choice, TUNNEL_POD_RANGES: '10.244.0.0/16' });
    }
    expect(container().command[1]).toBe('/etc/kube-flannel/run-flanneld.sh');
    expect(warningIds()).toEqual([]);
  });

  test.each([vxlan({ port: 4789 }), hostGw(), ipip()])('%s has the rules that it has on a mesh', (backend) => {
    const onMesh: string = flannelOnMesh({ backend }).files()['guards.nft'];
    const withoutMeshRange = onMesh.replace(/.*10\.250\.0\.0.*\n/, '');
    expect(flannelIn({ backend, iface: 'vpn0' }).files()['guards.nft']).toBe(
      withoutMeshRange.replace(/wg0/g, '@TUNNEL@').replace(/netfabric-pods/g, 'netfabric-tunnel'),
    );
  });

  test.each<[string, string[] | undefined, string[]]>([
    ['10.118.0.1', undefined, ['flannel-unguarded-tunnel']],
    ['100.100.100.100', ['192.168.0.0/24'], ['flannel-unguarded-tunnel']],
    ['10.118.0.1', ['10.118.0.0/16'], []],
  ])('ifaceCanReach %s, with nodes in %j, has the hazards %j', (ifaceCanReach, nodeCidrs, ids) => {
    const { network } = flannelIn({ ifaceCanReach }, nodeCidrs && { nodeCidrs });
    expect(network.warnings).toMatchObject(ids.map((id) => ({ id, hazard: true })));
  });

  test.each([{ iface: 'vpn0' }, { ifaceRegex: 'vpn' }, {}])('with %j, no variable picks another', (props) => {
    expect(() => flannelIn({ ...props, env: { FLANNELD_IFACE: 'wg0' } })).toThrow('round the guards');
  });
});

describe('ifaceRegex', () => {
  const CANDIDATES = ['wg0', 'wgd', 'WG0', 'eth1', 'en-x.5', 'tun_a', '10.118.0.2', '10x118.0.2', 'fd00::1'];

  test.each([
    '^wg\\d+$',
    '^10\\.118\\.',
    '^(?:wg|tun)\\w+?$',
    '^[a-z\\d]{3}$',
    'en\\-[\\w\\.\\-]{3}',
    '^\\D+$',
    '^[^\\d]{3}$',
    '^fd00\\:',
  ])('%s picks on the node what it picks in flanneld', (ifaceRegex) => {
    const pattern = envOf(flannelIn({ ifaceRegex }).container()).IFACE_REGEX;
    const { stdout } = spawnSync('grep', ['-E', '-e', pattern], { input: CANDIDATES.join('\n'), encoding: 'utf8' });
    const expected = CANDIDATES.filter((candidate) => new RegExp(ifaceRegex).test(candidate));
    expect(expected).not.toEqual([]);
    expect(stdout.trim().split('\n')).toEqual(expected);
  });

  test.each([
    ['(?i)wg', '(?i'],
    ['\\bwg', '\\b'],
    ['[\\D]', '\\D'],
  ])('%s is refused, as the node could not follow it', (ifaceRegex, part) => {
    expect(() => flannelIn({ ifaceRegex })).toThrow(`has ${part}, which`);
  });
});

test('the wireguard backend lets the pod CIDR leave only by its own device', () => {
  expect(flannelIn({ backend: wireguard() }).files()['guards.nft']).toContain(
    'ip daddr 10.244.0.0/16 oifname != "lo" oifname != "flannel-wg" oifname != "cni0" counter drop',
  );
});

test('an image with no nft is refused wherever the pod is sure to need it', () => {
  const message = "needs flannel v0.25.0, whose image has nft, but the image's tag is v0.24.4";
  expect(() => flannelOnMesh({}, OLD_IMAGE)).toThrow(`mesh "prod/mesh" ${message}`);
  expect(() => flannelIn({ backend: wireguard() }, OLD_IMAGE)).toThrow(message);
  expect(() => flannelIn({ networkPolicy: true }, OLD_IMAGE)).toThrow(message);
  expect(() => flannelIn({ iface: 'wg0' }, OLD_IMAGE)).toThrow(message);
  expect(flannelIn({ iface: 'eth1' }, OLD_IMAGE).container().image).toMatch(/:v0\.24\.4$/);
});

test.each(['mesh', 'iface', 'ifaceRegex', 'ifaceCanReach', 'backend', 'networkPolicy'])(
  '%s from a lookup that missed is refused',
  (prop) => {
    expect(() => flannelIn({ [prop]: undefined })).toThrow(new RegExp(`${prop} undefined would mean`));
  },
);

test('a pre-shared key from a lookup that missed is refused', () => {
  expect(() => wireguard({ presharedKey: undefined })).toThrow('would mean no pre-shared key');
  expect(() => flannelOnMesh({}, {}, { presharedKey: undefined })).toThrow('would mean no pre-shared key');
});

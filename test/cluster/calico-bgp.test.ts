import { writeFileSync } from 'fs';
import { join } from 'path';
import { awaitRollout, forbiddenLines, importCalico, talkingPods } from './support/calico-install';
import { Workload } from './support/flannel';
import { labApp } from './support/mesh';
import {
  BgpFilterRule,
  Calico,
  CalicoBgpFilter,
  CalicoBgpPeer,
  CalicoRack,
  CalicoRouteReflectors,
  Encapsulation,
} from '../../src';
import { describeWithUpstreamImages, eventually, useLab } from '../lab';

const RACK_AS = 4200000001;
const ROUTER_AS = 64513;
const PASSWORD = 'lab-only';

describeWithUpstreamImages(
  "the real Calico's BGP, with a rack, reflectors and a BIRD router on the client host",
  () => {
    const lab = useLab({ nodes: 3, labels: { node3: { 'node-role.kubernetes.io/control-plane': '' } } });
    const birdc = (...words: string[]) => lab.exec('client', ['birdc', '-s', '/run/bird.ctl', ...words]);
    let pods: Workload[];

    beforeAll(async () => {
      await importCalico(lab);
      writeFileSync(
        join(lab.dir, 'bird.conf'),
        `
      router id ${lab.ip('client')};
      protocol device {}
      protocol kernel { ipv4 { export where source = RTS_BGP; }; }
      protocol static { ipv4; route 198.51.100.0/24 blackhole; route 203.0.113.0/24 blackhole; }
      ${lab.nodes
        .map(
          (node) => `protocol bgp ${node} {
        local as ${ROUTER_AS}; neighbor ${lab.ip(node)} as ${RACK_AS}; connect retry time 2; password "${PASSWORD}";
        ipv4 { import all; export where source = RTS_STATIC; };
      }`,
        )
        .join('\n')}`,
      );
      lab.spawn('client', ['bird', '-f', '-c', join(lab.dir, 'bird.conf'), '-s', '/run/bird.ctl']);
      await lab.kubectl(['-n', 'kube-system', 'create', 'secret', 'generic', 'bgp', `--from-literal=tor=${PASSWORD}`]);

      const { chart, network, apply } = labApp(lab);
      const calico = new Calico(chart, 'calico', {
        network,
        encapsulation: Encapsulation.NONE,
        bgp: {
          nodeMesh: false,
          advertiseServiceClusterIps: true,
          prefixAdvertisements: [{ cidr: network.podCidrs[0], communities: ['65000:100'] }],
        },
      });
      const rack = new CalicoRack(chart, 'rack-1', { calico, asNumber: RACK_AS, nodes: lab.nodes });
      const reflectors = new CalicoRouteReflectors(chart, 'reflectors', { calico, rack, nodes: ['node1'] });
      network.acknowledge('bgp-coverage-unknown', calico);
      network.acknowledge('bgp-single-reflector', reflectors);
      const filter = new CalicoBgpFilter(chart, 'one-range', {
        calico,
        importRules: [BgpFilterRule.accept({ cidr: '198.51.100.0/24' }), BgpFilterRule.rejectAll()],
      });
      const password = { name: 'bgp', key: 'tor' };
      new CalicoBgpPeer(chart, 'tor', {
        calico,
        rack,
        peerIp: lab.ip('client'),
        asNumber: ROUTER_AS,
        filters: [filter],
        password,
      });
      for (const command of [...rack.commands, ...reflectors.commands]) {
        await lab.exec('control', `export KUBECONFIG=${lab.dir}/api/kubeconfig; ${command}`);
      }
      await apply();
      await awaitRollout(lab);
    });

    test('a worker and a control plane that peer only with the reflector reach each other', async () => {
      pods = await talkingPods(lab);
      expect(await lab.exec('node3', ['ip', 'route', 'get', pods[1].ip])).toContain(`via ${lab.ip('node2')} dev eth0`);
      expect(await lab.exec('node3', ['ss', '-Htn', 'state', 'established'])).not.toContain(lab.ip('node2'));
    });

    test(
      "the router learns each pod's route, with the rack's AS and the community, " + 'and the Service range',
      async () => {
        for (const pod of pods) {
          await eventually(async () =>
            expect(await birdc('show', 'route', 'for', pod.ip, 'all')).toMatch(
              new RegExp(`as_path: ${RACK_AS}[^]*community: \\(65000,100\\)`),
            ),
          );
          await eventually(async () => (await lab.tryExec('client', ['busybox', 'ping', '-c1', '-W1', pod.ip])).ok);
        }
        expect(await birdc('show', 'route')).toContain('10.96.0.0/16');
      },
    );

    test("the filter lets one of the router's two ranges in", async () => {
      await eventually(async () => expect(await lab.exec('node2', 'ip route')).toContain('198.51.100.0/24'));
      expect(await lab.exec('node2', 'ip route')).not.toContain('203.0.113.0/24');
      expect(await forbiddenLines(lab)).toEqual([]);
    });
  },
);

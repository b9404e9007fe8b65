import { existsSync, readdirSync, readFileSync, readlinkSync } from 'fs';
import { join } from 'path';
import { eventually, Host, useLab } from '../lab';

const BARE_IMAGE = 'lab.invalid/bare:1';

/** What a kubelet or kube-proxy would change on the machine if the lab did not hold it in. */
function machineSettings(): string[] {
  const sysctls = [
    'vm/overcommit_memory',
    'vm/panic_on_oom',
    'kernel/panic',
    'kernel/panic_on_oops',
    'kernel/hostname',
    'net/ipv4/ip_forward',
  ];
  return [...sysctls.map((name) => `/proc/sys/${name}`), '/etc/hosts', '/etc/resolv.conf'].map((file) =>
    readFileSync(file, 'utf8'),
  );
}

/** Reads something of every process, leaving out those that end meanwhile. */
function ofEveryProcess(read: (folder: string) => string): string[] {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        return [read(`/proc/${pid}`)];
      } catch {
        return [];
      }
    });
}

const settingsBefore = machineSettings();
const lab = useLab({ nodes: 1, bridgeCni: true, mtu: 1450, labels: { node1: { rack: 'a' } } });
const fetchFrom = (host: Host, address: string) => lab.exec(host, ['curl', '-fsS', '--max-time', '2', address]);

test('a node that joins later has its labels, the MTU and the images so far, and its pods can be reached', async () => {
  await lab.standInImage(BARE_IMAGE, ['busybox'], { bare: true });
  expect(await lab.addNode({ rack: 'b' })).toBe('node2');
  await lab.apply([
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { name: 'web', labels: { app: 'web' } },
      spec: {
        nodeSelector: { rack: 'b' },
        securityContext: { runAsUser: 65534 },
        containers: [{ name: 'web', image: BARE_IMAGE, args: ['httpd', '-f', '-p', '8080', '-h', '/etc'] }],
      },
    },
  ]);
  const [pod] = await lab.readyPods('default', 'app=web', 1);

  expect(await eventually(() => fetchFrom('node1', `${pod.status.podIP}:8080/hostname`))).toBe('web');
  expect(pod.status.hostIP).toBe(lab.ip('node2'));
  expect(await lab.kubectl(['get', 'nodes', '--selector=rack=a', '--output=name'])).toBe('node/node1');
  for (const node of lab.nodes) expect(await lab.exec(node, 'cat /sys/class/net/eth0/mtu')).toBe('1450');
});

test('a bare image has no applet links, no users and no /tmp to write', async () => {
  const script =
    'command -v cat; test -e /etc/passwd && echo passwd; test -w /tmp && echo tmp; /bin/busybox echo busybox';
  expect(await lab.kubectl(['exec', 'web', '--', '/bin/sh', '-c', script])).toBe('busybox');
});

test('a capture on the switch sees what two other hosts send each other', async () => {
  const server = lab.spawn(
    'node1',
    'mkdir /run/www; echo in-the-clear >/run/www/index.html; busybox httpd -f -p 8080 -h /run/www',
  );
  const capture = await lab.capture('tcp port 8080');
  await eventually(() => fetchFrom('client', 'node1:8080'));
  const packets = await capture.stop();

  expect(packets.countContaining('in-the-clear')).toBeGreaterThan(0);
  expect(packets.countContaining('never-sent')).toBe(0);
  expect(await packets.matching(`host ${lab.ip('client')}`)).toHaveLength(packets.frames.length);
  await server.stop();
  await expect(fetchFrom('client', 'node1:8080')).rejects.toThrow('Failed to connect');
});

test('diagnostics show the pods and their logs', async () => {
  expect(await lab.diagnostics()).toMatch(/pod\/web .* Running .*kubectl logs -n default web/s);
});

test('a removed node is gone from the cluster and from the switch', async () => {
  await lab.removeNode('node2');
  expect(await lab.kubectl(['get', 'nodes', '--output=name'])).toBe('node/node1');
  await eventually(async () => expect(await lab.exec('switch', 'ls /sys/class/net')).not.toContain('node2'));
});

test('the API server stops, and comes back with its data', async () => {
  await lab.kubectl(['create', 'configmap', 'kept']);
  await lab.stopApiServer();
  await expect(lab.get('configmap/kept')).rejects.toThrow('refused');
  await lab.startApiServer();
  expect((await lab.get('configmap/kept')).metadata.name).toBe('kept');
});

test('down leaves no process, cgroup, namespace, mount or changed setting', async () => {
  const id = readFileSync(join(lab.dir, 'id'), 'utf8').trim();
  const hosts: Host[] = ['switch', 'control', 'client', 'node1'];
  const namespaces = await Promise.all(hosts.map((host) => lab.exec(host, 'readlink /proc/self/ns/net')));
  const cgroups = readFileSync(join(lab.dir, 'cgroups'), 'utf8').trim().split('\n');
  const traces = () => ({
    processes: ofEveryProcess((folder) => readFileSync(`${folder}/cgroup`, 'utf8')).some((text) =>
      text.includes(`/${id}/`),
    ),
    namespaces: ofEveryProcess((folder) => readlinkSync(`${folder}/ns/net`)).some((name) => namespaces.includes(name)),
    cgroups: cgroups.some((folder) => existsSync(folder)),
  });
  expect(traces()).toEqual({ processes: true, namespaces: true, cgroups: true });
  // What a test leaves that fails while it holds a container still.
  const frozen = '/sys/fs/cgroup/freezer/frozen';
  await lab.exec('node1', `mkdir ${frozen}; sleep 600 >/dev/null 2>&1 & echo $! >${frozen}/tasks`);
  await lab.exec('node1', `echo FROZEN >${frozen}/freezer.state`);

  await lab.down();

  expect(traces()).toEqual({ processes: false, namespaces: false, cgroups: false });
  expect(readFileSync('/proc/self/mounts', 'utf8')).not.toContain(lab.dir);
  expect(machineSettings()).toEqual(settingsBefore);
});

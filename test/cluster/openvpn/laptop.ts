import { writeFileSync } from 'fs';
import { join } from 'path';
import { eventually } from '../../lab/eventually';
import { Lab } from '../../lab/lab';
import { Process } from '../../lab/process';

/** Where the lab's load balancers have their addresses. */
const BALANCER_CIDR = '198.51.100.0/24';
/** A further address of node1, for node ports. */
export const NODE_PUBLIC_IP = '203.0.113.10';

/** Makes the lab's `client` host the router of a network outside the cluster. */
export async function openInternet(lab: Lab, names: Record<string, string> = {}): Promise<void> {
  await lab.exec('node1', `ip address add ${NODE_PUBLIC_IP}/32 dev eth0`);
  await lab.exec(
    'client',
    `
    echo 1 >/proc/sys/net/ipv4/ip_forward
    iptables -t nat -A POSTROUTING -o eth0 -j MASQUERADE
    ip route add ${BALANCER_CIDR} via ${lab.ip('node1')}
    ip route add ${NODE_PUBLIC_IP} via ${lab.ip('node1')}
    ${Object.entries(names)
      .map(([name, address]) => `echo ${address} ${name} >>/etc/hosts`)
      .join('\n')}`,
  );
}

/** Does a cloud's part for a LoadBalancer Service; kube-proxy does the rest. */
export async function assignBalancer(lab: Lab, namespace: string, service: string, ip: string): Promise<void> {
  const patch = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip }] } } });
  await lab.kubectl([
    '-n',
    namespace,
    'patch',
    'service',
    service,
    '--subresource=status',
    '--type=merge',
    '-p',
    patch,
  ]);
}

/**
 * A machine outside the cluster.
 * It has a route to the public addresses only, so whatever else it reaches went through its tunnel.
 */
export class Laptop {
  public static async dial(lab: Lab, profile: string, ...options: string[]): Promise<Laptop> {
    const index = ++Laptop.count;
    const name = `laptop${index}`;
    const router = `100.64.${index}.1`;
    await lab.exec(
      'client',
      `
      ip netns add ${name}
      ip link add ${name} up type veth peer name eth0 netns ${name}
      ip address add ${router}/30 dev ${name}
      printf '%s\\n' 'link set lo up' 'link set eth0 up' 'address add 100.64.${index}.2/30 dev eth0' \\
        'route add ${BALANCER_CIDR} via ${router}' 'route add ${NODE_PUBLIC_IP} via ${router}' | ` +
        `ip -n ${name} -batch -`,
    );
    const file = join(lab.dir, `${name}.ovpn`);
    writeFileSync(file, profile);
    return new Laptop(
      lab,
      name,
      lab.spawn('client', ['ip', 'netns', 'exec', name, 'openvpn', '--config', file, ...options]),
    );
  }

  public static async connect(lab: Lab, profile: string, ...options: string[]): Promise<Laptop> {
    const laptop = await Laptop.dial(lab, profile, ...options);
    await laptop.logs(/Initialization Sequence Completed/);
    return laptop;
  }

  private static count = 0;

  private constructor(
    private readonly lab: Lab,
    private readonly name: string,
    public readonly openvpn: Process,
  ) {}

  /** Whether the client has lost its session since it first connected. */
  public get wasInterrupted(): boolean {
    return /Initialization Sequence Completed.*SIGUSR1/s.test(this.openvpn.output);
  }

  public async logs(pattern: RegExp, timeoutMs?: number): Promise<void> {
    await eventually(
      () => {
        if (!pattern.test(this.openvpn.output)) {
          throw new Error(`OpenVPN has not logged ${pattern}:\n${this.openvpn.output.slice(-3000)}`);
        }
      },
      { timeoutMs, intervalMs: 100 },
    );
  }

  public async exec(script: string): Promise<string> {
    return this.lab.exec('client', ['ip', 'netns', 'exec', this.name, 'sh', '-ec', script]);
  }

  public spawn(...command: string[]): Process {
    return this.lab.spawn('client', ['ip', 'netns', 'exec', this.name, ...command]);
  }

  /** The names of the targets that answer over HTTP. All are tried at once. */
  public async reaches(targets: Record<string, string>, seconds: number = 3): Promise<string[]> {
    const tries = Object.entries(targets).map(
      ([name, target]) => `(curl -s -o /dev/null -m ${seconds} http://${target}/ && echo ${name}) &`,
    );
    return (await this.exec(`${tries.join('\n')}\nwait`)).split('\n').filter(Boolean).sort();
  }
}

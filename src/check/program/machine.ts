import { execFile } from 'node:child_process';
import { Resolver } from 'node:dns/promises';
import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { Family } from './protocol';

/** What an agent learns from the kernel and the resolver of its own network. None of it needs a capability. */
export interface Machine {
  /** The MTU of the interface that has this address. */
  mtuOf(address: string): number;
  addressOn(device: string, family: Family): string | undefined;
  /** How many packets of its own it has split into fragments. */
  fragmented(family: Family): number;
  sentBytes(device: string): number;
  /**
   * The device that `ip route get` names. It rejects where there is no route, and with `ENOENT` where there is no `ip`.
   */
  routeDevice(destination: string, ...selectors: string[]): Promise<string>;
  resolve(name: string, family: Family): Promise<string[]>;
}

const read = (path: string): string => readFileSync(path, 'utf8');

export function linuxMachine(timeoutMs: number): Machine {
  return {
    mtuOf(address) {
      const found = Object.entries(networkInterfaces()).find(([, addresses]) =>
        addresses?.some((each) => each.address === address),
      );
      if (!found) throw new Error(`no interface has the address ${address}`);
      return Number(read(`/sys/class/net/${found[0]}/mtu`));
    },

    addressOn: (device, family) =>
      networkInterfaces()[device]?.find((each) => each.family === `IPv${family}` && !each.scopeid)?.address,

    fragmented(family) {
      if (family === 6) return Number(/^Ip6FragOKs\s+(\d+)/m.exec(read('/proc/net/snmp6'))?.[1] ?? 0);
      const [names, values] = read('/proc/net/snmp')
        .split('\n', 2)
        .map((line) => line.split(' '));
      return Number(values[names.indexOf('FragOKs')] ?? 0);
    },

    sentBytes: (device) => Number(read(`/sys/class/net/${device}/statistics/tx_bytes`)),

    routeDevice: (destination, ...selectors) =>
      new Promise((resolve, reject) => {
        execFile('ip', ['route', 'get', destination, ...selectors], { timeout: timeoutMs }, (error, stdout, stderr) => {
          const device = /\bdev (\S+)/.exec(stdout)?.[1];
          if (device) resolve(device);
          else {
            reject(
              error?.code === 'ENOENT' ? error : new Error(stderr.trim().replace(/^.*: /, '') || 'ip gave no answer'),
            );
          }
        });
      }),

    async resolve(name, family) {
      // The resolver doubles its wait at each try, and has no limit on the whole.
      const resolver = new Resolver({ timeout: Math.ceil(timeoutMs / 4), tries: 4 });
      const timer = setTimeout(() => resolver.cancel(), timeoutMs);
      return (family === 4 ? resolver.resolve4(name) : resolver.resolve6(name)).finally(() => clearTimeout(timer));
    },
  };
}

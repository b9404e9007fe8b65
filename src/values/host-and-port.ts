import { IpAddress } from './address';
import { host } from './names';
import { Parser, text } from './parse';
import { portNumber } from './port';

/** A host, with its port where one was given. */
export interface HostAndPort {
  readonly host: IpAddress | string;
  readonly port?: number;
}

/** `host`, `host:port` or `[v6]:port`. */
export const hostAndPort: Parser<HostAndPort> = (value, propPath) => {
  const given = text(value, propPath);
  const parts = /^(\[.*\]|[^:]*):(\d+)$/.exec(given);
  if (!parts) return { host: host(given, propPath) };
  const [, hostText, portText] = parts;
  return { host: host(hostText, propPath), port: portNumber(Number(portText), propPath.at('port')) };
};

export function formatHostAndPort({ host: name, port }: HostAndPort): string {
  if (port === undefined) return String(name);
  const isIpv6 = name instanceof IpAddress && name.family === 6;
  return isIpv6 ? `[${name}]:${port}` : `${name}:${port}`;
}

import { IpAddress } from './address';
import { host } from './names';
import { Parser, rawText } from './parse';
import { portNumber } from './port';

/** A host, with its port where one was given. */
export interface HostAndPort {
  readonly host: IpAddress | string;
  readonly port?: number;
}

/** `host`, `host:port` or `[v6]:port`. */
export const hostAndPort: Parser<HostAndPort> = (value, propPath) => {
  const given = rawText(value, propPath);
  const parts = /^(\[.*\]|[^:]*):(\d+)$/.exec(given);
  return parts
    ? { host: host(parts[1], propPath), port: portNumber(Number(parts[2]), propPath.at('port')) }
    : { host: host(given, propPath) };
};

export function formatHostAndPort({ host: name, port }: HostAndPort): string {
  if (port === undefined) return String(name);
  return name instanceof IpAddress && name.family === 6 ? `[${name}]:${port}` : `${name}:${port}`;
}

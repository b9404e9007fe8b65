import { IpAddress } from './address';
import { host } from './names';
import { Parser, rawText } from './parse';
import { portNumber } from './port';

/** A host, with its port where one was given. */
export interface Endpoint {
  readonly host: IpAddress | string;
  readonly port?: number;
}

/** `host`, `host:port` or `[v6]:port`. */
export const endpoint: Parser<Endpoint> = (value, where) => {
  const given = rawText(value, where);
  const parts = /^(\[.*\]|[^:]*):(\d+)$/.exec(given);
  return parts ? { host: host(parts[1], where), port: portNumber(Number(parts[2]), where.at('port')) } : { host: host(given, where) };
};

export function formatEndpoint({ host: name, port }: Endpoint): string {
  if (port === undefined) return String(name);
  return name instanceof IpAddress && name.family === 6 ? `[${name}]:${port}` : `${name}:${port}`;
}

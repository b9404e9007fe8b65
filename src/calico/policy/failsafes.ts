import { Direction } from './rule-model';
import { Spec } from '../spec';

/** An entry of Felix's failsafe lists, which beat every policy on a host endpoint. */
export interface Failsafe {
  readonly protocol: 'TCP' | 'UDP';
  readonly port: number;
  readonly net?: string;
}

function entries(protocol: 'TCP' | 'UDP', ports: readonly number[]): Failsafe[] {
  return ports.map((port) => ({ protocol, port }));
}

const BOTH_WAYS = entries('TCP', [179, 2379, 2380, 5473, 6443, 6666, 6667]);

export const DHCP_CLIENT: Failsafe = { protocol: 'UDP', port: 68 };

export const DEFAULT_FAILSAFES: Readonly<Record<Direction, readonly Failsafe[]>> = {
  ingress: [...entries('TCP', [22]), DHCP_CLIENT, ...BOTH_WAYS],
  egress: [...entries('UDP', [53, 67]), ...BOTH_WAYS],
};

export const FAILSAFE_FIELD = { ingress: 'failsafeInboundHostPorts', egress: 'failsafeOutboundHostPorts' } as const;

/** The failsafes under the spec of a FelixConfiguration, whose lists replace the defaults. */
export function failsafesOf(felix: Spec, direction: Direction): readonly Failsafe[] {
  const given = felix[FAILSAFE_FIELD[direction]] as Omit<Failsafe, 'protocol'>[] | undefined;
  return given?.map((entry) => ({ protocol: 'TCP', ...entry })) ?? DEFAULT_FAILSAFES[direction];
}

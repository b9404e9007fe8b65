/** An entry of Felix's failsafe lists. On a host endpoint, its traffic is accepted whatever the policies say. */
export interface Failsafe {
  readonly protocol: 'TCP' | 'UDP';
  readonly port: number;
  readonly net?: string;
}

function failsafes(protocol: 'TCP' | 'UDP', ports: readonly number[]): Failsafe[] {
  return ports.map((port) => ({ protocol, port }));
}

const IN_BOTH_DIRECTIONS = failsafes('TCP', [179, 2379, 2380, 5473, 6443, 6666, 6667]);

export const DHCP_CLIENT: Failsafe = { protocol: 'UDP', port: 68 };

export const DEFAULT_FAILSAFES: Readonly<Record<'ingress' | 'egress', readonly Failsafe[]>> = {
  ingress: [...failsafes('TCP', [22]), DHCP_CLIENT, ...IN_BOTH_DIRECTIONS],
  egress: [...failsafes('UDP', [53, 67]), ...IN_BOTH_DIRECTIONS],
};

export const FAILSAFE_FIELD = { ingress: 'failsafeInboundHostPorts', egress: 'failsafeOutboundHostPorts' } as const;

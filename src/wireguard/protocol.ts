/** What WireGuard adds to a packet over IPv6, and so the figure that is safe for both families. */
export const WIREGUARD_OVERHEAD = 80;
export const OVERHEAD_OVER_IPV4 = 60;
export const WIREGUARD_PORT = 51820;

/** The bytes that WireGuard adds to a packet sent over IPv6. This figure is safe for both IP families. */
export const WIREGUARD_OVERHEAD = 80;
/** The bytes that WireGuard adds to a packet sent over IPv4. */
export const OVERHEAD_OVER_IPV4 = 60;
export const WIREGUARD_PORT = 51820;

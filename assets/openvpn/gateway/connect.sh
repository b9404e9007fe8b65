#!/bin/sh
# OpenVPN runs this for each new session, and stops until it ends, so it uses only the shell's built-in commands.
# It notes the certificates' serial numbers, which OpenVPN's own list of sessions lacks.
set -eu
set -- "${tls_serial_0:?}" "${tls_serial_1:-}" "${tls_serial_2:-}" "${tls_serial_3:-}"
printf '%s\n' "$@" >"/run/openvpn/serials.${ifconfig_pool_remote_ip:?}"

# The handshake may have begun before the revocation.
for serial; do
  [ ! -f "/etc/openvpn/revoked/$serial" ] || exit 1
done

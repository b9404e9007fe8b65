#!/bin/sh
# Starts OpenVPN, and notes which keys it read: it never reads them again by itself.
set -eu
/bin/busybox sha256sum /etc/openvpn/keys/* >/run/openvpn/keys.sha256
# A gateway waits for its list of clients: a client that is refused once does not try again.
for needed; do
  until [ -e "$needed" ]; do /bin/busybox sleep 0.2; done
done
exec /usr/sbin/openvpn --config /var/lib/openvpn/openvpn.conf

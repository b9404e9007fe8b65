#!/bin/sh
# Starts OpenVPN, and notes which keys it read: it never reads them again by itself.
set -eu
/bin/busybox sha256sum /etc/openvpn/keys/* >/run/openvpn/keys.sha256
exec /usr/sbin/openvpn --config /var/lib/openvpn/openvpn.conf

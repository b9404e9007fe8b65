#!/bin/sh
# Prepares the pod's network namespace, so that OpenVPN itself needs no privilege. It may run more than once.
# The default image has no applet links, so every program is named by its path.
set -eu
config=/etc/openvpn/config
state=/var/lib/openvpn

fail() {
  echo "openvpn init: $*" >&2
  exit 1
}

/bin/busybox rm -f "$state/tun"
/bin/busybox cp -L "$config/openvpn.conf" "$state/openvpn.conf"

# A gateway that is already running keeps the grants that its updater has loaded.
rules=$config/iptables.rules
if [ -e /sys/class/net/tun0 ] && [ -e "$state/current" ]; then rules=$state/current/iptables.rules; fi

# The rules come before forwarding, so that nothing ever passes unfiltered.
if /usr/sbin/iptables-nft-restore <"$rules"; then
  back_end=iptables-nft
elif /usr/sbin/iptables-legacy-restore <"$rules"; then
  back_end=iptables-legacy
else
  fail "neither iptables-nft nor iptables-legacy could load the firewall; the node's kernel needs one of them, with NAT and conntrack"
fi
echo "openvpn init: loaded the firewall with $back_end"

# A gateway's updater loads the grants with the same back end. Until it has, nothing is forwarded.
echo "$back_end" >"$state/back-end"
# The password of OpenVPN's management port, which every container of the pod could otherwise use.
if [ ! -s "$state/password" ]; then
  /bin/busybox head -c 32 /dev/urandom | /bin/busybox sha256sum | /bin/busybox cut -c 1-64 >"$state/password"
fi
/bin/busybox chown 0:65534 "$state/password"
/bin/busybox chmod 440 "$state/password"

# Calico turns forwarding off in every pod.
echo 1 >/proc/sys/net/ipv4/ip_forward || fail "cannot turn forwarding on; this container must be privileged"

if [ ! -c /dev/net/tun ]; then
  /bin/busybox mkdir -p /dev/net
  /bin/busybox mknod /dev/net/tun c 10 200
fi
[ -e /sys/class/net/tun0 ] || /sbin/ip tuntap add dev tun0 mode tun user 65534 || fail "cannot create tun0; the node needs the tun module"
# An unprivileged container has no /dev/net/tun, so OpenVPN opens this node.
/bin/busybox mknod -m 666 "$state/tun" c 10 200
# The rules cover IPv4 alone.
[ ! -e /proc/sys/net/ipv6/conf/tun0 ] || echo 1 >/proc/sys/net/ipv6/conf/tun0/disable_ipv6
# A hub sends packets back out of the device that they came from.
echo 0 >/proc/sys/net/ipv4/conf/all/send_redirects
echo 0 >/proc/sys/net/ipv4/conf/tun0/send_redirects
/sbin/ip -batch "$config/ip.batch"

# OpenVPN assumes a path of 1492 bytes, which is more than a pod on an overlay has.
mtu=${PATH_MTU:-1492}
if [ -z "${PATH_MTU:-}" ] && [ -e /sys/class/net/eth0 ]; then
  link=$(/bin/busybox cat /sys/class/net/eth0/mtu)
  [ "$link" -ge "$mtu" ] || mtu=$link
fi
echo "mssfix $mtu mtu" >>"$state/openvpn.conf"

# The exporter exits if the status file is missing when it starts.
/bin/busybox touch /run/openvpn/status
/bin/busybox chown 65534:65534 /run/openvpn/status

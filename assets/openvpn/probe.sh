#!/bin/sh
# Runs the checks that the arguments name. The message of one that fails appears in the pod's events.
set -eu

fail() {
  echo "$*"
  exit 1
}

for check; do
  case $check in
    tunnel)
      # The device has a carrier only while a process holds it, and a site client holds it only while connected.
      [ "$(/bin/busybox cat /sys/class/net/tun0/carrier)" = 1 ] || fail "the tunnel is down"
      ;;
    status)
      age=$(($(/bin/busybox date +%s) - $(/bin/busybox stat -c %Y /run/openvpn/status)))
      [ "$age" -le 30 ] || fail "OpenVPN has not written its status for $age s"
      ;;
    keys)
      /bin/busybox sha256sum -c -s /run/openvpn/keys.sha256 || fail "a certificate or key has changed; OpenVPN restarts to read it"
      ;;
    updater)
      age=$(($(/bin/busybox date +%s) - $(/bin/busybox stat -c %Y /run/updater/failed)))
      [ "$age" -le 120 ] || fail "the updater has not looked for changes for $age s"
      ;;
    *) fail "unknown check $check" ;;
  esac
done

#!/bin/sh
# Serves the updater's gauge over HTTP. The default image has no web server, so nc runs this again for each request.
set -eu

if [ "${1:-}" != answer ]; then
  trap 'exit 0' TERM INT
  # BusyBox has two versions of nc, which spell "keep listening" differently.
  case $(/bin/busybox nc --help 2>&1) in
    *-lk*) listen=-lk ;;
    *) listen=-ll ;;
  esac
  /bin/busybox nc $listen -p "$PORT" -e /bin/busybox timeout 5 /bin/sh "$0" answer &
  wait $!
  exit 1
fi

# The request ends with a line that holds only a carriage return.
while read -r line && [ ${#line} -gt 1 ]; do :; done

# An updater that has stopped applies no update either.
failed=1
if /bin/sh /etc/openvpn/config/probe.sh updater >/dev/null 2>&1; then read -r failed </run/updater/failed; fi
[ -e /run/updater/failed ] || failed=0

body="# HELP netfabric_openvpn_update_failed Whether the latest change of clients or access is not in force.
# TYPE netfabric_openvpn_update_failed gauge
netfabric_openvpn_update_failed $failed
"
printf 'HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: %s\r\nConnection: close\r\n\r\n%s' \
  "${#body}" "$body"

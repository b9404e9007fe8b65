#!/bin/sh
# Keeps the file service-addresses up to date, by asking the cluster's DNS about each granted Service.
set -eu
config=/etc/openvpn/config
state=/var/lib/openvpn
work=$state/resolver
lookups_at_once=20

# Prints the Services of the mounted version and of the one in force, which differ after a bad update.
service_names() {
  /bin/busybox cat /etc/openvpn/clients/services "$state/current/input/services" 2>/dev/null |
    /bin/busybox grep -x '[a-z0-9][a-z0-9.-]*' | /bin/busybox sort -u
}

look_up_all() {
  /bin/busybox rm -rf "$work/answers"
  /bin/busybox mkdir "$work/answers"
  count=0
  while read -r name; do
    /bin/busybox timeout 3 /bin/busybox nslookup -type=a "$name." >"$work/answers/$name" 2>&1 &
    [ $(((count += 1) % lookups_at_once)) != 0 ] || wait
  done <"$work/names"
  wait
}

/bin/busybox mkdir -p "$work"
while :; do
  service_names >"$work/names"
  if [ -s "$work/names" ] || [ -s "$state/service-addresses" ]; then
    look_up_all
    /bin/busybox awk -v work="$work" -v now="$(/bin/busybox date +%s)" -v cidrs="$SERVICE_CIDRS" -f "$config/answers.awk"
    /bin/busybox mv "$work/addresses" "$state/service-addresses"
  fi
  /bin/busybox sleep 3
done

#!/bin/sh
# Puts one version of the clients' ConfigMap in force, or fails and changes nothing. Usage: load.sh FOLDER
# shellcheck disable=SC2016 # the single quotes hold awk programs
set -eu
config=/etc/openvpn/config
state=/var/lib/openvpn
restore=/usr/sbin/$(/bin/busybox cat "$state/back-end")-restore

fail() {
  echo "openvpn updater: $*" >&2
  exit 1
}

# Routes the CIDRs behind the sites of a version into the tunnel, and no others.
route_sites() {
  /sbin/ip route show dev tun0 proto static | /bin/busybox awk -v sites="$1/input/sites" '
    BEGIN { while ((getline <sites) > 0) { wanted[$2] = 1; print "route replace " $2 " dev tun0 proto static" } }
    !($1 in wanted) && !(($1 "/32") in wanted) { print "route delete " $1 " dev tun0" }
  ' | /sbin/ip -batch -
}

# A number is never used twice, because connections keep it as their mark.
number=$(($(/bin/busybox cat "$state/last-number" 2>/dev/null || echo 0) + 1))
echo $number >"$state/last-number"
next=$state/version.$number
current=$(/bin/busybox readlink "$state/current" || true)
for old in "$state"/version.*; do
  [ "$old" = "$current" ] || /bin/busybox rm -rf "$old"
done

/bin/busybox mkdir -p "$next/input" "$next/clients"
for file in tunnel peers sites services directives iptables.rules; do
  /bin/busybox cp "$1/$file" "$next/input/"
done
/bin/busybox cp "$state/service-addresses" "$next/"
[ "$(/bin/busybox cat "$next/input/tunnel")" = "$TUNNEL" ] ||
  fail "clientCidr or the shared clients' pool has changed, which only a new pod can follow"

/bin/busybox awk -v new="$next" -v old="$state/current" -v mark=$number -f "$config/render.awk"
"$restore" --test <"$next/iptables.rules" || fail "iptables refuses the new rules"

# Each table changes in one step. If a later table or a route fails, the earlier ones are put back.
if ! { "$restore" <"$next/iptables.rules" && route_sites "$next"; }; then
  if [ -n "$current" ]; then
    "$restore" <"$current/iptables.rules"
    route_sites "$current"
  else
    "$restore" <"$config/iptables.rules"
  fi
  fail "the kernel refuses the new rules or routes"
fi

/bin/busybox ln -sfn "$next" "$state/next"
/bin/busybox mv -fT "$state/next" "$state/current"
echo "openvpn updater: loaded version $number, with $(/bin/busybox wc -l <"$next/input/peers") clients and sites"

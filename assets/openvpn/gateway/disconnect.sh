#!/bin/sh
# Ends the sessions that the version in force no longer allows, or whose routes have changed, and those with a revoked
# certificate. Only then does it unblock the addresses that have changed hands.
# shellcheck disable=SC2016 # the single quotes hold awk programs
set -eu
state=/var/lib/openvpn
current=$state/current
reply=$state/management-reply
[ -e "$current" ] || exit 0

fail() {
  echo "openvpn updater: UPDATE FAILED, as $*; it will try again" >&2
  exit 1
}

# Sends commands to OpenVPN's management port, and leaves the list of sessions in $reply.
manage() {
  : >"$reply"
  # shellcheck disable=SC2094 # OpenVPN drops its answer when the input ends, so the input waits for the answer.
  {
    /bin/busybox cat "$state/password"
    printf '%s\n' "$@" 'status 3'
    tries=100
    until /bin/busybox grep -q '^END' "$reply" || [ $((tries -= 1)) = 0 ]; do /bin/busybox sleep 0.1; done
    echo quit
  } | /bin/busybox timeout 15 /bin/busybox nc 127.0.0.1 "$MANAGEMENT_PORT" >>"$reply" || true
  /bin/busybox grep -q '^END' "$reply" || ! is_running || fail "OpenVPN does not answer on its management port"
}

# The device has a carrier only while a process holds it. Without one there is no session.
is_running() {
  [ "$(/bin/busybox cat /sys/class/net/tun0/carrier)" = 1 ]
}

# Prints the id, the common name and the address of each session in $reply.
sessions() {
  /bin/busybox awk -F '\t' '
    $1 == "HEADER" && $2 == "CLIENT_LIST" { for (i = 3; i <= NF; i++) column[$i] = i - 1 }
    $1 == "CLIENT_LIST" { print $column["Client ID"] "\t" $column["Common Name"] "\t" $column["Virtual Address"] }
  ' "$reply"
}

# Prints the ids of the sessions that must end. connect.sh has noted the serial numbers of each address.
unwanted() {
  sessions | /bin/busybox awk -F '\t' -v stale="$current/stale" '
    function exists(file,    line, result) {
      result = (getline line <file)
      close(file)
      return result >= 0
    }
    function is_revoked(address,    file, serial, found) {
      file = "/run/openvpn/serials." address
      while ((getline serial <file) > 0) if (serial ~ /^[0-9]+$/ && exists("/etc/openvpn/revoked/" serial)) found = 1
      close(file)
      return found
    }
    BEGIN { while ((getline name <stale) > 0) is_stale[name] = 1 }
    ($2 in is_stale) || is_revoked($3) { print $1 }
  '
}

# Prints the common names of the sessions in $ids that are still in $reply.
remaining() {
  sessions | /bin/busybox awk -F '\t' -v ids=" $ids" 'index(ids, " " $1 " ") { print $2 }'
}

ids=
if is_running; then
  manage
  ids=$(unwanted | /bin/busybox tr '\n' ' ')
fi

if [ -n "$ids" ]; then
  remaining | /bin/busybox sed 's/^/openvpn updater: disconnecting /'
  set --
  for id in $ids; do set -- "$@" "client-kill $id"; done
  # OpenVPN tells the client to connect again, and drops the session five seconds later at most.
  manage "$@"
  waits=30
  while [ -n "$(remaining)" ]; do
    [ $((waits -= 1)) -gt 0 ] || fail "OpenVPN keeps a session that it was told to end"
    /bin/busybox sleep 1
    manage
  done
fi
: >"$current/stale"

if [ -s "$current/held" ]; then
  printf '%s\n' '*filter' ':HELD - [0:0]' COMMIT | "/usr/sbin/$(/bin/busybox cat "$state/back-end")-restore" --noflush
  /bin/busybox sed -i '/^-A HELD /d' "$current/iptables.rules"
  : >"$current/held"
fi

#!/bin/sh
# Runs the flanneld command in the arguments, with what flanneld lacks. Each part is off unless its variable is set.
#   GUARD_RANGES  the guards (guards.sh) are in force before it starts, and are kept so
#   IFACE         it starts once that interface has an address of each of IFACE_FAMILIES, and again if that is re-created
#   PSK_FILE      the key in that file takes the place of @PSK@ in a copy of net-conf.json
set -u
here=${0%/*}
run=/run/flanneld
flanneld=
ticks=0

log() { echo "run-flanneld: $*" >&2; }
die() { log "$*"; exit 1; }

trap '[ -z "$flanneld" ] || { kill "$flanneld"; wait "$flanneld"; }; exit 0' TERM INT

tick() {
  sleep 1 &
  wait $!
  ticks=$((ticks + 1))
  [ -z "${GUARD_RANGES:-}" ] || [ $((ticks % 5)) -ne 0 ] || apply_guards || die 'cannot keep the guards in force'
}

# Only builtins touch the key, so it shows in no process's arguments.
fill_in_psk() {
  psk=$(tr -d ' \t\r\n' <"$PSK_FILE")
  printf '%s\n' "$psk" | grep -Eqx '[A-Za-z0-9+/]{43}=' || die 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"'
  conf=$(cat "$here/net-conf.json")
  (umask 077 && printf '%s\n' "${conf%%@PSK@*}$psk${conf#*@PSK@}" >"$run/net-conf.json")
}

read_index() {
  index=
  [ -z "${IFACE:-}" ] || { read -r index <"/sys/class/net/$IFACE/ifindex"; } 2>/dev/null
}

interface_is_usable() {
  for family in ${IFACE_FAMILIES:-}; do
    ip "-$family" -o address show dev "$IFACE" up -tentative 2>/dev/null | grep -qv ' fe80:' || return 1
  done
}

if [ -n "${GUARD_RANGES:-}" ]; then
  # shellcheck source=../wireguard/guards.sh
  . "$here/guards.sh"
  apply_guards || die 'cannot put the guards in force, so flanneld does not start'
fi
[ -z "${PSK_FILE:-}" ] || fill_in_psk || exit 1

while :; do
  interface_is_usable || log "waiting for $IFACE to be up with an address"
  until read_index && interface_is_usable; do tick; done
  bound=$index
  echo "$bound" >"$run/ifindex"
  "$@" &
  flanneld=$!
  while read_index && [ "$index" = "$bound" ]; do
    kill -0 "$flanneld" 2>/dev/null || { wait "$flanneld"; exit; }
    tick
  done
  # Its device and routes were bound to the old index, and it does not rebuild them. Restarting it here, and not by
  # ending the container, spares the node kubelet's back-off of up to five minutes.
  log "$IFACE is gone or was re-created, so flanneld starts again"
  kill -KILL "$flanneld" 2>/dev/null
  wait "$flanneld"
  flanneld=
done

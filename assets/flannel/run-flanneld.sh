#!/bin/sh
# Runs the flanneld command in the arguments, with what flanneld lacks. Each part is off unless its variable is set.
#   GUARD_RANGES       the guards (guards.sh) are in force before it starts, and are kept so
#   TUNNEL_POD_RANGES  the same, if its interface turns out to be a tunnel (tunnel-guards.sh)
#   POLICY_POD_RANGES  the same for the guard of NetworkPolicy (policy-guard.sh)
#   IFACE_FAMILIES     it starts once its interface (interface.sh) has an address of each, and again if that is re-created
#   MASQUERADE_TABLE   it starts again if this nftables table of its own is flushed
#   PSK_FILE           the key in that file takes the place of @PSK@ in a copy of net-conf.json
set -u
here=${0%/*}
run=/run/flanneld
flanneld='' interface='' index='' tunnel=''
ticks=0

log() { echo "run-flanneld: $*" >&2; }
die() { log "$*"; exit 1; }

trap '[ -z "$flanneld" ] || { kill "$flanneld"; wait "$flanneld"; }; exit 0' TERM INT

# shellcheck source=../wireguard/guards.sh
[ -z "${GUARD_RANGES:-}${TUNNEL_POD_RANGES:-}" ] || . "$here/guards.sh"
# shellcheck source=interface.sh
[ -z "${IFACE_FAMILIES:-}" ] || . "$here/interface.sh"
# shellcheck source=policy-guard.sh
[ -z "${POLICY_POD_RANGES:-}" ] || . "$here/policy-guard.sh"
if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
  # shellcheck source=lift-guards.sh
  . "$here/lift-guards.sh"
  # shellcheck source=tunnel-guards.sh
  . "$here/tunnel-guards.sh"
  recall_tunnel
fi

keep_guards() {
  if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
    keep_tunnel_guards
  elif [ -n "${GUARD_RANGES:-}" ]; then
    apply_guards
  fi || die 'cannot keep the guards in force, so flanneld does not run; the kernel and the image need nftables'
}

keep_policy_closed() {
  [ -z "${POLICY_POD_RANGES:-}" ] || keep_policy_guard ||
    die "cannot keep NetworkPolicy's guard in force, so flanneld does not run; the kernel needs the module nft_queue"
}

tick() {
  sleep 1 &
  wait $!
  ticks=$((ticks + 1))
  keep_policy_closed
  [ $((ticks % 5)) -ne 0 ] || keep_guards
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
  [ -z "$interface" ] || { read -r index <"/sys/class/net/$interface/ifindex"; } 2>/dev/null
}

interface_is_ready() {
  [ -n "${IFACE_FAMILIES:-}" ] || return 0
  if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
    choose_guarded_interface || die 'cannot put the guards in force, so flanneld does not start'
  else
    interface=$(find_interface)
  fi
  read_index && interface_is_usable "$interface"
}

await_interface() {
  interface_is_ready && return
  log "waiting for ${tunnel:-${IFACE:-the interface for $interface_choice}} to be up with an address"
  [ -z "$tunnel" ] || log "if $tunnel is gone for good, choose another interface or set removeGuards"
  until interface_is_ready; do tick; done
}

# flanneld writes its nftables rules once, when it starts.
masquerading_was_flushed() {
  [ -n "${MASQUERADE_TABLE:-}" ] || return 1
  if nft "list chain $MASQUERADE_TABLE postrtg" 2>/dev/null | grep -qw masquerade; then
    has_masqueraded=true
    return 1
  fi
  $has_masqueraded
}

# Logs the reason, if there is one.
needs_restart() {
  if ! read_index || [ "$index" != "$bound" ]; then
    # Its device and routes were bound to the old index, and it does not rebuild them.
    log "$interface is gone or was re-created, so flanneld starts again"
  elif [ -n "$tunnel" ] && [ "$tunnel" != "$interface" ]; then
    log "the tunnel $tunnel takes the place of $interface, so flanneld starts again"
  elif masquerading_was_flushed; then
    log "its nftables rules were flushed, so flanneld starts again"
  else
    return 1
  fi
}

keep_guards
keep_policy_closed
[ -z "${PSK_FILE:-}" ] || fill_in_psk || exit 1

while :; do
  await_interface
  bound=$index has_masqueraded=false
  echo "$bound" >"$run/ifindex"
  "$@" &
  flanneld=$!
  until needs_restart; do
    kill -0 "$flanneld" 2>/dev/null || { wait "$flanneld"; exit; }
    tick
  done
  # Restarting it here, and not by ending the container, spares the node kubelet's back-off of up to five minutes.
  kill -KILL "$flanneld" 2>/dev/null
  wait "$flanneld"
  flanneld=
done

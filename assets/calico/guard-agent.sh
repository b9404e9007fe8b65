#!/bin/bash
# Keeps the guard of Calico's WireGuard in force on this node, and is ready only while the node can encrypt.
#   TUNNELS        one FAMILY=DEVICE for each IP family that is encrypted
#   RULE_PRIORITY  the priority of the routing rule that leads Felix's traffic into those devices
#   SWITCH_PATH    the API list, of one object, which says whether the app still wants the guard
set -uo pipefail
here=${BASH_SOURCE[0]%/*}
# shellcheck source=../wireguard/pod.sh
source "$here/pod.sh"
# shellcheck source=../wireguard/guards.sh
source "$here/guards.sh"

readonly run=/run/guard
readonly stopped='pod traffic to and from other nodes is stopped'

# `kubectl apply` leaves this pod running when the app drops it, so the pod has to find that out by itself.
# Keeps the verdict, `keep` or `lift`. While the API server is silent, the last one stands.
read_switch() { # [CURL_OPTION...]
  local verdict
  verdict=$(api "$SWITCH_PATH" "$@" | jq -r -f "$here/guard-switch.jq") || return
  [[ -z $verdict ]] || { echo "$verdict" >"$run/switch.new" && mv "$run"/switch{.new,}; }
}

back_off() {
  say api "$(sed 's/ after [0-9]* m[a-z]*//; s/^/cannot see whether the guard is still wanted, so it stays as it is: /' "$run/api-error")"
  sleep $((2 + RANDOM % 5))
}

# The watch only says when to look, at its start and on each change. It comes from the API server's cache, which may
# lag, because one that asks for the newest state fails on an etcd that reports no progress.
watch_switch() {
  while :; do
    api "$SWITCH_PATH&watch=1&resourceVersion=0&timeoutSeconds=$((300 + RANDOM % 300))" \
      --no-buffer --connect-timeout 30 --max-time 660 2>"$run/api-error" | while read -r _; do
      until read_switch 2>"$run/api-error"; do back_off; done
    done
    back_off
  done
}

is_lifted() { [[ -f $run/switch && $(<"$run/switch") == lift ]]; }

# A tool that prunes ends this pod just after it has changed the object, perhaps before the watch has told of that.
finish() {
  read_switch --max-time 3
  if is_lifted; then remove_guard_table "$GUARD_TABLE"; fi
  exit 0
}

# Prints why one family cannot be encrypted, with the fix.
diagnose() { # FAMILY DEVICE
  local look="see the log of this node's calico-node pod" flags=''
  read -r flags 2>/dev/null <"/sys/class/net/$2/flags"
  if [[ -z $flags && ! -d /sys/module/wireguard ]]; then
    echo "the kernel has not loaded WireGuard, so $stopped; if calico-node is running here, give this node" \
      'Linux 5.6 or the wireguard module, or set allowUnencryptedFallback: true'
  elif [[ -z $flags ]]; then
    echo "$2 does not exist, so $stopped; Felix makes it if it runs and has WireGuard on for this node: $look"
  elif ! ((flags & 1)); then
    echo "$2 is down, so $stopped; Felix brings it up if it runs: $look"
  elif [[ $(wg show "$2" public-key) == '(none)' ]]; then
    echo "$2 has no key, so $stopped; Felix makes one if it runs: $look"
  elif [[ -z $(ip "-$1" rule show priority "$RULE_PRIORITY") ]]; then
    echo "no routing rule leads into $2, so $stopped; Felix adds it if it runs: $look"
  fi
}

# Prints what is wrong on this node, if anything is.
check_node() {
  local tunnel
  if [[ -e /sys/class/net/bpfin.cali ]]; then
    echo "Felix's eBPF data plane bypasses the guard, so a fault would send pod traffic in clear;" \
      'use another data plane, or set allowUnencryptedFallback: true'
  fi
  for tunnel in $TUNNELS; do diagnose "${tunnel%%=*}" "${tunnel#*=}"; done
}

trap finish TERM INT
rm -f "$run/ready"
watch_switch &
# A pod that the app has dropped must not stop traffic each time it starts. Without an answer, the guard goes on.
for _ in {1..15}; do [[ -f $run/switch ]] || pause 0.2; done

node_problem='' next_check=0
while :; do
  problem='' status='this node encrypts, and the guard is in force'
  if is_lifted; then
    status='the app no longer asks for the guard, so it is lifted; this DaemonSet can be deleted'
    if nft list table inet "$GUARD_TABLE" &>/dev/null; then remove_guard_table "$GUARD_TABLE" || problem='cannot lift the guard'; fi
  elif apply_guards; then
    # Only the readiness probe reads the answer, every 10 seconds.
    if ((SECONDS >= next_check)); then node_problem=$(check_node 2>&1) next_check=$((SECONDS + 6)); fi
    problem=$node_problem
  else
    problem='cannot put the guard in force; give this node a kernel with nftables, or set allowUnencryptedFallback: true'
  fi
  if [[ -z $problem ]]; then : >"$run/ready"; else rm -f "$run/ready"; fi
  say status "${problem:-$status}"
  pause 2
done

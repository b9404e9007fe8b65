#!/bin/bash
# Keeps this node's WireGuard interface and its peers in step with the cluster's Nodes. Every step is safe to repeat.
set -uo pipefail
umask 077
here=${BASH_SOURCE[0]%/*}
# shellcheck source=common.sh
source "$here/common.sh"

readonly overhead=80
readonly psk_file=${PSK_FILE:-/dev/null}
readonly check_seconds=2
readonly peers_checked_per_second=100
readonly peers_set_at_once=100
problem='' public_key='' underlay_link='' publish_failures=0 next_publish=0 publish_problem=''

fail() { problem=$1; return 1; }

ensure_key() {
  if [[ ! -s $state/private-key ]]; then
    wg genkey >"$state/private-key.new" && mv "$state"/private-key{.new,} || fail 'cannot write the private key' || return
    log 'made a new key'
  fi
  public_key=$(wg pubkey <"$state/private-key") || fail "the private key is damaged; delete $HOST_DIRECTORY/private-key on the node" || return
  # Earlier keys stay listed, so that the interface is still known as ours after a rotation.
  grep -qsxF -- "$public_key" "$state/public-keys" || echo "$public_key" >>"$state/public-keys"
}

ensure_interface() {
  local error
  if [[ $USERSPACE == true && ! -e /sys/class/net/$INTERFACE/tun_flags ]] && interface_is_ours; then
    ip link del dev "$INTERFACE" && log "deleted the kernel's $INTERFACE, for wireguard-go to replace"
  fi
  if [[ ! -e /sys/class/net/$INTERFACE ]]; then
    [[ $USERSPACE == false ]] || fail "waiting for the wireguard-go container to create $INTERFACE" || return
    error=$(ip link add name "$INTERFACE" type wireguard 2>&1) ||
      fail "cannot create $INTERFACE ($error); load the kernel's wireguard module, or set userspace: true on the WireGuardMesh" || return
    log "created $INTERFACE"
  fi
  interface_is_ours ||
    fail "$INTERFACE is not this mesh's, and is left alone; choose another interfaceName, or use WireGuardMesh.fromExisting" || return
  [[ $(wg show "$INTERFACE" public-key) == "$public_key" && $(wg show "$INTERFACE" listen-port) == "$PORT" ]] ||
    wg set "$INTERFACE" private-key "$state/private-key" listen-port "$PORT" || fail "cannot set the key and UDP port $PORT of $INTERFACE"
}

make_plan() {
  [[ -s $run/nodes.json ]] || fail 'waiting for the first list of Nodes' || return
  [[ $psk_file == /dev/null ]] || wg pubkey <"$psk_file" &>/dev/null ||
    fail 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"' || return
  jq -c -L "$here" -f "$here/peers.jq" --slurpfile last "$run/peers.json" "$run/nodes.json" >"$run/peers.new" &&
    mv "$run"/peers.{new,json} &&
    jq -r -L "$here" -f "$here/plan.jq" --arg ownKey "$public_key" --rawfile psk "$psk_file" \
      --rawfile dump <(wg show "$INTERFACE" dump) --rawfile lastPlan "$run/plan" "$run/peers.json" >"$run/plan.new" &&
    mv "$run"/plan{.new,} || fail 'cannot work out the peers' || return
  say skipped "$(planned skip)"
}

planned() { sed -n "s/^$1 //p" "$run/plan"; }

# Carries out up to `peers_set_at_once` lines of the plan with one command.
change_peers() { # LINE...
  local line verb key node settings arguments=() messages=()
  for line; do
    read -r verb key node settings <<<"$line"
    if [[ $verb == remove ]]; then
      arguments+=(peer "$key" remove)
      messages+=("removed peer $key")
    else
      # shellcheck disable=SC2206 # several words, each checked by peer.jq
      arguments+=(peer "$key" preshared-key "$psk_file" $settings)
      messages+=("set peer $node: $key $settings")
    fi
  done
  wg set "$INTERFACE" "${arguments[@]}" || return
  for line in "${messages[@]}"; do log "$line"; done
}

apply_peers() {
  local lines line status=0
  while mapfile -t -n "$peers_set_at_once" lines && ((${#lines[@]} > 0)); do
    : >"$run/heartbeat"
    settled_peers=''
    # One peer that wg refuses must not hold up the others.
    change_peers "${lines[@]}" || for line in "${lines[@]}"; do change_peers "$line" || status=1; done
  done < <(grep -E '^(remove|set) ' "$run/plan")
  ((status == 0)) || fail 'cannot set every peer'
}

# The link that holds the node's own address, or else the default route's.
detect_mtu() {
  local address link=''
  address=$(planned node-ip)
  [[ -z $address ]] || read -r _ link _ < <(ip -o address show to "$address")
  [[ -n $link && $link != lo ]] || link=$({ ip -4 route show default; ip -6 route show default; } | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
  if [[ -n $link && $link != "$INTERFACE" ]]; then
    underlay_link=$link
    mtu=$(($(<"/sys/class/net/$link/mtu") - overhead))
    say mtu "$link leaves $INTERFACE an MTU of $mtu"
  else
    mtu=$((1500 - overhead))
    say mtu "found no link to measure, so assumed 1500, which leaves $INTERFACE an MTU of $mtu"
  fi
}

# The MTU comes before the addresses, because flanneld reads it as soon as it sees one.
configure_link() {
  local mtu=${MTU:-} wanted address range
  wanted=$(planned address)
  [[ -n $wanted ]] || fail "Node $NODE_NAME has no address on the mesh yet: $(planned fault)" || return
  [[ -n $mtu ]] || detect_mtu
  ip link set dev "$INTERFACE" mtu "$mtu" up || fail "cannot bring $INTERFACE up; is UDP port $PORT taken?" || return
  while read -r _ _ _ address _; do
    [[ $wanted == *"$address "* ]] || ip address del "$address" dev "$INTERFACE"
  done < <(ip -o address show dev "$INTERFACE" scope global)
  while read -r address range; do
    [[ -n $(ip -o address show dev "$INTERFACE" to "${address%/*}") ]] || ip address add "$address" dev "$INTERFACE" ||
      fail "cannot give $INTERFACE the address $address" || return
    [[ -n $(ip_for "$range" route show exact "$range" dev "$INTERFACE") ]] || ip route add "$range" dev "$INTERFACE" ||
      fail "cannot route $range to $INTERFACE" || return
  done <<<"$wanted"
}

ensure_published() {
  local announcement
  announcement=$(planned announce)
  [[ -n $(planned publish) || -n $announcement ]] || return 0
  ((SECONDS >= next_publish)) || fail "$publish_problem" || return
  if ! annotate "$KEY_ANNOTATION=$public_key" ${announcement:+"$ADDRESSES_ANNOTATION=$announcement"}; then
    publish_failures=$((publish_failures + 1))
    next_publish=$((SECONDS + 1 + $(retry_delay_ms "$publish_failures") / 1000))
    publish_problem="cannot publish the public key: $refusal"
    fail "$publish_problem"
    return
  fi
  publish_failures=0
  log "published the public key $public_key"
}

reconcile() {
  { apply_guards || fail 'cannot put the guards in force'; } &&
    ensure_key && ensure_interface && make_plan && { apply_peers; configure_link; } && ensure_published && [[ -z $problem ]]
}

# Sets `local_state` to all that a pass looks after, but the peers. This is most of what an idle agent does, so it
# starts only two processes.
read_local_state() {
  local file text range queries="address show dev $INTERFACE up"
  for range in $MESH_CIDRS; do
    queries+=$'\n'"route show table all exact $range dev $INTERFACE"
    queries+=$'\n'"route show table all exact $range proto ${guard_route##* }"
  done
  local_state=$(exec ip -oneline -force -batch - 2>&1 <<<"$queries")
  local_state+=$(exec nft -s list table inet "$GUARD_TABLE" 2>&1)
  for file in /sys/class/net/{"$INTERFACE","${underlay_link:-lo}"}/mtu "$state/private-key" "$psk_file"; do
    text=''
    read -r text 2>/dev/null <"$file"
    local_state+=" $text"
  done
}

# Without handshakes and counters, and sorted, since wireguard-go lists its peers in any order.
peer_state() { wg show "$INTERFACE" dump 2>&1 | cut -f 1-4,8 | sort | sha256sum; }

# Sets when to look at the peers again: the more there are, the more a look costs.
schedule_peer_check() { next_peer_check=$((SECONDS + peer_count / peers_checked_per_second)); }

# A state counts as settled only if a whole pass found it right, so a fault during a pass is seen at the next check.
check_node() { # NODES_CHANGED
  local local_state local_before peers_before=$settled_peers review
  read_local_state
  local_before=$local_state
  if ((SECONDS >= next_peer_check)); then
    peers_before=$(peer_state)
    schedule_peer_check
    ((SECONDS < next_review)) || settled_local=''
  fi
  if ! $1 && [[ -z $problem && $local_before == "$settled_local" && $peers_before == "$settled_peers" ]]; then return 0; fi

  problem='' settled_local='' settled_peers=$peers_before
  reconcile || return
  read_local_state
  [[ $local_state != "$local_before" ]] || settled_local=$local_before
  peer_count=$(grep -c '^endpoint ' "$run/plan")
  review=$(planned review)
  next_review=$((SECONDS + ${review:-10 ** 9}))
}

# Waits until the next check is due, and succeeds at once if the Nodes have changed.
await_change() {
  read -rt "$check_seconds" -u "$changes"
  case $? in
    0) while read -rt 0 -u "$changes" && read -ru "$changes"; do :; done ;;
    1) log 'the watch of the Nodes has ended' && exit 1 ;;
    *) return 1 ;;
  esac
}

chmod 700 "$state"
rm -f "$run/ready"
: >"$run/plan"
: >"$run/peers.json"
apply_guards # before the first API call, which may take long to fail
exec {changes}< <(exec bash "$here/watch-nodes.sh")
settled_local='' settled_peers='' peer_count=0 next_peer_check=0 next_review=0 nodes_changed=true
while :; do
  : >"$run/heartbeat"
  if check_node "$nodes_changed"; then : >"$run/ready"; else rm -f "$run/ready"; fi
  say status "${problem:-$INTERFACE is up}"
  if await_change; then nodes_changed=true; else nodes_changed=false; fi
done

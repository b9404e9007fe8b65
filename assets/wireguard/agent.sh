#!/bin/bash
# Keeps this node's WireGuard interface and its peers in step with the cluster's Nodes. Every step is safe to repeat.
set -uo pipefail
umask 077
here=${BASH_SOURCE[0]%/*}
# shellcheck source=common.sh
source "$here/common.sh"

readonly overhead=80
readonly psk_file=${PSK_FILE:-/dev/null}
problem='' public_key='' plan=''

fail() { problem=$1; return 1; }

# Keeps what the mesh needs of each Node on disk, so that the peers come back even while the API server is down.
fetch_nodes() {
  local nodes
  if nodes=$(api '/api/v1/nodes?resourceVersion=0' 2>"$run/api-error" | jq -ce -f "$here/nodes.jq"); then
    say api 'the API server answers'
    [[ -f $state/nodes.json && $nodes == "$(<"$state/nodes.json")" ]] || { echo "$nodes" >"$state/nodes.new" && mv "$state"/nodes.{new,json}; }
  else
    say api "cannot list Nodes, so the peers stay as they are: $(sed 's/ after [0-9]* m[a-z]*//' "$run/api-error")"
  fi
}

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
  local next
  [[ -s $state/nodes.json ]] || fail 'waiting for the first list of Nodes' || return
  [[ $psk_file == /dev/null ]] || wg pubkey <"$psk_file" &>/dev/null ||
    fail 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"' || return
  next=$(jq -r -L "$here" -f "$here/plan.jq" --arg ownKey "$public_key" --rawfile psk "$psk_file" \
    --rawfile dump <(wg show "$INTERFACE" dump) --rawfile lastPlan <(echo "$plan") "$state/nodes.json") || fail 'cannot work out the peers' || return
  plan=$next
  say skipped "$(planned skip)"
}

planned() { sed -n "s/^$1 //p" <<<"$plan"; }

apply_peers() {
  local key node settings status=0
  while read -r key; do
    wg set "$INTERFACE" peer "$key" remove && log "removed peer $key" || status=1
  done < <(planned remove)
  while read -r key node settings; do
    # shellcheck disable=SC2086 # several words, each checked by plan.jq
    wg set "$INTERFACE" peer "$key" preshared-key "$psk_file" $settings && log "set peer $node: $key $settings" || status=1
  done < <(planned set)
  ((status == 0)) || fail 'cannot set every peer'
}

# The link that holds the node's own address, or else the default route's.
detect_mtu() {
  local address link=''
  address=$(planned node-ip)
  [[ -z $address ]] || read -r _ link _ < <(ip -o address show to "$address")
  [[ -n $link && $link != lo ]] || link=$({ ip -4 route show default; ip -6 route show default; } | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
  if [[ -n $link && $link != "$INTERFACE" ]]; then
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
  [[ -n $(planned publish) ]] || return 0
  publish_key "$public_key" 2>"$run/api-error" || fail "cannot publish the public key: $(<"$run/api-error")" || return
  log "published the public key $public_key"
}

reconcile() {
  { apply_guards || fail 'cannot put the guards in force'; } &&
    ensure_key && ensure_interface && make_plan && { apply_peers; configure_link; } && ensure_published && [[ -z $problem ]]
}

# Cheap enough to take every two seconds, so that a local fault does not wait for the next list of Nodes.
local_state() {
  ip -o address show dev "$INTERFACE" up
  ip route show dev "$INTERFACE" root "${MESH_CIDRS%% *}"
  wg show "$INTERFACE" allowed-ips
  [[ -s $state/private-key ]] || echo 'no key'
} 2>&1

chmod 700 "$state"
rm -f "$run/ready"
apply_guards # before the first API call, which may take long to fail
next_fetch=0 settled=''
while :; do
  : >"$run/heartbeat"
  fetched=false
  if ((SECONDS >= next_fetch)); then
    fetch_nodes
    fetched=true next_fetch=$((SECONDS + SYNC_INTERVAL))
  fi
  if $fetched || [[ -n $problem || $(local_state) != "$settled" ]]; then
    problem=''
    if reconcile; then
      settled=$(local_state)
      : >"$run/ready"
    else
      rm -f "$run/ready"
      # What is amiss may be a podCIDR that the next list has.
      ((next_fetch <= SECONDS + 4)) || next_fetch=$((SECONDS + 4))
    fi
    say status "${problem:-$INTERFACE is up}"
  fi
  pause 2
done

# shellcheck shell=sh
# The guards for an interface that only the node can tell to be a tunnel. Needs interface.sh, lift-guards.sh, guards.sh.
#   TUNNEL_POD_RANGES  the pod CIDRs
#   TUNNEL_RULES       the nftables file, with @TUNNEL@ for the interface's name
#   TUNNEL_RECORD      a file on the node that names the tunnel. After a reboot the tunnel may come up later than this
#                      pod, and until then a pattern or an address can lead to another interface.
# shellcheck disable=SC2034,SC2154 # variables that the other scripts read or set

guard_route=$tunnel_guard_route
GUARD_TABLE=netfabric-tunnel
GUARD_RULES=/run/flanneld/guards.nft
# The tunnel that this choice of interface has led to, and the subnets of its addresses.
tunnel='' tunnel_ranges=''
guards_written_for=''

recall_tunnel() {
  [ -s "$TUNNEL_RECORD" ] || return 0
  { read -r recorded_choice && read -r recorded_tunnel recorded_ranges; } <"$TUNNEL_RECORD" || return 0
  [ "$recorded_choice" != "$interface_choice" ] || tunnel=$recorded_tunnel tunnel_ranges=$recorded_ranges
}

record_tunnel() {
  record=$(printf '%s\n' "$interface_choice" "$tunnel $tunnel_ranges")
  [ "$record" != "$(cat "$TUNNEL_RECORD" 2>/dev/null)" ] || return 0
  printf '%s\n' "$record" >"$TUNNEL_RECORD.new" && mv "$TUNNEL_RECORD.new" "$TUNNEL_RECORD"
}

# The subnets that the kernel routes to the tunnel, and those known before that still hold one of its addresses.
tunnel_subnets() {
  for family in $IFACE_FAMILIES; do
    ip "-$family" route show dev "$tunnel" proto kernel | awk '$1 ~ "/" && $1 !~ /^fe80:/ { print $1 }'
  done
  for range in $tunnel_ranges; do
    [ -z "$(ip -o address show dev "$tunnel" to "$range")" ] || echo "$range"
  done
}

# A guard would cut the node off from a part of the subnet that is routed elsewhere, or hide a wider route.
can_guard_subnet() {
  ! GUARD_INTERFACE=$tunnel would_shadow_route "$1" &&
    ! ip_for "$1" route show table all root "$1" | grep -qvF -e " dev $tunnel " -e 'unreachable '
}

adopt_tunnel() {
  case $1 in
    *[!A-Za-z0-9._-]*) echo "cannot guard the tunnel $1; give it a name of letters, digits, '.', '_' and '-'" >&2 && return 1 ;;
  esac
  tunnel=$1
  if interface_is_usable "$tunnel"; then
    tunnel_ranges=$(for subnet in $(tunnel_subnets | sort -u); do
      ! can_guard_subnet "$subnet" || printf '%s ' "$subnet"
    done)
  fi
  record_tunnel
}

write_tunnel_rules() {
  sed "s/@TUNNEL@/$1/g" "$TUNNEL_RULES"
  for range in $tunnel_ranges; do
    case $range in
      *:*) header=ip6 ;;
      *) header=ip ;;
    esac
    echo "insert rule inet $GUARD_TABLE postrouting $header daddr $range oifname != lo oifname != \"$1\" counter drop"
  done
}

remove_stale_routes() {
  for range in $(for family in -4 -6; do ip "$family" route show type unreachable proto 212; done | cut -d ' ' -f 2); do
    case " $GUARD_RANGES " in
      *" $range "*) ;;
      *) remove_guard_route "$range" ;;
    esac
  done
}

# Lets pod traffic leave by this interface only.
guard_interface() {
  GUARD_RANGES="$tunnel_ranges $TUNNEL_POD_RANGES"
  if [ "$guards_written_for" != "$1 $GUARD_RANGES" ]; then
    write_tunnel_rules "$1" >"$GUARD_RULES" || return 1
    remove_stale_routes
    guards_written_for="$1 $GUARD_RANGES" guard_rules_in_force=''
  fi
  apply_guards
}

# For a start of flanneld: sets $interface, or empties it if flanneld must wait, and puts the guards right for that.
choose_guarded_interface() {
  interface=$(find_interface)
  if is_tunnel "$interface"; then
    found=$interface
    # A tunnel that gets its address after this look must wait for the next, which guards the address's subnet.
    interface_is_usable "$found" || interface=''
    adopt_tunnel "$found" && guard_interface "$tunnel"
  elif [ -n "$tunnel" ]; then
    interface=''
    guard_interface "$tunnel"
  elif [ -z "$interface" ]; then
    # What is not there yet may turn out to be a tunnel.
    guard_interface lo
  else
    lift_tunnel_guards
  fi
}

# A VPN that takes all of the node's traffic for a while is not what the pods were meant to use.
reached_by_default_route() {
  [ -n "${IFACE_CAN_REACH:-}" ] && ip route get "$IFACE_CAN_REACH" fibmatch 2>/dev/null | grep -Eq '^(default|[^ ]*/1) '
}

# While flanneld runs: restores the guards, and notices a tunnel that has come up since.
keep_tunnel_guards() {
  found=$(find_interface)
  if is_tunnel "$found" && { [ "$found" = "$tunnel" ] || ! reached_by_default_route; }; then
    adopt_tunnel "$found" || return 1
  fi
  [ -z "$tunnel" ] || guard_interface "$tunnel"
}

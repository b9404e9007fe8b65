# shellcheck shell=sh
# The guards, for other scripts to source. They outlive the pod on purpose: only an explicit removal ends them.
#   GUARD_RANGES     ranges that must never follow the default route
#   GUARD_TABLE      the nftables table that the file GUARD_RULES defines, if there is one
#   GUARD_INTERFACE  the interface that GUARD_MESH_RANGES are behind, where the hosts route them

# Any real route wins over this metric. The protocol number only marks the routes as ours.
guard_route='metric 4096 proto 211'
guard_rules_in_force=

ip_for() {
  case $1 in
    *:*) shift && ip -6 "$@" ;;
    *) shift && ip -4 "$@" ;;
  esac
}

# A guard narrower than the hosts' own route would win over it, and cut the node off.
would_shadow_route() {
  [ -z "$(ip_for "$1" route show root "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ] &&
    [ -n "$(ip_for "$1" route show match "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ]
}

check_mesh_ranges() {
  for range in ${GUARD_MESH_RANGES:-}; do
    if would_shadow_route "$range"; then
      echo "$GUARD_INTERFACE routes a wider range than $range; give the mesh that whole range as its cidr" >&2
      remove_guard_route "$range" # from before the interface was there
      return 1
    fi
  done
}

# Puts the guards in force, or back in force. Safe to repeat.
apply_guards() {
  check_mesh_ranges || return 1
  for range in $GUARD_RANGES; do
    # shellcheck disable=SC2086 # several words
    ip_for "$range" route replace unreachable "$range" $guard_route || return 1
  done
  [ -n "${GUARD_TABLE:-}" ] || return 0
  # Each load makes every other user of nftables on the node read its rules again, so load only what is amiss.
  if [ -z "$guard_rules_in_force" ] || [ "$(nft -s list table inet "$GUARD_TABLE" 2>/dev/null)" != "$guard_rules_in_force" ]; then
    nft -f "$GUARD_RULES" || return 1
    guard_rules_in_force=$(nft -s list table inet "$GUARD_TABLE")
  fi
}

remove_guard_table() {
  nft "add table inet $1; delete table inet $1"
}

remove_guard_route() {
  # shellcheck disable=SC2086 # several words
  ip_for "$1" route flush exact "$1" type unreachable $guard_route
}

# What a pod network's guards left, whatever its ranges were.
remove_pod_guards() {
  for family in -4 -6; do
    # shellcheck disable=SC2086 # several words
    ip "$family" route flush type unreachable $guard_route || return 1
  done
  remove_guard_table netfabric-pods
}

# shellcheck shell=sh
# Lifts the guards that a pod puts in force by itself. A node with no nftables has none, so nothing here can fail.

# The metric is above any that a VPN gives its own routes. The protocol number tells these from a mesh's guards.
tunnel_guard_route='metric 100000 proto 212'

lift_tunnel_guards() {
  nft delete table inet netfabric-tunnel
  for family in -4 -6; do
    # shellcheck disable=SC2086 # several words
    ip "$family" route flush type unreachable $tunnel_guard_route
  done
  return 0
} 2>/dev/null

lift_policy_guard() {
  nft delete table inet netfabric-policy
  return 0
} 2>/dev/null

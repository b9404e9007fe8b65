# shellcheck shell=sh
# Keeps the table of policy-guard.nft in force, with the addresses of the pods that a NetworkPolicy selects.
#   POLICY_POD_RANGES  the pod CIDRs
#   POLICY_RULES       the path of policy-guard.nft

policy_table_in_force='' selected_in_force=''

# set_elements TABLE SET_PREFIX: the addresses in a table's IPv4 and IPv6 sets. Fails if there is no such table.
set_elements() {
  listing=$(nft list set inet "$1" "${2}4" && nft list set inet "$1" "${2}6") || return 1
  printf '%s\n' "$listing" | sed -n '/elements = /,/}/p' | tr -s ' \t,' '\n' | sed -n '/[.:]/p'
} 2>/dev/null

# What the controller says; while it is away, what it last said; and until it has said anything, every pod.
selected_addresses() {
  set_elements kube-network-policies podips-v || set_elements netfabric-policy selected || echo "$POLICY_POD_RANGES"
}

# add_elements SET_PREFIX ADDRESSES
add_elements() {
  for element in $2; do
    case $element in
      *:*) echo "add element inet netfabric-policy ${1}6 { $element }" ;;
      *) echo "add element inet netfabric-policy ${1}4 { $element }" ;;
    esac
  done
}

list_policy_table() { nft list table inet netfabric-policy 2>/dev/null; }

keep_policy_guard() {
  selected=$(selected_addresses)
  policy_table=$(list_policy_table) && [ "$policy_table" = "$policy_table_in_force" ] &&
    [ "$selected" = "$selected_in_force" ] && return 0
  { cat "$POLICY_RULES" && add_elements pods "$POLICY_POD_RANGES" && add_elements selected "$selected"; } |
    nft -f - || return 1
  policy_table_in_force=$(list_policy_table) selected_in_force=$selected
}

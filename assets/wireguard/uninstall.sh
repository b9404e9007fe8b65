#!/bin/bash
# Removes all that the mesh put on this node, and turns ready once nothing is left.
set -uo pipefail
# shellcheck source=common.sh
source "${BASH_SOURCE[0]%/*}/common.sh"

uninstall() {
  local range
  if interface_is_ours; then ip link del dev "$INTERFACE" || return; fi
  # The pod network's guards go only if it is this mesh that they guard.
  if [[ $(nft list table inet netfabric-pods 2>/dev/null) == *"\"$INTERFACE\""* ]]; then remove_pod_guards || return; fi
  for range in $GUARD_RANGES; do remove_guard_route "$range" || return; done
  remove_guard_table "$GUARD_TABLE" && rm -f "$state"/* || return
  annotate "$KEY_ANNOTATION=" "$ADDRESSES_ANNOTATION=" || { say api "cannot remove the annotations: $refusal"; return 1; }
}

until : >"$run/heartbeat" && uninstall; do pause 5; done
log "removed $INTERFACE, its key and its guards"
: >"$run/ready"
while :; do
  : >"$run/heartbeat"
  pause 30
done

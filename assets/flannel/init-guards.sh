#!/bin/sh
# Before the CNI file lets a pod start: puts this install's guards in force, and then lifts those of an earlier one.
# run-flanneld.sh describes the variables. A mesh's guards are lifted only on request, by REMOVE_GUARDS.
set -u
here=${0%/*}
# shellcheck source=lift-guards.sh
. "$here/lift-guards.sh"

# shellcheck source=../wireguard/guards.sh
with_guards() (. "$here/guards.sh" && "$@")

guard_tunnel() {
  # shellcheck source=interface.sh
  . "$here/interface.sh"
  # shellcheck source=tunnel-guards.sh
  . "$here/tunnel-guards.sh"
  [ -n "${REMOVE_GUARDS:-}" ] || recall_tunnel
  [ -n "$tunnel" ] || rm -f "$TUNNEL_RECORD"
  choose_guarded_interface
}

[ -z "${GUARD_RANGES:-}" ] || with_guards apply_guards || exit 1
if [ -n "${TUNNEL_POD_RANGES:-}" ]; then with_guards guard_tunnel || exit 1; else lift_tunnel_guards; fi
[ -z "${REMOVE_GUARDS:-}" ] || with_guards remove_pod_guards || exit 1
[ -n "${POLICY_POD_RANGES:-}" ] || lift_policy_guard

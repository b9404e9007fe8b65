# shellcheck shell=bash
# What the agent and the uninstaller share.

readonly state=/var/lib/mesh # on the node
# shellcheck disable=SC2034 # for the scripts that source this one
readonly run=/run/mesh # in the pod
# shellcheck source=pod.sh
source "${BASH_SOURCE[0]%/*}/pod.sh"
# shellcheck source=guards.sh
source "${BASH_SOURCE[0]%/*}/guards.sh"

# Sets this Node's key annotation, or with an empty key removes it.
publish_key() {
  jq -n --arg key "$1" '{metadata: {annotations: {(env.KEY_ANNOTATION): (if $key == "" then null else $key end)}}}' |
    api "/api/v1/nodes/$NODE_NAME/status" --request PATCH --header 'Content-Type: application/merge-patch+json' --data-binary @- --output /dev/null
}

# True for a WireGuard interface that has no key yet, or one that this agent gave it.
interface_is_ours() {
  local key
  key=$(wg show "$INTERFACE" public-key 2>/dev/null) || return 1
  [[ $key == '(none)' ]] || grep -qsxF -- "$key" "$state/public-keys"
}

# shellcheck shell=bash
# What the agent, its watch and the uninstaller share.

readonly state=/var/lib/mesh # on the node
# shellcheck disable=SC2034 # for the scripts that source this one
readonly run=/run/mesh # in the pod
# shellcheck source=pod.sh
source "${BASH_SOURCE[0]%/*}/pod.sh"
# shellcheck source=guards.sh
source "${BASH_SOURCE[0]%/*}/guards.sh"
# shellcheck source=requests.sh
source "${BASH_SOURCE[0]%/*}/requests.sh"

# annotate ANNOTATION=VALUE...: sets annotations of this Node. An empty value removes one.
annotate() {
  local patch
  patch=$(jq -cn '$ARGS.positional | map(index("=") as $at | {(.[:$at]): (.[$at + 1:] | if . == "" then null else . end)})
    | {metadata: {annotations: add}}' --args "$@")
  request "/api/v1/nodes/$NODE_NAME/status" --request PATCH --header 'Content-Type: application/merge-patch+json' --data-binary "$patch"
}

# True for a WireGuard interface that has no key yet, or one that this agent gave it.
interface_is_ours() {
  local key
  key=$(wg show "$INTERFACE" public-key 2>/dev/null) || return 1
  [[ $key == '(none)' ]] || grep -qsxF -- "$key" "$state/public-keys"
}

# shellcheck shell=bash
# What the agent and the uninstaller share.

readonly state=/var/lib/mesh # on the node
# shellcheck disable=SC2034 # for the scripts that source this one
readonly run=/run/mesh # in the pod
readonly account=/var/run/secrets/kubernetes.io/serviceaccount
# shellcheck source=guards.sh
source "${BASH_SOURCE[0]%/*}/guards.sh"

# As process 1, the shell would ignore the signal. Nothing is torn down: traffic goes on while the pod is replaced.
trap 'exit 0' TERM INT
pause() { sleep "$1" & wait $!; }

log() { printf '%(%FT%T%z)T %s\n' -1 "$*" >&2; }

declare -A last_said
# say TOPIC TEXT: logs the lines of the text that were not in what was last said on that topic.
say() {
  local line
  while read -r line; do
    [[ -z $line || $'\n'${last_said[$1]:-}$'\n' == *$'\n'"$line"$'\n'* ]] || log "$line"
  done <<<"$2"
  last_said[$1]=$2
}

# api PATH [CURL_OPTION...]. The token is read each time, as it rotates, and stays out of the arguments.
api() {
  local host=$KUBERNETES_SERVICE_HOST
  [[ $host != *:* ]] || host="[$host]"
  curl --silent --show-error --fail --globoff --compressed --connect-timeout 3 --max-time 20 --cacert "$account/ca.crt" \
    --header @<(printf 'Authorization: Bearer %s\n' "$(<"$account/token")") "${@:2}" "https://$host:$KUBERNETES_SERVICE_PORT$1"
}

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

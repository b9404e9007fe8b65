# shellcheck shell=bash
# Signals, logging and API calls, for a script that is process 1 of a pod.

readonly account=/var/run/secrets/kubernetes.io/serviceaccount

# As process 1, the shell would ignore the signal. Nothing is torn down: traffic goes on while the pod is replaced.
trap 'exit 0' TERM INT
pause() { sleep "$1" & wait $!; }

log() { printf '%(%FT%T%z)T %s\n' -1 "$*" >&2; }

declare -A last_said
# say TOPIC TEXT: logs the lines of the text that were not in what was last said on that topic.
say() {
  local line
  local -A said=()
  [[ $2 != "${last_said[$1]:-}" ]] || return 0
  while read -r line; do said[.$line]=1; done <<<"${last_said[$1]:-}"
  while read -r line; do
    [[ -z $line || -n ${said[.$line]:-} ]] || log "$line"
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

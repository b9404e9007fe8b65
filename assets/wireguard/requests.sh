# shellcheck shell=bash
# API requests that say why they failed, and the wait before the next try.
# shellcheck disable=SC2034,SC2154 # common.sh sets run, and callers read refusal

# Requests that overlap need files of their own.
answer=$run/answer # the body
exchange=$run/exchange # with a suffix, the headers and curl's error

refusal='' # why the last request failed
http_status=''

# stream PATH [CURL_OPTION...]: prints the body, whatever the status.
stream() {
  : >"$exchange.headers"
  # To a client named curl, the server sends indented JSON.
  api "$@" --user-agent cdk8s-netfabric-mesh --no-fail --dump-header "$exchange.headers" 2>"$exchange.error"
}

# Leaves out the time taken, so that a lasting fault is logged once.
curl_error() { sed 's/ after [0-9]* m[a-z]*//' "$exchange.error"; }

# request PATH [CURL_OPTION...]: succeeds only on a whole answer with the status 200, whose body is then in $answer.
request() {
  local message
  : >"$answer"
  if ! http_status=$(stream "$@" --output "$answer" --write-out '%{http_code}'); then
    refusal=$(curl_error)
    return 1
  fi
  if [[ $http_status == 200 ]]; then
    refusal='the answer is empty'
    [[ -s $answer ]]
    return
  fi
  message=$(head -c 10000 "$answer" | jq -r '.message // empty | gsub("\\s"; " ")' 2>/dev/null)
  refusal="HTTP $http_status${message:+: $message}"
  return 1
}

# retry_delay_ms FAILURES: doubles from a second to SYNC_INTERVAL, and is never less than the server's Retry-After.
# The random half keeps agents that failed together from returning together.
retry_delay_ms() {
  local longest=$((1000 << ($1 < 13 ? $1 - 1 : 12))) least asked
  ((longest <= SYNC_INTERVAL * 1000)) || longest=$((SYNC_INTERVAL * 1000))
  least=$((longest / 2))
  asked=$(sed -n 's/^retry-after: *\([0-9]*\).*/\1/Ip' "$exchange.headers" 2>/dev/null)
  if [[ $asked =~ ^[1-9][0-9]{0,3}$ ]] && ((asked * 1000 > least)); then least=$((asked * 1000)); fi
  echo $((least + least * RANDOM / 32768))
}

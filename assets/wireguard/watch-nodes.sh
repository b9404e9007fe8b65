#!/bin/bash
# Keeps what the mesh needs of each Node in nodes.json. It lists the Nodes once and then watches their metadata, and
# prints a line whenever the file changes. A copy on the node brings the peers back even while the API server is down.
set -uo pipefail
umask 077
here=${BASH_SOURCE[0]%/*}
# shellcheck source=common.sh
source "$here/common.sh"

answer=$state/answer # a list can be too large for the pod's memory
exchange=$run/watch
readonly metadata_only='Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'
readonly page_size=500
readonly largest_batch=200
readonly lists_per_second=20 # of all agents together, after their watches have expired

version='' # the resourceVersion that nodes.json is up to date with
failures=0

pause_ms() { pause "$(($1 / 1000)).$(printf %03d $(($1 % 1000)))"; }

back_off() { # VERB
  say api "cannot $1 Nodes, so the peers stay as they are: $refusal"
  failures=$((failures + 1))
  pause_ms "$(retry_delay_ms "$failures")"
}

refuse() { refusal=$1; return 1; }

# Replaces nodes.json with nodes.new. The version goes first: after a crash it may be ahead of the copy, never behind.
keep_nodes() { # VERSION
  echo "$1" >"$state/nodes-version.new" && mv "$state"/nodes-version{.new,} || refuse "cannot write to $HOST_DIRECTORY" || return
  if ! cmp -s "$run/nodes.new" "$state/nodes.json"; then
    cp {"$run","$state"}/nodes.new && mv "$state"/nodes.{new,json} || refuse "cannot write to $HOST_DIRECTORY" || return
  fi
  if cmp -s "$run"/nodes.{new,json}; then rm "$run/nodes.new"; else mv "$run"/nodes.{new,json} && echo changed; fi
  version=$1
}

# read_list [CURL_OPTION...]: reads every page into nodes.new, and sets `listed_version`.
read_list() {
  local query=("$@") next
  : >"$run/pages"
  while :; do
    request /api/v1/nodes --get --max-time 90 "${query[@]}" || return
    { jq -cn --stream -f "$here/list.jq" "$answer" >"$run/page" && jq -ce -f "$here/nodes.jq" "$run/page" >>"$run/pages"; } 2>/dev/null ||
      refuse 'the answer is not a NodeList' || return
    read -r listed_version next < <(jq -r '.metadata | "\(.resourceVersion) \(.continue // "")"' "$run/page")
    [[ -n $next ]] || break
    query=(--data "limit=$page_size" --data-urlencode "continue=$next")
  done
  [[ $listed_version =~ ^[0-9]+$ ]] || refuse 'the list has no resourceVersion' || return
  # This pod runs on a Node, so a list without it is not the cluster's.
  jq -cse 'add | sort_by(.name) | select(any(.name == $ENV.NODE_NAME))' "$run/pages" >"$run/nodes.new" ||
    refuse "the list lacks this node, $NODE_NAME"
}

# A consistent read costs the server more than its cache does, but is right even if this server lags or
# etcd was restored from a backup.
read_newest_list() { read_list --data "limit=$page_size"; }

read_list_since() { # VERSION
  if read_list --data "resourceVersion=$1" --data resourceVersionMatch=NotOlderThan; then
    ((listed_version >= $1)) || read_newest_list
  else
    # Other timeouts are a 504 too, and a dearer list would not help them.
    [[ $refusal == *'Too large resource version'* || $http_status == 410 ]] && read_newest_list
  fi
}

list_nodes() {
  local kept_version='' listed_version='' status
  read -r kept_version 2>/dev/null <"$state/nodes-version"
  if [[ ! -s $run/nodes.json ]]; then
    read_list_since 0
  elif [[ $kept_version =~ ^[0-9]+$ ]]; then
    read_list_since "$kept_version"
  else
    read_newest_list
  fi && keep_nodes "$listed_version"
  status=$?
  rm -f "$answer" "$run"/page{,s}
  return "$status"
}

# Adds a Node, at least as new as an event, to those that were read. If it has gone since, the watch will tell.
read_node() { # NAME VERSION
  if ! request "/api/v1/nodes/$1?resourceVersion=$2"; then
    [[ $http_status == 404 ]] && jq -ne 'input.reason == "NotFound"' "$answer" &>/dev/null
    return
  fi
  jq -cn 'input | {kind: "\(.kind)List", items: [.]}' "$answer" 2>/dev/null | jq -ce -f "$here/nodes.jq" >>"$run/read" 2>/dev/null ||
    refuse 'the answer is not a Node'
}

# The watch is still open, and keeps its own answer and refusal.
until_done() { # VERB COMMAND...
  local answer=$run/node exchange=$run/node refusal http_status
  until "${@:2}"; do back_off "$1"; done
}

merge_changes() { # VERSION
  jq -c -f "$here/merge.jq" --slurpfile changes "$run/changes" --slurpfile read "$run/read" "$run/nodes.json" >"$run/nodes.new" ||
    refuse 'cannot merge a change' || return
  keep_nodes "$1"
}

start_batch() { : >"$run/changes" && : >"$run/read"; }

# Applies the lines of events.jq. Changes that arrive together are merged together.
follow_events() {
  local kind event_version name change batched=0
  start_batch
  while read -r kind event_version name change; do
    if [[ $kind == error ]]; then
      http_status=$event_version refusal="HTTP $event_version: $name${change:+ $change}"
      continue
    fi
    if [[ $kind == read ]]; then
      until_done read read_node "$name" "$event_version"
    fi
    if [[ $kind != version ]]; then
      echo "$change" >>"$run/changes"
      batched=$((batched + 1))
    fi
    last_version=$event_version
    if ((batched > 0)) && { ((batched >= largest_batch)) || ! read -rt 0; }; then
      until_done keep merge_changes "$last_version"
      start_batch
      batched=0
    fi
    failures=0
    say api 'the API server answers'
  done
  ((batched == 0)) || until_done keep merge_changes "$last_version"
}

# Follows one watch to its end, and fails if that came early. Without bookmarks, a quiet watch could not be resumed.
watch_nodes() {
  local seconds=$((300 + RANDOM % 300)) started=$SECONDS last_version=$version
  local parameters="watch=1&allowWatchBookmarks=true&resourceVersion=$version&timeoutSeconds=$seconds"
  http_status='' refusal=''
  follow_events < <(
    stream "/api/v1/nodes?$parameters" --header "$metadata_only" --no-buffer --keepalive-time 10 --max-time $((seconds + 30)) |
      jq -rn --unbuffered -L "$here" -f "$here/events.jq" --slurpfile kept "$run/nodes.json" 2>/dev/null
  )
  version=$last_version
  [[ -n $refusal ]] || refusal=$(curl_error)
  [[ -z $refusal ]] || return 1
  ((SECONDS - started >= 30)) || refuse 'the watch ended early' || return
  failures=0
  say api 'the API server answers'
}

# A restart of the API server expires the watches of all agents at once.
spread_lists() {
  local nodes
  nodes=$(jq length "$run/nodes.json")
  pause_ms $((nodes * 1000 * RANDOM / 32768 / lists_per_second))
}

watch_until_expired() {
  while :; do
    watch_nodes || back_off watch
    [[ $http_status != 410 ]] || return 0
  done
}

if [[ -s $state/nodes.json ]]; then cp "$state/nodes.json" "$run/nodes.new" && mv "$run"/nodes.{new,json} && echo changed; fi
while :; do
  until list_nodes; do back_off list; done
  say api 'the API server answers'
  watch_until_expired
  spread_lists
done

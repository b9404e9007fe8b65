#!/bin/bash
# Writes down the state of this node's WireGuard interfaces and guards, for serve.js. It changes nothing on the node.
#   INTERFACES    the WireGuard interfaces
#   GUARD_TABLES  the guards' nftables tables
#   SAMPLE_FILE   where to write
set -u
# As process 1, the shell would ignore the signal.
trap 'exit 0' TERM INT

# Longer than the 5 seconds after which WireGuard repeats a handshake, so that each sample shows a node that is trying.
readonly interval=10

sample_interface() {
  local flags
  read -r flags 2>/dev/null <"/sys/class/net/$1/flags" || return 0
  echo "interface $1 $flags"
  # Only the columns without the private and pre-shared keys. A stopped wireguard-go would never answer.
  timeout 5 wg show "$1" dump | awk 'NR == 1 { print "public-key", $2 } NR > 1 { print "peer", $1, $3, $5, $6, $7 }'
}

sample() {
  local name
  printf 'time %(%s)T\n' -1
  for name in ${INTERFACES:-}; do sample_interface "$name"; done
  for name in ${GUARD_TABLES:-}; do nft list table inet "$name" 2>/dev/null; done
}

while :; do
  sample >"$SAMPLE_FILE.new"
  mv "$SAMPLE_FILE.new" "$SAMPLE_FILE"
  sleep "$interval" &
  wait $!
done

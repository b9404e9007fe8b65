# shellcheck shell=sh
# Puts the guard of Calico's WireGuard in force before this node's first pod, or lifts it if GUARD_NFT is empty.
set -e
if [ -z "$GUARD_NFT" ]; then
  nft "add table inet $GUARD_TABLE; delete table inet $GUARD_TABLE" || echo 'no guard can have been in force here'
elif ! printf '%s\n' "$GUARD_NFT" | nft -f -; then
  echo 'cannot put the guard in force; give this node a kernel with nftables, or set allowUnencryptedFallback: true' >&2
  exit 1
fi
# The CNI plugin starts no pod until this link leads to a file. A reboot clears the link, as it clears the guard.
# Its target is the file for which the plugin would otherwise wait.
ln -sf /var/lib/calico/nodename "$READY_FILE"

#!/bin/sh
# Runs wireguard-go, which ends when its interface is deleted. Starting it again here spares the node kubelet's back-off.
set -u
trap 'kill "$!" 2>/dev/null; wait; exit 0' TERM INT
nap() {
  sleep 1 &
  wait $!
}
while :; do
  # The agent deletes a kernel interface that the mesh made before it had `userspace`, and reports anybody else's.
  while [ -e "/sys/class/net/$INTERFACE" ] && [ ! -e "/sys/class/net/$INTERFACE/tun_flags" ]; do nap; done
  wireguard-go --foreground "$INTERFACE" &
  started=$(date +%s)
  wait $!
  status=$?
  # A failure to start is for kubelet to show.
  [ "$status" -eq 0 ] || [ $(($(date +%s) - started)) -gt 2 ] || exit "$status"
  nap
done

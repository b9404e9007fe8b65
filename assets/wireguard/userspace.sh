#!/bin/sh
# Runs wireguard-go, which ends when its interface is deleted. Starting it again here spares the node kubelet's back-off.
set -u
trap 'kill "$!" 2>/dev/null; wait; exit 0' TERM INT
while :; do
  wireguard-go --foreground "$INTERFACE" &
  started=$(date +%s)
  wait $!
  status=$?
  # A failure to start is for kubelet to show.
  [ "$status" -eq 0 ] || [ $(($(date +%s) - started)) -gt 2 ] || exit "$status"
  sleep 1 &
  wait $!
done

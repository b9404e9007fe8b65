#!/bin/sh
# The updater's main loop. It keeps the firewall, the list of clients and the open sessions in step with the mounted
# ConfigMaps and with the addresses of the granted Services, while OpenVPN keeps running.
set -eu
config=/etc/openvpn/config
state=/var/lib/openvpn
retry_seconds=10

trap 'exit 0' TERM INT
export XTABLES_LOCKFILE="$state/xtables.lock"

[ -e "$state/service-addresses" ] || : >"$state/service-addresses"
/bin/sh "$config/resolve.sh" &
resolver=$!

# Succeeds if the mounted version is in force, and no session is left that it does not allow.
update() {
  result=0
  if [ "$version $addresses" != "$loaded" ]; then
    if /bin/sh "$config/load.sh" "/etc/openvpn/clients/$version"; then
      loaded="$version $addresses"
    else
      echo "openvpn updater: UPDATE FAILED, so the clients and rules from before stay in force" >&2
      result=1
      follow_services
    fi
  fi
  /bin/sh "$config/disconnect.sh" || result=1
  return $result
}

# The rules from before a bad update must still follow their Services.
follow_services() {
  [ -e "$state/current" ] || return 0
  [ "$addresses" != "$(/bin/busybox cat "$state/current/service-addresses")" ] || return 0
  /bin/sh "$config/load.sh" "$state/current/input" || true
}

loaded=
seen=
failed=0
retry_in=0
while kill -0 $resolver; do
  # The kubelet switches this link once all files of a new version are in place.
  version=$(/bin/busybox readlink /etc/openvpn/clients/..data)
  addresses=$(/bin/busybox cat "$state/service-addresses")
  inputs="$version $addresses $(/bin/busybox readlink /etc/openvpn/revoked/..data || true)"

  retry_in=$((retry_in - 1))
  if [ "$inputs" != "$seen" ] || { [ $failed = 1 ] && [ $retry_in -le 0 ]; }; then
    seen=$inputs
    retry_in=$retry_seconds
    if update; then failed=0; else failed=1; fi
  fi
  # Written in place, so that a reader never finds it empty. Its age tells the probe that this loop runs.
  echo $failed 1<>/run/updater/failed
  /bin/busybox sleep 1
done
echo "openvpn updater: the loop that resolves the Services has ended" >&2
exit 1

# shellcheck shell=sh
# Finds the interface that flanneld will pick, the way flanneld does. At most one of the first three is set.
#   IFACE            its name
#   IFACE_REGEX      a POSIX extended expression, tried on addresses and then on names
#   IFACE_CAN_REACH  an address that it routes to
#   IFACE_FAMILIES   the pods' IP families: "4", "6" or "4 6"

# shellcheck disable=SC2034 # for the scripts that source this one
interface_choice=${IFACE:-}${IFACE_REGEX:-}${IFACE_CAN_REACH:-}

# With two families, an address of each must match.
interface_with_matching_address() {
  ip -o address show -deprecated | awk '
    BEGIN { family_count = split(ENVIRON["IFACE_FAMILIES"], families) }
    / scope host / { next }
    { name = $2; family = ($3 == "inet") ? "4" : "6"; address = $4; sub("/.*", "", address) }
    !index(ENVIRON["IFACE_FAMILIES"], family) || address !~ ENVIRON["IFACE_REGEX"] || seen[name, family]++ { next }
    ++matches[name] == family_count { print name; exit }' | grep .
}

interface_with_matching_name() {
  ip -o link show | sed 's/^[0-9]*: \([^:@]*\).*/\1/' | grep -E -m 1 -e "$IFACE_REGEX"
}

interface_that_reaches() {
  # One node may have the address itself, and the kernel routes that to lo.
  ip -o address show to "$1" | awk '{ print $2; exit }' | grep . ||
    ip -o route get "$1" 2>/dev/null | sed -n 's/.* dev \([^ ]*\).*/\1/p'
}

# Prints the name, or nothing while there is no such interface.
find_interface() {
  if [ -n "${IFACE:-}" ]; then
    [ ! -e "/sys/class/net/$IFACE" ] || echo "$IFACE"
  elif [ -n "${IFACE_REGEX:-}" ]; then
    interface_with_matching_address || interface_with_matching_name
  else
    interface_that_reaches "$IFACE_CAN_REACH"
  fi
}

interface_is_usable() {
  [ -n "$1" ] || return 1
  for family in $IFACE_FAMILIES; do
    ip "-$family" -o address show dev "$1" up -tentative 2>/dev/null | grep -qv ' fe80:' || return 1
  done
}

# A tunnel has no link layer (WireGuard, tun, xfrm), has IP or PPP as one, or is Ethernet of one of a few kinds.
# A VXLAN device of the host's is left out: it may share Flannel's UDP port, which the guards would then close to it.
is_tunnel() {
  [ -n "$1" ] && ip -details link show dev "$1" 2>/dev/null |
    grep -Eq '^ +(link/(none|ipip|tunnel6|sit|gre|gre6|ppp)|tun|macsec|gretap|ip6gretap|geneve)( |$)'
}

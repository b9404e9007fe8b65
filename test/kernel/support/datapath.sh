#!/bin/bash
# One of two nodes, with the interfaces, rules and routes that Felix would make, and one pod in the namespace `pod`.
#   datapath.sh NODE base                      the pod, the overlay devices and a key; prints the public key
#   datapath.sh NODE route vxlan|ipip|plain    the way that packets take when WireGuard does not
#   datapath.sh NODE wireguard PEER_KEY        Felix's WireGuard devices, made anew
set -eu
own=$1 peer=$((3 - $1))

case $2 in
  base)
    sysctl -qw net.ipv6.conf.{all,default}.{forwarding=1,accept_dad=0} net.ipv4.conf.{all,default}.rp_filter=0
    ip -batch - <<END
address add fd00:30::$own/64 dev eth0 nodad
netns add pod
link add cali0 up type veth peer name eth0 netns pod
address add 169.254.1.1/32 dev cali0
address add fe80::1/64 dev cali0
route add 10.244.$own.2 dev cali0
route add fd00:10:244:$own::2 dev cali0
link add vxlan.calico up type vxlan id 4096 remote 172.30.0.1$peer dstport 4789
address add 10.244.$own.1/32 dev vxlan.calico
address add fe80::$own/64 dev vxlan.calico
END
    modprobe ipip && ip link set tunl0 up
    ip -n pod -batch - <<END
link set eth0 up
address add 10.244.$own.2/32 dev eth0
address add fd00:10:244:$own::2/128 dev eth0 nodad
route add default via 169.254.1.1 dev eth0 onlink
route add ::/0 via fe80::1 dev eth0
END
    nft 'table ip outgoing { chain out { type nat hook postrouting priority 100; ip daddr != 10.244.0.0/16 masquerade; }; }'
    wg genkey | tee /run/key | wg pubkey
    ;;
  route)
    ipv4="via 172.30.0.1$peer dev eth0" ipv6="via fd00:30::$peer dev eth0"
    [[ $3 != ipip ]] || ipv4="via 172.30.0.1$peer dev tunl0 onlink"
    [[ $3 != vxlan ]] || ipv4="via 10.244.$peer.1 dev vxlan.calico onlink" ipv6="via fe80::$peer dev vxlan.calico"
    printf 'route replace %s\n' "10.244.$peer.0/24 $ipv4" "fd00:10:244:$peer::/64 $ipv6" | ip -batch -
    ;;
  wireguard)
    tunnel() { # FAMILY DEVICE PORT PEER_ADDRESS PEER_BLOCK
      ip "-$1" -force -batch - <<<"link del $2"$'\n'"rule del priority 99" 2>/dev/null || :
      ip link add "$2" up type wireguard
      wg set "$2" private-key /run/key listen-port "$3" fwmark 0x200000 peer "$key" endpoint "$4:$3" allowed-ips "$5"
      ip "-$1" -batch - <<<"route replace $5 dev $2 table 1"$'\n'"rule add priority 99 not fwmark 0x200000 lookup 1"
    }
    key=$3
    tunnel 4 wireguard.cali 51820 "172.30.0.1$peer" "10.244.$peer.0/24"
    tunnel 6 wg-v6.cali 51821 "[fd00:30::$peer]" "fd00:10:244:$peer::/64"
    ;;
esac

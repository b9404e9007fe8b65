--- # network.k8s.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: canal
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-node
rules:
  - apiGroups:
      - ""
    resourceNames:
      - canal
    resources:
      - serviceaccounts/token
    verbs:
      - create
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
      - namespaces
      - nodes
      - pods
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - endpoints
      - services
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: canal-calico
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-node
subjects:
  - kind: ServiceAccount
    name: canal
    namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"podCidrs":["10.233.64.0/18"],"serviceCidrs":["10.233.0.0/18"]}'
  name: calico-kube-controllers
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-kube-controllers
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
      - nodes
      - pods
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - services
      - services/status
    verbs:
      - get
      - list
      - watch
      - update
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachineinstances
      - virtualmachines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-kube-controllers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-kube-controllers
subjects:
  - kind: ServiceAccount
    name: calico-kube-controllers
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-tier-getter
rules:
  - apiGroups:
      - projectcalico.org
    resources:
      - tiers
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-tier-getter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-tier-getter
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: system:kube-controller-manager
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-cni-plugin
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
      - nodes
      - pods
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-cni-plugin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-cni-plugin
subjects:
  - kind: ServiceAccount
    name: canal
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: flannel
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: canal-flannel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flannel
subjects:
  - kind: ServiceAccount
    name: canal
    namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: canal-config
  namespace: kube-system
data:
  cni_network_config: |
    {
      "name": "k8s-pod-network",
      "cniVersion": "0.3.1",
      "plugins": [
        {
          "type": "calico",
          "log_level": "info",
          "log_file_path": "/var/log/calico/cni/cni.log",
          "etcd_endpoints": "__ETCD_ENDPOINTS__",
          "etcd_ca_cert_file": "__ETCD_CA_CERT_FILE__",
          "etcd_cert_file": "__ETCD_CERT_FILE__",
          "etcd_key_file": "__ETCD_KEY_FILE__",
          "nodename": "__KUBERNETES_NODE_NAME__",
          "nodename_file": "/run/flannel/subnet.env",
          "mtu": 9000,
          "ipam": {
            "type": "host-local",
            "subnet": "usePodCidr"
          },
          "policy": {
            "type": "k8s"
          },
          "kubernetes": {
            "kubeconfig": "__KUBECONFIG_FILEPATH__"
          }
        },
        {
          "type": "portmap",
          "snat": true,
          "capabilities": {
            "portMappings": true
          }
        }
      ]
    }
  etcd_ca: /calico-secrets/etcd-ca
  etcd_cert: /calico-secrets/etcd-cert
  etcd_endpoints: https://192.168.0.11:2379,https://192.168.0.12:2379,https://192.168.0.13:2379
  etcd_key: /calico-secrets/etcd-key
  guards.nft: |
    add table inet netfabric-tunnel
    delete table inet netfabric-tunnel
    table inet netfabric-tunnel {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.233.64.0/18 oifname != "lo" oifname != "@TUNNEL@" oifname != "flannel.1" oifname != "cali*" counter drop
        ip saddr 10.233.64.0/18 return
        udp dport 8472 oifname != "@TUNNEL@" counter drop
      }
      chain input {
        type filter hook input priority 0; policy accept;
        udp dport 8472 iifname != "@TUNNEL@" counter drop
      }
    }
  guards.sh: |
    # shellcheck shell=sh
    # The guards, for other scripts to source. They outlive the pod on purpose: only an explicit removal ends them.
    #   GUARD_RANGES     ranges that must never follow the default route
    #   GUARD_TABLE      the nftables table that the file GUARD_RULES defines, if there is one
    #   GUARD_INTERFACE  the interface that GUARD_MESH_RANGES are behind, where the hosts route them

    # Any real route wins over this metric. The protocol number only marks the routes as ours.
    guard_route='metric 4096 proto 211'
    guard_rules_in_force=

    ip_for() {
      case $1 in
        *:*) shift && ip -6 "$@" ;;
        *) shift && ip -4 "$@" ;;
      esac
    }

    # A guard narrower than the hosts' own route would win over it, and cut the node off.
    would_shadow_route() {
      [ -z "$(ip_for "$1" route show root "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ] &&
        [ -n "$(ip_for "$1" route show match "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ]
    }

    check_mesh_ranges() {
      for range in ${GUARD_MESH_RANGES:-}; do
        if would_shadow_route "$range"; then
          echo "$GUARD_INTERFACE routes a wider range than $range; give the mesh that whole range as its cidr" >&2
          remove_guard_route "$range" # from before the interface was there
          return 1
        fi
      done
    }

    # Puts the guards in force, or back in force. Safe to repeat.
    apply_guards() {
      check_mesh_ranges || return 1
      for range in $GUARD_RANGES; do
        # shellcheck disable=SC2086 # several words
        ip_for "$range" route replace unreachable "$range" $guard_route || return 1
      done
      [ -n "${GUARD_TABLE:-}" ] || return 0
      # Each load makes every other user of nftables on the node read its rules again, so load only what is amiss.
      if [ -z "$guard_rules_in_force" ] || [ "$(nft -s list table inet "$GUARD_TABLE" 2>/dev/null)" != "$guard_rules_in_force" ]; then
        nft -f "$GUARD_RULES" || return 1
        guard_rules_in_force=$(nft -s list table inet "$GUARD_TABLE")
      fi
    }

    remove_guard_table() {
      nft "add table inet $1; delete table inet $1"
    }

    remove_guard_route() {
      # shellcheck disable=SC2086 # several words
      ip_for "$1" route flush exact "$1" type unreachable $guard_route
    }

    # What a pod network's guards left, whatever its ranges were.
    remove_pod_guards() {
      for family in -4 -6; do
        # shellcheck disable=SC2086 # several words
        ip "$family" route flush type unreachable $guard_route || return 1
      done
      remove_guard_table netfabric-pods
    }
  init-guards.sh: |
    #!/bin/sh
    # Before the CNI file lets a pod start: puts this install's guards in force, and then lifts those of an earlier one.
    # run-flanneld.sh describes the variables. A mesh's guards are lifted only on request, by REMOVE_GUARDS.
    set -u
    here=${0%/*}
    # shellcheck source=lift-guards.sh
    . "$here/lift-guards.sh"

    # shellcheck source=../wireguard/guards.sh
    with_guards() (. "$here/guards.sh" && "$@")

    guard_tunnel() {
      # shellcheck source=interface.sh
      . "$here/interface.sh"
      # shellcheck source=tunnel-guards.sh
      . "$here/tunnel-guards.sh"
      [ -n "${REMOVE_GUARDS:-}" ] || recall_tunnel
      [ -n "$tunnel" ] || rm -f "$TUNNEL_RECORD"
      choose_guarded_interface
    }

    [ -z "${GUARD_RANGES:-}" ] || with_guards apply_guards || exit 1
    if [ -n "${TUNNEL_POD_RANGES:-}" ]; then with_guards guard_tunnel || exit 1; else lift_tunnel_guards; fi
    [ -z "${REMOVE_GUARDS:-}" ] || with_guards remove_pod_guards || exit 1
    [ -n "${POLICY_POD_RANGES:-}" ] || lift_policy_guard
  interface.sh: |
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
  lift-guards.sh: |
    # shellcheck shell=sh
    # Lifts the guards that a pod puts in force by itself. A node with no nftables has none, so nothing here can fail.

    # The metric is above any that a VPN gives its own routes. The protocol number tells these from a mesh's guards.
    tunnel_guard_route='metric 100000 proto 212'

    lift_tunnel_guards() {
      nft delete table inet netfabric-tunnel
      for family in -4 -6; do
        # shellcheck disable=SC2086 # several words
        ip "$family" route flush type unreachable $tunnel_guard_route
      done
      return 0
    } 2>/dev/null

    lift_policy_guard() {
      nft delete table inet netfabric-policy
      return 0
    } 2>/dev/null
  net-conf.json: |
    {
      "Network": "10.233.64.0/18",
      "EnableNFTables": false,
      "Backend": {
        "Type": "vxlan",
        "VNI": 1,
        "Port": 8472,
        "MTU": 9050
      }
    }
  run-flanneld.sh: |
    #!/bin/sh
    # Runs the flanneld command in the arguments, with what flanneld lacks. Each part is off unless its variable is set.
    #   GUARD_RANGES       the guards (guards.sh) are in force before it starts, and are kept so
    #   TUNNEL_POD_RANGES  the same, if its interface turns out to be a tunnel (tunnel-guards.sh)
    #   POLICY_POD_RANGES  the same for the guard of NetworkPolicy (policy-guard.sh)
    #   IFACE_FAMILIES     it starts once its interface (interface.sh) has an address of each, and again if that is re-created
    #   MASQUERADE_TABLE   it starts again if this nftables table of its own is flushed
    #   PSK_FILE           the key in that file takes the place of @PSK@ in a copy of net-conf.json
    set -u
    here=${0%/*}
    run=/run/flanneld
    flanneld='' interface='' index='' tunnel=''
    ticks=0

    log() { echo "run-flanneld: $*" >&2; }
    die() { log "$*"; exit 1; }

    trap '[ -z "$flanneld" ] || { kill "$flanneld"; wait "$flanneld"; }; exit 0' TERM INT

    # shellcheck source=../wireguard/guards.sh
    [ -z "${GUARD_RANGES:-}${TUNNEL_POD_RANGES:-}" ] || . "$here/guards.sh"
    # shellcheck source=interface.sh
    [ -z "${IFACE_FAMILIES:-}" ] || . "$here/interface.sh"
    # shellcheck source=policy-guard.sh
    [ -z "${POLICY_POD_RANGES:-}" ] || . "$here/policy-guard.sh"
    if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
      # shellcheck source=lift-guards.sh
      . "$here/lift-guards.sh"
      # shellcheck source=tunnel-guards.sh
      . "$here/tunnel-guards.sh"
      recall_tunnel
    fi

    keep_guards() {
      if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
        keep_tunnel_guards
      elif [ -n "${GUARD_RANGES:-}" ]; then
        apply_guards
      fi || die 'cannot keep the guards in force, so flanneld does not run; the kernel and the image need nftables'
    }

    keep_policy_closed() {
      [ -z "${POLICY_POD_RANGES:-}" ] || keep_policy_guard ||
        die "cannot keep NetworkPolicy's guard in force, so flanneld does not run; the kernel needs the module nft_queue"
    }

    tick() {
      sleep 1 &
      wait $!
      ticks=$((ticks + 1))
      keep_policy_closed
      [ $((ticks % 5)) -ne 0 ] || keep_guards
    }

    # Only builtins touch the key, so it shows in no process's arguments.
    fill_in_psk() {
      psk=$(tr -d ' \t\r\n' <"$PSK_FILE")
      printf '%s\n' "$psk" | grep -Eqx '[A-Za-z0-9+/]{43}=' || die 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"'
      conf=$(cat "$here/net-conf.json")
      (umask 077 && printf '%s\n' "${conf%%@PSK@*}$psk${conf#*@PSK@}" >"$run/net-conf.json")
    }

    read_index() {
      index=
      [ -z "$interface" ] || { read -r index <"/sys/class/net/$interface/ifindex"; } 2>/dev/null
    }

    interface_is_ready() {
      [ -n "${IFACE_FAMILIES:-}" ] || return 0
      if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
        choose_guarded_interface || die 'cannot put the guards in force, so flanneld does not start'
      else
        interface=$(find_interface)
      fi
      read_index && interface_is_usable "$interface"
    }

    await_interface() {
      interface_is_ready && return
      log "waiting for ${tunnel:-${IFACE:-the interface for $interface_choice}} to be up with an address"
      [ -z "$tunnel" ] || log "if $tunnel is gone for good, choose another interface or set removeGuards"
      until interface_is_ready; do tick; done
    }

    # flanneld writes its nftables rules once, when it starts.
    masquerading_was_flushed() {
      [ -n "${MASQUERADE_TABLE:-}" ] || return 1
      if nft "list chain $MASQUERADE_TABLE postrtg" 2>/dev/null | grep -qw masquerade; then
        has_masqueraded=true
        return 1
      fi
      $has_masqueraded
    }

    # Logs the reason, if there is one.
    needs_restart() {
      if ! read_index || [ "$index" != "$bound" ]; then
        # Its device and routes were bound to the old index, and it does not rebuild them.
        log "$interface is gone or was re-created, so flanneld starts again"
      elif [ -n "$tunnel" ] && [ "$tunnel" != "$interface" ]; then
        log "the tunnel $tunnel takes the place of $interface, so flanneld starts again"
      elif masquerading_was_flushed; then
        log "its nftables rules were flushed, so flanneld starts again"
      else
        return 1
      fi
    }

    keep_guards
    keep_policy_closed
    [ -z "${PSK_FILE:-}" ] || fill_in_psk || exit 1

    while :; do
      await_interface
      bound=$index has_masqueraded=false
      echo "$bound" >"$run/ifindex"
      "$@" &
      flanneld=$!
      until needs_restart; do
        kill -0 "$flanneld" 2>/dev/null || { wait "$flanneld"; exit; }
        tick
      done
      # Restarting it here, and not by ending the container, spares the node kubelet's back-off of up to five minutes.
      kill -KILL "$flanneld" 2>/dev/null
      wait "$flanneld"
      flanneld=
    done
  tunnel-guards.sh: |
    # shellcheck shell=sh
    # The guards for an interface that only the node can tell to be a tunnel. Needs interface.sh, lift-guards.sh, guards.sh.
    #   TUNNEL_POD_RANGES  the pod CIDRs
    #   TUNNEL_RULES       the nftables file, with @TUNNEL@ for the interface's name
    #   TUNNEL_RECORD      a file on the node that names the tunnel. After a reboot the tunnel may come up later than this
    #                      pod, and until then a pattern or an address can lead to another interface.
    # shellcheck disable=SC2034,SC2154 # variables that the other scripts read or set

    guard_route=$tunnel_guard_route
    GUARD_TABLE=netfabric-tunnel
    GUARD_RULES=/run/flanneld/guards.nft
    # The tunnel that this choice of interface has led to, and the subnets of its addresses.
    tunnel='' tunnel_ranges=''
    guards_written_for=''

    recall_tunnel() {
      [ -s "$TUNNEL_RECORD" ] || return 0
      { read -r recorded_choice && read -r recorded_tunnel recorded_ranges; } <"$TUNNEL_RECORD" || return 0
      [ "$recorded_choice" != "$interface_choice" ] || tunnel=$recorded_tunnel tunnel_ranges=$recorded_ranges
    }

    record_tunnel() {
      record=$(printf '%s\n' "$interface_choice" "$tunnel $tunnel_ranges")
      [ "$record" != "$(cat "$TUNNEL_RECORD" 2>/dev/null)" ] || return 0
      printf '%s\n' "$record" >"$TUNNEL_RECORD.new" && mv "$TUNNEL_RECORD.new" "$TUNNEL_RECORD"
    }

    # The subnets that the kernel routes to the tunnel, and those known before that still hold one of its addresses.
    tunnel_subnets() {
      for family in $IFACE_FAMILIES; do
        ip "-$family" route show dev "$tunnel" proto kernel | awk '$1 ~ "/" && $1 !~ /^fe80:/ { print $1 }'
      done
      for range in $tunnel_ranges; do
        [ -z "$(ip -o address show dev "$tunnel" to "$range")" ] || echo "$range"
      done
    }

    # A guard would cut the node off from a part of the subnet that is routed elsewhere, or hide a wider route.
    can_guard_subnet() {
      ! GUARD_INTERFACE=$tunnel would_shadow_route "$1" &&
        ! ip_for "$1" route show table all root "$1" | grep -qvF -e " dev $tunnel " -e 'unreachable '
    }

    adopt_tunnel() {
      case $1 in
        *[!A-Za-z0-9._-]*) echo "cannot guard the tunnel $1; give it a name of letters, digits, '.', '_' and '-'" >&2 && return 1 ;;
      esac
      tunnel=$1
      if interface_is_usable "$tunnel"; then
        tunnel_ranges=$(for subnet in $(tunnel_subnets | sort -u); do
          ! can_guard_subnet "$subnet" || printf '%s ' "$subnet"
        done)
      fi
      record_tunnel
    }

    write_tunnel_rules() {
      sed "s/@TUNNEL@/$1/g" "$TUNNEL_RULES"
      for range in $tunnel_ranges; do
        case $range in
          *:*) header=ip6 ;;
          *) header=ip ;;
        esac
        echo "insert rule inet $GUARD_TABLE postrouting $header daddr $range oifname != lo oifname != \"$1\" counter drop"
      done
    }

    remove_stale_routes() {
      for range in $(for family in -4 -6; do ip "$family" route show type unreachable proto 212; done | cut -d ' ' -f 2); do
        case " $GUARD_RANGES " in
          *" $range "*) ;;
          *) remove_guard_route "$range" ;;
        esac
      done
    }

    # Lets pod traffic leave by this interface only.
    guard_interface() {
      GUARD_RANGES="$tunnel_ranges $TUNNEL_POD_RANGES"
      if [ "$guards_written_for" != "$1 $GUARD_RANGES" ]; then
        write_tunnel_rules "$1" >"$GUARD_RULES" || return 1
        remove_stale_routes
        guards_written_for="$1 $GUARD_RANGES" guard_rules_in_force=''
      fi
      apply_guards
    }

    # For a start of flanneld: sets $interface, or empties it if flanneld must wait, and puts the guards right for that.
    choose_guarded_interface() {
      interface=$(find_interface)
      if is_tunnel "$interface"; then
        found=$interface
        # A tunnel that gets its address after this look must wait for the next, which guards the address's subnet.
        interface_is_usable "$found" || interface=''
        adopt_tunnel "$found" && guard_interface "$tunnel"
      elif [ -n "$tunnel" ]; then
        interface=''
        guard_interface "$tunnel"
      elif [ -z "$interface" ]; then
        # What is not there yet may turn out to be a tunnel.
        guard_interface lo
      else
        lift_tunnel_guards
      fi
    }

    # A VPN that takes all of the node's traffic for a while is not what the pods were meant to use.
    reached_by_default_route() {
      [ -n "${IFACE_CAN_REACH:-}" ] && ip route get "$IFACE_CAN_REACH" fibmatch 2>/dev/null | grep -Eq '^(default|[^ ]*/1) '
    }

    # While flanneld runs: restores the guards, and notices a tunnel that has come up since.
    keep_tunnel_guards() {
      found=$(find_interface)
      if is_tunnel "$found" && { [ "$found" = "$tunnel" ] || ! reached_by_default_route; }; then
        adopt_tunnel "$found" || return 1
      fi
      [ -z "$tunnel" ] || guard_interface "$tunnel"
    }
  typha_service_name: none
  veth_mtu: "9000"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    k8s-app: canal
  name: canal
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: canal
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 707e7881628e44b8b06f11c45924086ce0c95b6c8eacedacdafff2e0c0700b43
      labels:
        k8s-app: canal
    spec:
      containers:
        - env:
            - name: ETCD_ENDPOINTS
              valueFrom:
                configMapKeyRef:
                  key: etcd_endpoints
                  name: canal-config
            - name: ETCD_CA_CERT_FILE
              valueFrom:
                configMapKeyRef:
                  key: etcd_ca
                  name: canal-config
            - name: ETCD_CERT_FILE
              valueFrom:
                configMapKeyRef:
                  key: etcd_cert
                  name: canal-config
            - name: ETCD_KEY_FILE
              valueFrom:
                configMapKeyRef:
                  key: etcd_key
                  name: canal-config
            - name: NODENAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: CALICO_K8S_NODE_REF
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: CALICO_CNI_SERVICE_ACCOUNT
              valueFrom:
                fieldRef:
                  fieldPath: spec.serviceAccountName
            - name: WAIT_FOR_DATASTORE
              value: "true"
            - name: CALICO_DISABLE_FILE_LOGGING
              value: "true"
            - name: FELIX_LOGSEVERITYSCREEN
              value: Info
            - name: FELIX_DEFAULTENDPOINTTOHOSTACTION
              value: ACCEPT
            - name: FELIX_HEALTHENABLED
              value: "true"
            - name: FELIX_IPV6SUPPORT
              value: "false"
            - name: FELIX_USAGEREPORTINGENABLED
              value: "false"
            - name: FELIX_IPTABLESREFRESHINTERVAL
              value: "60"
            - name: CALICO_NETWORKING_BACKEND
              value: none
            - name: CLUSTER_TYPE
              value: k8s,canal
            - name: USE_POD_CIDR
              value: "true"
            - name: NO_DEFAULT_POOLS
              value: "true"
            - name: IP
              value: ""
          envFrom:
            - configMapRef:
                name: kubernetes-services-endpoint
                optional: true
          image: registry.example.com/mirror/calico/node:v3.32.1
          imagePullPolicy: IfNotPresent
          lifecycle:
            preStop:
              exec:
                command:
                  - /bin/calico-node
                  - -shutdown
          livenessProbe:
            exec:
              command:
                - /bin/calico-node
                - -felix-live
            failureThreshold: 6
            initialDelaySeconds: 10
            periodSeconds: 10
            timeoutSeconds: 10
          name: calico-node
          readinessProbe:
            httpGet:
              host: localhost
              path: /readiness
              port: 9099
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 250m
          securityContext:
            privileged: true
          volumeMounts:
            - mountPath: /host/etc/cni/net.d
              name: cni-net-dir
            - mountPath: /lib/modules
              name: lib-modules
              readOnly: true
            - mountPath: /run/xtables.lock
              name: xtables-lock
            - mountPath: /var/run/calico
              name: var-run-calico
            - mountPath: /var/lib/calico
              name: var-lib-calico
            - mountPath: /var/run/nodeagent
              name: policysync
            - mountPath: /sys/fs/bpf
              name: bpffs
            - mountPath: /var/log/calico/cni
              name: cni-log-dir
              readOnly: true
            - mountPath: /calico-secrets
              name: etcd-certs
              readOnly: true
        - args:
            - --ip-masq
            - --kube-subnet-mgr
            - --healthz-port=8081
            - --iface=bond0
            - --ip-blackhole-route
          command:
            - sh
            - /etc/kube-flannel/run-flanneld.sh
            - /opt/bin/flanneld
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: EVENT_QUEUE_DEPTH
              value: "5000"
            - name: CONT_WHEN_CACHE_NOT_READY
              value: "false"
            - name: IFACE
              value: bond0
            - name: IFACE_FAMILIES
              value: "4"
            - name: TUNNEL_POD_RANGES
              value: 10.233.64.0/18
            - name: TUNNEL_RULES
              value: /etc/kube-flannel/guards.nft
            - name: TUNNEL_RECORD
              value: /var/lib/cdk8s-netfabric/flannel/tunnel
          image: registry.example.com/mirror/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - grep
                - -qxFf
                - /run/flanneld/ifindex
                - /sys/class/net/bond0/ifindex
            periodSeconds: 15
            timeoutSeconds: 5
          name: kube-flannel
          ports:
            - containerPort: 8081
              name: healthz
              protocol: TCP
          readinessProbe:
            httpGet:
              path: /readyz
              port: 8081
            periodSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 50Mi
          securityContext:
            capabilities:
              add:
                - NET_ADMIN
                - NET_RAW
            privileged: false
            seLinuxOptions:
              type: spc_t
          startupProbe:
            failureThreshold: 450
            httpGet:
              path: /healthz
              port: 8081
            periodSeconds: 2
          volumeMounts:
            - mountPath: /run/flannel
              name: run
            - mountPath: /etc/kube-flannel/
              name: flannel-cfg
            - mountPath: /run/xtables.lock
              name: xtables-lock
            - mountPath: /run/flanneld
              name: flanneld-scratch
            - mountPath: /var/lib/cdk8s-netfabric/flannel
              name: flanneld-state
      hostNetwork: true
      imagePullSecrets:
        - name: mirror
      initContainers:
        - command:
            - sh
            - /etc/kube-flannel/init-guards.sh
          env:
            - name: IFACE
              value: bond0
            - name: IFACE_FAMILIES
              value: "4"
            - name: TUNNEL_POD_RANGES
              value: 10.233.64.0/18
            - name: TUNNEL_RULES
              value: /etc/kube-flannel/guards.nft
            - name: TUNNEL_RECORD
              value: /var/lib/cdk8s-netfabric/flannel/tunnel
          image: registry.example.com/mirror/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          name: apply-guards
          securityContext:
            capabilities:
              add:
                - NET_ADMIN
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /etc/kube-flannel/
              name: flannel-cfg
            - mountPath: /run/flanneld
              name: flanneld-scratch
            - mountPath: /var/lib/cdk8s-netfabric/flannel
              name: flanneld-state
        - command:
            - /opt/cni/bin/install
          env:
            - name: CALICO_CNI_SERVICE_ACCOUNT
              valueFrom:
                fieldRef:
                  fieldPath: spec.serviceAccountName
            - name: CNI_NETWORK_CONFIG
              valueFrom:
                configMapKeyRef:
                  key: cni_network_config
                  name: canal-config
            - name: CNI_MTU
              valueFrom:
                configMapKeyRef:
                  key: veth_mtu
                  name: canal-config
            - name: ETCD_ENDPOINTS
              valueFrom:
                configMapKeyRef:
                  key: etcd_endpoints
                  name: canal-config
            - name: KUBERNETES_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: CNI_CONF_NAME
              value: 10-canal.conflist
            - name: CNI_NET_DIR
              value: /etc/cni/net.d
            - name: SLEEP
              value: "false"
          envFrom:
            - configMapRef:
                name: kubernetes-services-endpoint
                optional: true
          image: registry.example.com/mirror/calico/cni:v3.32.1
          imagePullPolicy: IfNotPresent
          name: install-cni
          securityContext:
            privileged: true
          volumeMounts:
            - mountPath: /host/opt/cni/bin
              name: cni-bin-dir
            - mountPath: /host/etc/cni/net.d
              name: cni-net-dir
            - mountPath: /calico-secrets
              name: etcd-certs
              readOnly: true
        - command:
            - calico-node
            - -init
            - -best-effort
          image: registry.example.com/mirror/calico/node:v3.32.1
          imagePullPolicy: IfNotPresent
          name: ebpf-bootstrap
          securityContext:
            privileged: true
          volumeMounts:
            - mountPath: /sys/fs
              mountPropagation: Bidirectional
              name: sys-fs
            - mountPath: /var/run/calico
              mountPropagation: Bidirectional
              name: var-run-calico
            - mountPath: /nodeproc
              name: nodeproc
              readOnly: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: canal
      terminationGracePeriodSeconds: 0
      tolerations:
        - effect: NoSchedule
          operator: Exists
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoExecute
          operator: Exists
      volumes:
        - hostPath:
            path: /lib/modules
          name: lib-modules
        - hostPath:
            path: /var/run/calico
            type: DirectoryOrCreate
          name: var-run-calico
        - hostPath:
            path: /var/lib/calico
            type: DirectoryOrCreate
          name: var-lib-calico
        - hostPath:
            path: /run/xtables.lock
            type: FileOrCreate
          name: xtables-lock
        - hostPath:
            path: /sys/fs/
            type: DirectoryOrCreate
          name: sys-fs
        - hostPath:
            path: /sys/fs/bpf
            type: Directory
          name: bpffs
        - hostPath:
            path: /proc
          name: nodeproc
        - hostPath:
            path: /opt/cni/bin
            type: DirectoryOrCreate
          name: cni-bin-dir
        - hostPath:
            path: /etc/cni/net.d
          name: cni-net-dir
        - hostPath:
            path: /var/log/calico/cni
          name: cni-log-dir
        - hostPath:
            path: /var/run/nodeagent
            type: DirectoryOrCreate
          name: policysync
        - name: etcd-certs
          secret:
            defaultMode: 256
            items:
              - key: etcd-ca
                path: etcd-ca
              - key: etcd-cert
                path: etcd-cert
              - key: etcd-key
                path: etcd-key
            secretName: calico-etcd-secrets
        - hostPath:
            path: /run/flannel
          name: run
        - configMap:
            name: canal-config
          name: flannel-cfg
        - emptyDir:
            medium: Memory
          name: flanneld-scratch
        - hostPath:
            path: /var/lib/cdk8s-netfabric/flannel
            type: DirectoryOrCreate
          name: flanneld-state
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    k8s-app: calico-kube-controllers
  name: calico-kube-controllers
  namespace: kube-system
spec:
  replicas: 1
  selector:
    matchLabels:
      k8s-app: calico-kube-controllers
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 947859452cfc857eb2a87b5bd15f6ddbd8597df595425cd9d9ab7e5acf971b88
      labels:
        k8s-app: calico-kube-controllers
    spec:
      containers:
        - env:
            - name: ETCD_ENDPOINTS
              valueFrom:
                configMapKeyRef:
                  key: etcd_endpoints
                  name: canal-config
            - name: ETCD_CA_CERT_FILE
              valueFrom:
                configMapKeyRef:
                  key: etcd_ca
                  name: canal-config
            - name: ETCD_CERT_FILE
              valueFrom:
                configMapKeyRef:
                  key: etcd_cert
                  name: canal-config
            - name: ETCD_KEY_FILE
              valueFrom:
                configMapKeyRef:
                  key: etcd_key
                  name: canal-config
            - name: ENABLED_CONTROLLERS
              value: policy,namespace,serviceaccount,workloadendpoint,node,loadbalancer
          image: registry.example.com/mirror/calico/kube-controllers:v3.32.1
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - /usr/bin/check-status
                - -l
            failureThreshold: 6
            initialDelaySeconds: 10
            periodSeconds: 10
            timeoutSeconds: 10
          name: calico-kube-controllers
          readinessProbe:
            exec:
              command:
                - /usr/bin/check-status
                - -r
            periodSeconds: 10
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            runAsNonRoot: true
          volumeMounts:
            - mountPath: /calico-secrets
              name: etcd-certs
              readOnly: true
      hostNetwork: true
      imagePullSecrets:
        - name: mirror
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      securityContext:
        fsGroup: 65534
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: calico-kube-controllers
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoSchedule
          key: node-role.kubernetes.io/master
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
      volumes:
        - name: etcd-certs
          secret:
            defaultMode: 288
            items:
              - key: etcd-ca
                path: etcd-ca
              - key: etcd-cert
                path: etcd-cert
              - key: etcd-key
                path: etcd-key
            secretName: calico-etcd-secrets
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    k8s-app: calico-kube-controllers
  name: calico-kube-controllers
  namespace: kube-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      k8s-app: calico-kube-controllers

--- # network.k8s.yaml
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    pod-security.kubernetes.io/enforce: privileged
  name: kube-flannel
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16","fd00:10:244::/56"],"serviceCidrs":["10.96.0.0/12","fd00:10:96::/112"]}'
  name: flannel
  namespace: kube-flannel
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
  - apiGroups:
      - ""
    resources:
      - pods
      - namespaces
    verbs:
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
  name: flannel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flannel
subjects:
  - kind: ServiceAccount
    name: flannel
    namespace: kube-flannel
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app: flannel
    k8s-app: flannel
    tier: node
  name: kube-flannel-cfg
  namespace: kube-flannel
data:
  cni-conf.json: |
    {
      "name": "cbr0",
      "cniVersion": "0.3.1",
      "plugins": [
        {
          "type": "flannel",
          "delegate": {
            "hairpinMode": true,
            "isDefaultGateway": true
          }
        },
        {
          "type": "portmap",
          "snat": true,
          "capabilities": {
            "portMappings": true
          }
        },
        {
          "type": "bandwidth",
          "capabilities": {
            "bandwidth": true
          }
        }
      ]
    }
  guards.nft: |
    add table inet netfabric-pods
    delete table inet netfabric-pods
    table inet netfabric-pods {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.244.0.0/16 oifname != "lo" oifname != "flannel-wg" oifname != "flannel-wg-v6" oifname != "cni0" counter drop
        ip6 daddr fd00:10:244::/56 oifname != "lo" oifname != "flannel-wg" oifname != "flannel-wg-v6" oifname != "cni0" counter drop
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
      "Network": "10.244.0.0/16",
      "IPv6Network": "fd00:10:244::/56",
      "EnableIPv6": true,
      "EnableNFTables": true,
      "Backend": {
        "Type": "wireguard",
        "ListenPort": 51820,
        "ListenPortV6": 51821,
        "Mode": "separate",
        "PSK": "@PSK@"
      }
    }
  policy-guard.nft: |
    # Sends new connections to kube-network-policies, which listens on queue 100, where its own rules would not: it deletes
    # them when it stops, and they match a pod only once the pod's status has its address. policy-guard.sh fills the sets.
    add table inet netfabric-policy
    delete table inet netfabric-policy
    table inet netfabric-policy {
      set pods4 { type ipv4_addr; flags interval; }
      set pods6 { type ipv6_addr; flags interval; }
      set selected4 { type ipv4_addr; flags interval; }
      set selected6 { type ipv6_addr; flags interval; }

      chain check {
        ct state established,related accept
        icmpv6 type 133-137 accept comment "neighbour discovery"
        # While nothing listens on the queue, these are dropped.
        ip saddr @selected4 queue num 100
        ip daddr @selected4 queue num 100
        ip6 saddr @selected6 queue num 100
        ip6 daddr @selected6 queue num 100
        # These pass then, so that pods with no policy do not depend on the controller.
        ip saddr @pods4 queue num 100 bypass
        ip6 saddr @pods6 queue num 100 bypass
        oifname "cni0" queue num 100 bypass
      }

      # Each hook comes just after the controller's own, and has the same exceptions.
      chain prerouting {
        type filter hook prerouting priority -94; policy accept;
        udp dport 53 jump check
      }
      chain input {
        type filter hook input priority 102; policy accept;
        iifname "cni0" ct state new jump check
      }
      chain postrouting {
        type filter hook postrouting priority 96; policy accept;
        udp dport 53 accept
        meta skuid 0 accept
        jump check
      }
    }
  policy-guard.sh: |
    # shellcheck shell=sh
    # Keeps the table of policy-guard.nft in force, with the addresses of the pods that a NetworkPolicy selects.
    #   POLICY_POD_RANGES  the pod CIDRs
    #   POLICY_RULES       the path of policy-guard.nft

    policy_table_in_force='' selected_in_force=''

    # set_elements TABLE SET_PREFIX: the addresses in a table's IPv4 and IPv6 sets. Fails if there is no such table.
    set_elements() {
      listing=$(nft list set inet "$1" "${2}4" && nft list set inet "$1" "${2}6") || return 1
      printf '%s\n' "$listing" | sed -n '/elements = /,/}/p' | tr -s ' \t,' '\n' | sed -n '/[.:]/p'
    } 2>/dev/null

    # What the controller says; while it is away, what it last said; and until it has said anything, every pod.
    selected_addresses() {
      set_elements kube-network-policies podips-v || set_elements netfabric-policy selected || echo "$POLICY_POD_RANGES"
    }

    # add_elements SET_PREFIX ADDRESSES
    add_elements() {
      for element in $2; do
        case $element in
          *:*) echo "add element inet netfabric-policy ${1}6 { $element }" ;;
          *) echo "add element inet netfabric-policy ${1}4 { $element }" ;;
        esac
      done
    }

    list_policy_table() { nft list table inet netfabric-policy 2>/dev/null; }

    keep_policy_guard() {
      selected=$(selected_addresses)
      policy_table=$(list_policy_table) && [ "$policy_table" = "$policy_table_in_force" ] &&
        [ "$selected" = "$selected_in_force" ] && return 0
      { cat "$POLICY_RULES" && add_elements pods "$POLICY_POD_RANGES" && add_elements selected "$selected"; } |
        nft -f - || return 1
      policy_table_in_force=$(list_policy_table) selected_in_force=$selected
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app: flannel
    k8s-app: flannel
    tier: node
  name: kube-flannel-ds
  namespace: kube-flannel
spec:
  selector:
    matchLabels:
      app: flannel
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 06568f00e8365ad405ca68598261f4c31e1ca537959177078586e9b050ac66d1
      labels:
        app: flannel
        k8s-app: flannel
        tier: node
    spec:
      containers:
        - args:
            - --ip-masq
            - --kube-subnet-mgr
            - --healthz-port=8081
            - --net-config-path=/run/flanneld/net-conf.json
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
            - name: GUARD_RANGES
              value: 10.244.0.0/16 fd00:10:244::/56
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
            - name: POLICY_POD_RANGES
              value: 10.244.0.0/16 fd00:10:244::/56
            - name: POLICY_RULES
              value: /etc/kube-flannel/policy-guard.nft
            - name: MASQUERADE_TABLE
              value: ip flannel-ipv4
            - name: PSK_FILE
              value: /etc/wireguard-psk/psk
          image: ghcr.io/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          livenessProbe:
            httpGet:
              path: /healthz
              port: 8081
            periodSeconds: 30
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
            - mountPath: /etc/wireguard-psk
              name: wireguard-psk
              readOnly: true
        - args:
            - --hostname-override=$(MY_NODE_NAME)
            - --v=0
            - --fail-open=false
            - --metrics-bind-address=:9080
          command:
            - /bin/netpol
          env:
            - name: MY_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          image: registry.k8s.io/networking/kube-network-policies:v1.1.1
          imagePullPolicy: IfNotPresent
          name: kube-network-policies
          ports:
            - containerPort: 9080
              name: metrics
              protocol: TCP
          resources:
            requests:
              cpu: 100m
              memory: 50Mi
          securityContext:
            capabilities:
              add:
                - NET_ADMIN
            privileged: true
          volumeMounts:
            - mountPath: /lib/modules
              name: lib-modules
              readOnly: true
            - mountPath: /var/run/nri
              name: nri
            - mountPath: /var/run/netns
              mountPropagation: HostToContainer
              name: netns
      hostNetwork: true
      initContainers:
        - command:
            - sh
            - /etc/kube-flannel/init-guards.sh
          env:
            - name: GUARD_RANGES
              value: 10.244.0.0/16 fd00:10:244::/56
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
            - name: POLICY_POD_RANGES
              value: 10.244.0.0/16 fd00:10:244::/56
            - name: POLICY_RULES
              value: /etc/kube-flannel/policy-guard.nft
          image: ghcr.io/flannel-io/flannel:v0.28.9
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
        - args:
            - -f
            - /flannel
            - /opt/cni/bin/flannel
          command:
            - cp
          image: ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel3
          imagePullPolicy: IfNotPresent
          name: install-cni-plugin
          securityContext:
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /opt/cni/bin
              name: cni-plugin
        - args:
            - /etc/kube-flannel/cni-conf.json
            - /etc/cni/net.d/10-flannel.conflist
          command:
            - /opt/bin/install-conf
          image: ghcr.io/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          name: install-cni
          securityContext:
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /etc/cni/net.d
              name: cni
            - mountPath: /etc/kube-flannel/
              name: flannel-cfg
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: flannel
      tolerations:
        - effect: NoSchedule
          operator: Exists
        - effect: NoExecute
          operator: Exists
      volumes:
        - hostPath:
            path: /opt/cni/bin
          name: cni-plugin
        - hostPath:
            path: /etc/cni/net.d
          name: cni
        - hostPath:
            path: /run/flannel
          name: run
        - configMap:
            name: kube-flannel-cfg
          name: flannel-cfg
        - hostPath:
            path: /run/xtables.lock
            type: FileOrCreate
          name: xtables-lock
        - emptyDir:
            medium: Memory
          name: flanneld-scratch
        - name: wireguard-psk
          secret:
            defaultMode: 256
            items:
              - key: psk
                path: psk
            secretName: flannel-psk
        - hostPath:
            path: /lib/modules
          name: lib-modules
        - hostPath:
            path: /var/run/nri
            type: DirectoryOrCreate
          name: nri
        - hostPath:
            path: /var/run/netns
            type: DirectoryOrCreate
          name: netns

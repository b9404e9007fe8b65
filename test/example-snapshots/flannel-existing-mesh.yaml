--- # network.k8s.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16"],"serviceCidrs":["10.96.0.0/12"],"nodeCidrs":["10.118.0.0/16"]}'
  name: flannel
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
  name: flannel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flannel
subjects:
  - kind: ServiceAccount
    name: flannel
    namespace: kube-system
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
  namespace: kube-system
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
        }
      ]
    }
  guards.nft: |
    add table inet netfabric-pods
    delete table inet netfabric-pods
    table inet netfabric-pods {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.118.0.0/16 oifname != "lo" oifname != "wg0" counter drop
        ip daddr 10.244.0.0/16 oifname != "lo" oifname != "wg0" oifname != "flannel.1" oifname != "cni0" counter drop
        ip saddr 10.244.0.0/16 return
        udp dport 8472 oifname != "wg0" counter drop
      }
      chain input {
        type filter hook input priority 0; policy accept;
        udp dport 8472 iifname != "wg0" counter drop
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
      "Network": "10.244.0.0/16",
      "EnableNFTables": false,
      "Backend": {
        "Type": "vxlan",
        "VNI": 1,
        "Port": 8472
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app: flannel
    k8s-app: flannel
    tier: node
  name: kube-flannel-ds
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app: flannel
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: cb108a615cddd7c5b1edb1543f63786293ea4636515e44d691829f3bdae95ec2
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
            - --iface=wg0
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
              value: wg0
            - name: IFACE_FAMILIES
              value: "4"
            - name: GUARD_RANGES
              value: 10.118.0.0/16 10.244.0.0/16
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
            - name: GUARD_INTERFACE
              value: wg0
            - name: GUARD_MESH_RANGES
              value: 10.118.0.0/16
          image: ghcr.io/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - grep
                - -qxFf
                - /run/flanneld/ifindex
                - /sys/class/net/wg0/ifindex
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
      hostNetwork: true
      initContainers:
        - command:
            - sh
            - /etc/kube-flannel/init-guards.sh
          env:
            - name: IFACE
              value: wg0
            - name: IFACE_FAMILIES
              value: "4"
            - name: GUARD_RANGES
              value: 10.118.0.0/16 10.244.0.0/16
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
            - name: GUARD_INTERFACE
              value: wg0
            - name: GUARD_MESH_RANGES
              value: 10.118.0.0/16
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

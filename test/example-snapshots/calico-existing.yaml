--- # network.k8s.yaml
apiVersion: crd.projectcalico.org/v1
kind: FelixConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    cdk8s-netfabric/wireguard-guard: in-force
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: default
spec:
  routeRefreshInterval: 10s
  wireguardEnabled: true
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/15"],"serviceCidrs":["10.96.0.0/12"],"nodeCidrs":["192.168.0.0/22"]}'
  name: calico-wireguard-guard
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-wireguard-guard
rules:
  - apiGroups:
      - crd.projectcalico.org
    resourceNames:
      - default
    resources:
      - felixconfigurations
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-wireguard-guard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-wireguard-guard
subjects:
  - kind: ServiceAccount
    name: calico-wireguard-guard
    namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    k8s-app: calico-wireguard-guard
  name: calico-wireguard-guard
  namespace: kube-system
data:
  guard-agent.sh: |
    #!/bin/bash
    # Keeps the guard of Calico's WireGuard in force on this node, and is ready only while the node can encrypt.
    #   TUNNELS        one FAMILY=DEVICE for each IP family that is encrypted
    #   RULE_PRIORITY  the priority of the routing rule that leads Felix's traffic into those devices
    #   SWITCH_PATH    the API list, of one object, which says whether the app still wants the guard
    set -uo pipefail
    here=${BASH_SOURCE[0]%/*}
    # shellcheck source=../wireguard/pod.sh
    source "$here/pod.sh"
    # shellcheck source=../wireguard/guards.sh
    source "$here/guards.sh"

    readonly run=/run/guard
    readonly stopped='pod traffic to and from other nodes is stopped'

    # `kubectl apply` leaves this pod running when the app drops it, so the pod has to find that out by itself.
    # Keeps the verdict, `keep` or `lift`. While the API server is silent, the last one stands.
    read_switch() { # [CURL_OPTION...]
      local verdict
      verdict=$(api "$SWITCH_PATH" "$@" | jq -r -f "$here/guard-switch.jq") || return
      [[ -z $verdict ]] || { echo "$verdict" >"$run/switch.new" && mv "$run"/switch{.new,}; }
    }

    back_off() {
      say api "$(sed 's/ after [0-9]* m[a-z]*//; s/^/cannot see whether the guard is still wanted, so it stays as it is: /' "$run/api-error")"
      sleep $((2 + RANDOM % 5))
    }

    # The watch only says when to look, at its start and on each change. It comes from the API server's cache, which may
    # lag, because one that asks for the newest state fails on an etcd that reports no progress.
    watch_switch() {
      while :; do
        api "$SWITCH_PATH&watch=1&resourceVersion=0&timeoutSeconds=$((300 + RANDOM % 300))" \
          --no-buffer --connect-timeout 30 --max-time 660 2>"$run/api-error" | while read -r _; do
          until read_switch 2>"$run/api-error"; do back_off; done
        done
        back_off
      done
    }

    is_lifted() { [[ -f $run/switch && $(<"$run/switch") == lift ]]; }

    # A tool that prunes ends this pod just after it has changed the object, perhaps before the watch has told of that.
    finish() {
      read_switch --max-time 3
      if is_lifted; then remove_guard_table "$GUARD_TABLE"; fi
      exit 0
    }

    # Prints why one family cannot be encrypted, with the fix.
    diagnose() { # FAMILY DEVICE
      local look="see the log of this node's calico-node pod" flags=''
      read -r flags 2>/dev/null <"/sys/class/net/$2/flags"
      if [[ -z $flags && ! -d /sys/module/wireguard ]]; then
        echo "the kernel has not loaded WireGuard, so $stopped; if calico-node is running here, give this node" \
          'Linux 5.6 or the wireguard module, or set allowUnencryptedFallback: true'
      elif [[ -z $flags ]]; then
        echo "$2 does not exist, so $stopped; Felix makes it if it runs and has WireGuard on for this node: $look"
      elif ! ((flags & 1)); then
        echo "$2 is down, so $stopped; Felix brings it up if it runs: $look"
      elif [[ $(wg show "$2" public-key) == '(none)' ]]; then
        echo "$2 has no key, so $stopped; Felix makes one if it runs: $look"
      elif [[ -z $(ip "-$1" rule show priority "$RULE_PRIORITY") ]]; then
        echo "no routing rule leads into $2, so $stopped; Felix adds it if it runs: $look"
      fi
    }

    # Prints what is wrong on this node, if anything is.
    check_node() {
      local tunnel
      if [[ -e /sys/class/net/bpfin.cali ]]; then
        echo "Felix's eBPF data plane bypasses the guard, so a fault would send pod traffic in clear;" \
          'use another data plane, or set allowUnencryptedFallback: true'
      fi
      for tunnel in $TUNNELS; do diagnose "${tunnel%%=*}" "${tunnel#*=}"; done
    }

    trap finish TERM INT
    rm -f "$run/ready"
    watch_switch &
    # A pod that the app has dropped must not stop traffic each time it starts. Without an answer, the guard goes on.
    for _ in {1..15}; do [[ -f $run/switch ]] || pause 0.2; done

    node_problem='' next_check=0
    while :; do
      problem='' status='this node encrypts, and the guard is in force'
      if is_lifted; then
        status='the app no longer asks for the guard, so it is lifted; this DaemonSet can be deleted'
        if nft list table inet "$GUARD_TABLE" &>/dev/null; then remove_guard_table "$GUARD_TABLE" || problem='cannot lift the guard'; fi
      elif apply_guards; then
        # Only the readiness probe reads the answer, every 10 seconds.
        if ((SECONDS >= next_check)); then node_problem=$(check_node 2>&1) next_check=$((SECONDS + 6)); fi
        problem=$node_problem
      else
        problem='cannot put the guard in force; give this node a kernel with nftables, or set allowUnencryptedFallback: true'
      fi
      if [[ -z $problem ]]; then : >"$run/ready"; else rm -f "$run/ready"; fi
      say status "${problem:-$status}"
      pause 2
    done
  guard-switch.jq: |
    # Whether the app still wants the guard, from a list of one object. A missing object gives no verdict.

    def from_config_map: .data | has("wireguard_guard");

    def from_felix_configuration:
      (.metadata.annotations // {}) as $annotations
      # Calico makes the object anew if it is lost, and that is a fault. Whatever the library writes has a sync wave.
      | ($annotations | has("argocd.argoproj.io/sync-wave") and (has("cdk8s-netfabric/wireguard-guard") | not)) as $dropped_by_app
      | ([.spec.wireguardEnabled, .spec.wireguardEnabledV6] | any(. == false) and all(. != true)) as $switched_off
      | ($dropped_by_app or $switched_off) | not;

    .items[] | if (if has("data") then from_config_map else from_felix_configuration end) then "keep" else "lift" end
  guards.nft: |
    add table inet netfabric-calico
    delete table inet netfabric-calico
    table inet netfabric-calico {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.244.0.0/15 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop
      }
      chain prerouting {
        type filter hook prerouting priority -310; policy accept;
        ip saddr 10.244.0.0/15 ip daddr 10.244.0.0/15 iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop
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
  pod.sh: |
    # shellcheck shell=bash
    # Signals, logging and API calls, for a script that is process 1 of a pod.

    readonly account=/var/run/secrets/kubernetes.io/serviceaccount

    # As process 1, the shell would ignore the signal. Nothing is torn down: traffic goes on while the pod is replaced.
    trap 'exit 0' TERM INT
    pause() { sleep "$1" & wait $!; }

    log() { printf '%(%FT%T%z)T %s\n' -1 "$*" >&2; }

    declare -A last_said
    # say TOPIC TEXT: logs the lines of the text that were not in what was last said on that topic.
    say() {
      local line
      local -A said=()
      [[ $2 != "${last_said[$1]:-}" ]] || return 0
      while read -r line; do said[.$line]=1; done <<<"${last_said[$1]:-}"
      while read -r line; do
        [[ -z $line || -n ${said[.$line]:-} ]] || log "$line"
      done <<<"$2"
      last_said[$1]=$2
    }

    # api PATH [CURL_OPTION...]. The token is read each time, as it rotates, and stays out of the arguments.
    api() {
      local host=$KUBERNETES_SERVICE_HOST
      [[ $host != *:* ]] || host="[$host]"
      curl --silent --show-error --fail --globoff --compressed --connect-timeout 3 --max-time 20 --cacert "$account/ca.crt" \
        --header @<(printf 'Authorization: Bearer %s\n' "$(<"$account/token")") "${@:2}" "https://$host:$KUBERNETES_SERVICE_PORT$1"
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    k8s-app: calico-wireguard-guard
  name: calico-wireguard-guard
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: calico-wireguard-guard
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: ce8669c4bd63639f6749c2035cb2250dfa30f93d0ddbd88b07fb701f3810068a
      labels:
        k8s-app: calico-wireguard-guard
    spec:
      containers:
        - command:
            - bash
            - /etc/guard/guard-agent.sh
          env:
            - name: TUNNELS
              value: 4=wireguard.cali
            - name: RULE_PRIORITY
              value: "99"
            - name: SWITCH_PATH
              value: /apis/crd.projectcalico.org/v1/felixconfigurations?fieldSelector=metadata.name%3Ddefault
            - name: TMPDIR
              value: /run/guard
            - name: GUARD_RANGES
              value: ""
            - name: GUARD_TABLE
              value: netfabric-calico
            - name: GUARD_RULES
              value: /etc/guard/guards.nft
          image: ghcr.io/linuxserver/wireguard:1.0.20250521-r1-ls110
          imagePullPolicy: IfNotPresent
          name: guard
          readinessProbe:
            exec:
              command:
                - test
                - -e
                - /run/guard/ready
            failureThreshold: 1
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
                - NET_ADMIN
              drop:
                - ALL
            readOnlyRootFilesystem: true
            runAsUser: 0
          volumeMounts:
            - mountPath: /etc/guard
              name: scripts
              readOnly: true
            - mountPath: /run/guard
              name: run
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: calico-wireguard-guard
      terminationGracePeriodSeconds: 10
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: calico-wireguard-guard
          name: scripts
        - emptyDir:
            medium: Memory
          name: run
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 100%
    type: RollingUpdate
---
apiVersion: crd.projectcalico.org/v1
kind: FelixConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: canaries
spec:
  logSeverityScreen: Debug
  nodeSelector: has(canary)
---
apiVersion: crd.projectcalico.org/v1
kind: IPPool
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: routable
spec:
  allowedUses:
    - Workload
    - Tunnel
  assignmentMode: Manual
  blockSize: 26
  cidr: 10.245.0.0/20
  ipipMode: Never
  natOutgoing: true
  nodeSelector: all()
  vxlanMode: Never
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: calico-bgp-password-core
  namespace: calico-system
rules:
  - apiGroups:
      - ""
    resourceNames:
      - bgp
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: calico-bgp-password-core
  namespace: calico-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: calico-bgp-password-core
subjects:
  - kind: ServiceAccount
    name: calico-node
    namespace: calico-system
---
apiVersion: crd.projectcalico.org/v1
kind: BGPPeer
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: core
spec:
  asNumber: 64513
  password:
    secretKeyRef:
      key: core
      name: bgp
  peerIP: 192.168.0.1

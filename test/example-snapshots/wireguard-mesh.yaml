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
  name: wireguard-mesh
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mesh
  namespace: wireguard-mesh
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: wireguard-mesh
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: request.userInfo.username == 'system:serviceaccount:wireguard-mesh:mesh'
      name: account
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
          - nodes/status
  validations:
    - expression: request.userInfo.extra[?'authentication.kubernetes.io/node-name'][?0].orValue('') == object.metadata.name
      message: this account may change only the Node that its pod runs on
    - expression: variables.now.all(k, k == 'cdk8s-netfabric/wg0-public-key' || (k in variables.was && variables.was[k] == variables.now[k])) && variables.was.all(k, k == 'cdk8s-netfabric/wg0-public-key' || k in variables.now)
      message: this account may change no annotation but cdk8s-netfabric/wg0-public-key
    - expression: object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers && object.status == oldObject.status
      message: this account may change nothing of a Node but the annotation cdk8s-netfabric/wg0-public-key
  variables:
    - expression: object.metadata.?annotations.orValue({})
      name: now
    - expression: oldObject.metadata.?annotations.orValue({})
      name: was
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: wireguard-mesh
spec:
  policyName: wireguard-mesh
  validationActions:
    - Deny
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: wireguard-mesh
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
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
  name: wireguard-mesh
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wireguard-mesh
subjects:
  - kind: ServiceAccount
    name: mesh
    namespace: wireguard-mesh
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: mesh
    app.kubernetes.io/name: wireguard-mesh
  name: mesh
  namespace: wireguard-mesh
data:
  addresses.jq: |
    # IP addresses as arrays of 32 or 128 bits, since jq's numbers cannot hold an IPv6 address.

    def to_bits($width): . as $number | [range($width - 1; -1; -1) | ($number / pow(2; .) | floor) % 2];
    def from_bits: reduce .[] as $bit (0; . * 2 + $bit);
    def groups($width): [range(0; length; $width) as $start | .[$start:$start + $width] | from_bits];

    def from_hex: reduce (ascii_downcase | explode[]) as $char (0; . * 16 + $char - (if $char > 57 then 87 else 48 end));
    def to_hex: (if . >= 16 then . / 16 | floor | to_hex else "" end) + "0123456789abcdef"[. % 16:. % 16 + 1];

    # Each parser gives nothing for text that is not what it reads.
    def parse_ipv4:
      select(test("\\A(0|[1-9][0-9]{0,2})(\\.(0|[1-9][0-9]{0,2})){3}\\z"))
      | split(".") | map(tonumber) | select(all(. < 256)) | map(to_bits(8)) | add;

    def parse_ipv6:
      split("::") | map(split(":")) | (add // [] | length) as $given
      | if length == 2 and $given < 8 then .[0] + [range(8 - $given) | "0"] + .[1] elif length == 1 and $given == 8 then .[0] else empty end
      | select(all(test("\\A[0-9a-fA-F]{1,4}\\z"))) | map(from_hex | to_bits(16)) | add;

    def parse_ip: if contains(":") then parse_ipv6 else parse_ipv4 end;

    def parse_cidr: capture("\\A(?<ip>[^/]+)/(?<prefix>[0-9]{1,3})\\z") | {bits: (.ip | parse_ip), prefix: (.prefix | tonumber)};

    # The spelling that wg and ip print, so that their output compares as text.
    def format_ip:
      if length == 32 then groups(8) | map(tostring) | join(".")
      else
        (":" + (groups(16) | map(to_hex) | join(":")) + ":") as $text
        | ([range(8; 1; -1) | ":" + "0:" * . | select(inside($text))] | first) as $zeros
        | if $zeros == null then $text[1:-1]
          else ($text | index($zeros)) as $at | ($text[:$at] | ltrimstr(":")) + "::" + ($text[$at + ($zeros | length):] | rtrimstr(":"))
          end
      end;

    def format_cidr: "\(.bits | format_ip)/\(.prefix)";

    def within($range): length == ($range.bits | length) and .[:$range.prefix] == $range.bits[:$range.prefix];

    def address_at($offset): .prefix as $prefix | (.bits | length) as $width | .bits[:$prefix] + ($offset | to_bits($width - $prefix));
  agent.sh: |
    #!/bin/bash
    # Keeps this node's WireGuard interface and its peers in step with the cluster's Nodes. Every step is safe to repeat.
    set -uo pipefail
    umask 077
    here=${BASH_SOURCE[0]%/*}
    # shellcheck source=common.sh
    source "$here/common.sh"

    readonly overhead=80
    readonly psk_file=${PSK_FILE:-/dev/null}
    problem='' public_key='' plan=''

    fail() { problem=$1; return 1; }

    # Keeps what the mesh needs of each Node on disk, so that the peers come back even while the API server is down.
    fetch_nodes() {
      local nodes
      if nodes=$(api '/api/v1/nodes?resourceVersion=0' 2>"$run/api-error" | jq -ce -f "$here/nodes.jq"); then
        say api 'the API server answers'
        [[ -f $state/nodes.json && $nodes == "$(<"$state/nodes.json")" ]] || { echo "$nodes" >"$state/nodes.new" && mv "$state"/nodes.{new,json}; }
      else
        say api "cannot list Nodes, so the peers stay as they are: $(sed 's/ after [0-9]* m[a-z]*//' "$run/api-error")"
      fi
    }

    ensure_key() {
      if [[ ! -s $state/private-key ]]; then
        wg genkey >"$state/private-key.new" && mv "$state"/private-key{.new,} || fail 'cannot write the private key' || return
        log 'made a new key'
      fi
      public_key=$(wg pubkey <"$state/private-key") || fail "the private key is damaged; delete $HOST_DIRECTORY/private-key on the node" || return
      # Earlier keys stay listed, so that the interface is still known as ours after a rotation.
      grep -qsxF -- "$public_key" "$state/public-keys" || echo "$public_key" >>"$state/public-keys"
    }

    ensure_interface() {
      local error
      if [[ ! -e /sys/class/net/$INTERFACE ]]; then
        [[ $USERSPACE == false ]] || fail "waiting for the wireguard-go container to create $INTERFACE" || return
        error=$(ip link add name "$INTERFACE" type wireguard 2>&1) ||
          fail "cannot create $INTERFACE ($error); load the kernel's wireguard module, or set userspace: true on the WireGuardMesh" || return
        log "created $INTERFACE"
      fi
      interface_is_ours ||
        fail "$INTERFACE is not this mesh's, and is left alone; choose another interfaceName, or use WireGuardMesh.fromExisting" || return
      [[ $(wg show "$INTERFACE" public-key) == "$public_key" && $(wg show "$INTERFACE" listen-port) == "$PORT" ]] ||
        wg set "$INTERFACE" private-key "$state/private-key" listen-port "$PORT" || fail "cannot set the key and UDP port $PORT of $INTERFACE"
    }

    make_plan() {
      local next
      [[ -s $state/nodes.json ]] || fail 'waiting for the first list of Nodes' || return
      [[ $psk_file == /dev/null ]] || wg pubkey <"$psk_file" &>/dev/null ||
        fail 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"' || return
      next=$(jq -r -L "$here" -f "$here/plan.jq" --arg ownKey "$public_key" --rawfile psk "$psk_file" \
        --rawfile dump <(wg show "$INTERFACE" dump) --rawfile lastPlan <(echo "$plan") "$state/nodes.json") || fail 'cannot work out the peers' || return
      plan=$next
      say skipped "$(planned skip)"
    }

    planned() { sed -n "s/^$1 //p" <<<"$plan"; }

    apply_peers() {
      local key node settings status=0
      while read -r key; do
        wg set "$INTERFACE" peer "$key" remove && log "removed peer $key" || status=1
      done < <(planned remove)
      while read -r key node settings; do
        # shellcheck disable=SC2086 # several words, each checked by plan.jq
        wg set "$INTERFACE" peer "$key" preshared-key "$psk_file" $settings && log "set peer $node: $key $settings" || status=1
      done < <(planned set)
      ((status == 0)) || fail 'cannot set every peer'
    }

    # The link that holds the node's own address, or else the default route's.
    detect_mtu() {
      local address link=''
      address=$(planned node-ip)
      [[ -z $address ]] || read -r _ link _ < <(ip -o address show to "$address")
      [[ -n $link && $link != lo ]] || link=$({ ip -4 route show default; ip -6 route show default; } | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
      if [[ -n $link && $link != "$INTERFACE" ]]; then
        mtu=$(($(<"/sys/class/net/$link/mtu") - overhead))
        say mtu "$link leaves $INTERFACE an MTU of $mtu"
      else
        mtu=$((1500 - overhead))
        say mtu "found no link to measure, so assumed 1500, which leaves $INTERFACE an MTU of $mtu"
      fi
    }

    # The MTU comes before the addresses, because flanneld reads it as soon as it sees one.
    configure_link() {
      local mtu=${MTU:-} wanted address range
      wanted=$(planned address)
      [[ -n $wanted ]] || fail "Node $NODE_NAME has no address on the mesh yet: $(planned fault)" || return
      [[ -n $mtu ]] || detect_mtu
      ip link set dev "$INTERFACE" mtu "$mtu" up || fail "cannot bring $INTERFACE up; is UDP port $PORT taken?" || return
      while read -r _ _ _ address _; do
        [[ $wanted == *"$address "* ]] || ip address del "$address" dev "$INTERFACE"
      done < <(ip -o address show dev "$INTERFACE" scope global)
      while read -r address range; do
        [[ -n $(ip -o address show dev "$INTERFACE" to "${address%/*}") ]] || ip address add "$address" dev "$INTERFACE" ||
          fail "cannot give $INTERFACE the address $address" || return
        [[ -n $(ip_for "$range" route show exact "$range" dev "$INTERFACE") ]] || ip route add "$range" dev "$INTERFACE" ||
          fail "cannot route $range to $INTERFACE" || return
      done <<<"$wanted"
    }

    ensure_published() {
      [[ -n $(planned publish) ]] || return 0
      publish_key "$public_key" 2>"$run/api-error" || fail "cannot publish the public key: $(<"$run/api-error")" || return
      log "published the public key $public_key"
    }

    reconcile() {
      { apply_guards || fail 'cannot put the guards in force'; } &&
        ensure_key && ensure_interface && make_plan && { apply_peers; configure_link; } && ensure_published && [[ -z $problem ]]
    }

    # Cheap enough to take every two seconds, so that a local fault does not wait for the next list of Nodes.
    local_state() {
      ip -o address show dev "$INTERFACE" up
      ip route show dev "$INTERFACE" root "${MESH_CIDRS%% *}"
      wg show "$INTERFACE" allowed-ips
      [[ -s $state/private-key ]] || echo 'no key'
    } 2>&1

    chmod 700 "$state"
    rm -f "$run/ready"
    apply_guards # before the first API call, which may take long to fail
    next_fetch=0 settled=''
    while :; do
      : >"$run/heartbeat"
      fetched=false
      if ((SECONDS >= next_fetch)); then
        fetch_nodes
        fetched=true next_fetch=$((SECONDS + SYNC_INTERVAL))
      fi
      if $fetched || [[ -n $problem || $(local_state) != "$settled" ]]; then
        problem=''
        if reconcile; then
          settled=$(local_state)
          : >"$run/ready"
        else
          rm -f "$run/ready"
          # What is amiss may be a podCIDR that the next list has.
          ((next_fetch <= SECONDS + 4)) || next_fetch=$((SECONDS + 4))
        fi
        say status "${problem:-$INTERFACE is up}"
      fi
      pause 2
    done
  common.sh: |
    # shellcheck shell=bash
    # What the agent and the uninstaller share.

    readonly state=/var/lib/mesh # on the node
    # shellcheck disable=SC2034 # for the scripts that source this one
    readonly run=/run/mesh # in the pod
    # shellcheck source=pod.sh
    source "${BASH_SOURCE[0]%/*}/pod.sh"
    # shellcheck source=guards.sh
    source "${BASH_SOURCE[0]%/*}/guards.sh"

    # Sets this Node's key annotation, or with an empty key removes it.
    publish_key() {
      jq -n --arg key "$1" '{metadata: {annotations: {(env.KEY_ANNOTATION): (if $key == "" then null else $key end)}}}' |
        api "/api/v1/nodes/$NODE_NAME/status" --request PATCH --header 'Content-Type: application/merge-patch+json' --data-binary @- --output /dev/null
    }

    # True for a WireGuard interface that has no key yet, or one that this agent gave it.
    interface_is_ours() {
      local key
      key=$(wg show "$INTERFACE" public-key 2>/dev/null) || return 1
      [[ $key == '(none)' ]] || grep -qsxF -- "$key" "$state/public-keys"
    }
  guards.nft: |
    add table inet netfabric-mesh-wg0
    delete table inet netfabric-mesh-wg0
    table inet netfabric-mesh-wg0 {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.250.0.0/23 oifname != "lo" oifname != "wg0" counter drop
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
  nodes.jq: |
    # What the mesh needs of a NodeList. Anything else is an error, so that a stray answer cannot empty the mesh.
    if .kind != "NodeList" then error("the answer is not a NodeList") else . end
    | [.items[] | {
        name: .metadata.name,
        key: .metadata.annotations[env.KEY_ANNOTATION],
        endpoint: .metadata.annotations[env.ENDPOINT_ANNOTATION],
        podCidrs: (.spec.podCIDRs // [.spec.podCIDR // empty]),
        addresses: (.status.addresses // [])
      }]
    | sort_by(.name)
  plan.jq: |
    # Turns the Nodes (nodes.jq) and the interface's present peers ($dump) into lines for the agent:
    #   address ADDRESS/PREFIX RANGE | fault TEXT | node-ip IP | publish key | skip TEXT | remove KEY | set KEY NODE SETTINGS | endpoint KEY ENDPOINT
    # An annotation is anyone's text, so nothing of it reaches a line unchecked.
    include "addresses";

    def ranges: split(" ") | map(parse_cidr);
    def quoted: tojson | .[:80];

    (env.MESH_CIDRS | ranges) as $meshRanges
    | (env.POD_CIDRS | ranges) as $podRanges
    | (env.NODE_MASK | tonumber) as $nodeMask
    | ($psk | gsub("\\s"; "") | if . == "" then "(none)" else . end) as $wantedPsk
    | (if env.KEEPALIVE == "0" then "off" else env.KEEPALIVE end) as $keepalive
    | ($dump | split("\n")[1:] | map(split("\t") | select(length == 8) | {
        key: .[0],
        value: {psk: .[1], endpoint: .[2], allowed: (.[3] | split(",") | sort), handshake: (.[4] | tonumber), keepalive: .[7]}
      }) | from_entries) as $present
    | ($lastPlan | split("\n") | map(split(" ") | select(.[0] == "endpoint") | {key: .[1], value: .[2]}) | from_entries) as $lastEndpoints

    # A node's place in the first pod range is its place in the mesh, so no allocator is needed.
    | def with_addresses:
        [.podCidrs[] | parse_cidr] as $blocks
        | ($blocks | map(select(.bits | within($podRanges[0]))) | first) as $block
        | if $blocks == [] then .fault = "it has no podCIDR"
          elif $block == null or any($blocks[]; . as $each | all($podRanges[]; . as $range | $each.prefix < .prefix or ($each.bits | within($range) | not)))
          then .fault = "its podCIDRs \(.podCidrs | quoted) are not within \(env.POD_CIDRS)"
          elif $block.prefix != $nodeMask then .fault = "its podCIDR \($block | format_cidr) is not a /\($nodeMask), the network's nodeCidrMaskSize"
          else
            ($block.bits[$podRanges[0].prefix:$nodeMask] | from_bits + 1) as $offset
            | .offset = $offset
            | .own = [$meshRanges[] | "\(address_at($offset) | format_ip)/\(.prefix) \(format_cidr)"]
            | .allowed = ([($meshRanges[] | address_at($offset) | {bits: ., prefix: length}), $blocks[] | format_cidr] | sort)
          end;

      def with_key:
        if .key == null then .fault = "it has published no key yet"
        elif .key | test("\\A[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=\\z") and . != "A" * 43 + "=" | not then .fault = "its key \(.key | quoted) is malformed"
        elif .key == $ownKey then .fault = "it has this node's key"
        else . end;

      def node_ips($type): .addresses[] | select(.type == $type) | .address | parse_ip;

      def parse_endpoint:
        first({ip: parse_ip}, (capture("\\A(\\[(?<v6>.*)\\]|(?<v4>[^:]*))(:(?<port>[1-9][0-9]{0,4}))?\\z") | {ip: (.v6 // .v4 // empty | parse_ip), port}))
        | select(.port // "1" | tonumber < 65536);

      def with_endpoint:
        (if .endpoint == null then [{ip: (node_ips(env.ENDPOINT_TYPE), node_ips("InternalIP"))}] else [.endpoint | parse_endpoint] end | first) as $found
        | if .endpoint == "none" then .endpoint = null
          elif $found == null then (if .endpoint == null then . else .fault = "its endpoint \(.endpoint | quoted) is not IP, IP:PORT or none" end)
          elif any($meshRanges[], $podRanges[]; . as $range | $found.ip | within($range))
          then .fault = "its endpoint \($found.ip | format_ip) lies inside the tunnel"
          else .endpoint = ($found.ip | format_ip | if contains(":") then "[\(.)]" else . end) + ":" + ($found.port // env.PORT)
          end;

      def unless_faulty(step): . as $node | if .fault then . else try step catch ($node + {fault: "it cannot be read"}) end;

      # Of nodes that share a key or a podCIDR, the one that is already the peer stays, so a copy cannot evict the original.
      def without_repeats(field; $what):
        map(select(.fault)) + (map(select(.fault | not)) | group_by(field) | map(
          if length == 1 then .[]
          else (map(select($present[.key].allowed == .allowed)) | first.name) as $holder
            | .[] | if .name == $holder then . else .fault = "another node has the same \($what)" end
          end));

      # WireGuard learns where a peer behind NAT really is. That is kept while it works, unless the Node itself has moved.
      def needs_endpoint($held):
        .endpoint != null and .endpoint != $held.endpoint
        and ($held == null or now - $held.handshake > 180 or ($lastEndpoints[.key] // .endpoint) != .endpoint);

      map(unless_faulty(with_addresses))
      | (map(select(.name == env.NODE_NAME)) | first) as $self
      | map(select(.name != env.NODE_NAME)
          | unless_faulty(if .offset == $self.offset then .fault = "it has this node's podCIDR" else . end)
          | unless_faulty(with_key)
          | unless_faulty(with_endpoint))
      | without_repeats(.key; "key") | without_repeats(.offset; "podCIDR") | sort_by(.name)
      | map(select(.fault | not)) as $peers
      | (if $self == null then "fault there is no such Node" else empty end),
        ($self // empty | "address \(.own[]?)", "fault \(.fault // empty)", "node-ip \(first(node_ips("InternalIP")) | format_ip)", (select(.key != $ownKey) | "publish key")),
        (.[] | select(.fault) | "skip skipping node \(.name): \(.fault)"),
        "remove \((($present | keys) - ($peers | map(.key)))[])",
        ($peers[] | $present[.key] as $held | needs_endpoint($held) as $move
          | (select(.endpoint) | "endpoint \(.key) \(.endpoint)"),
            (select($move or [$held.allowed, $held.psk, $held.keepalive] != [.allowed, $wantedPsk, $keepalive])
              | "set \(.key) \(.name) allowed-ips \(.allowed | join(",")) persistent-keepalive \($keepalive)\(if $move then " endpoint \(.endpoint)" else "" end)"))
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
      while read -r line; do
        [[ -z $line || $'\n'${last_said[$1]:-}$'\n' == *$'\n'"$line"$'\n'* ]] || log "$line"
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
  userspace.sh: |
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
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app.kubernetes.io/instance: mesh
    app.kubernetes.io/name: wireguard-mesh
  name: mesh
  namespace: wireguard-mesh
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: mesh
      app.kubernetes.io/name: wireguard-mesh
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 7c85c038e9a627f9d6def6809ccd2440dea33677978a95d87192543e03d23045
      labels:
        app.kubernetes.io/instance: mesh
        app.kubernetes.io/name: wireguard-mesh
    spec:
      containers:
        - command:
            - bash
            - /etc/mesh/agent.sh
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: INTERFACE
              value: wg0
            - name: PORT
              value: "51820"
            - name: MESH_CIDRS
              value: 10.250.0.0/23
            - name: POD_CIDRS
              value: 10.244.0.0/16
            - name: NODE_MASK
              value: "24"
            - name: KEY_ANNOTATION
              value: cdk8s-netfabric/wg0-public-key
            - name: ENDPOINT_ANNOTATION
              value: cdk8s-netfabric/wg0-endpoint
            - name: ENDPOINT_TYPE
              value: ExternalIP
            - name: KEEPALIVE
              value: "25"
            - name: SYNC_INTERVAL
              value: "10"
            - name: USERSPACE
              value: "true"
            - name: PSK_FILE
              value: /etc/wireguard-psk/psk
            - name: HOST_DIRECTORY
              value: /var/lib/cdk8s-netfabric/wireguard/wg0
            - name: TMPDIR
              value: /run/mesh
            - name: GUARD_RANGES
              value: 10.250.0.0/23
            - name: GUARD_TABLE
              value: netfabric-mesh-wg0
            - name: GUARD_RULES
              value: /etc/mesh/guards.nft
            - name: KUBERNETES_SERVICE_HOST
              value: api.example.com
            - name: KUBERNETES_SERVICE_PORT
              value: "6443"
          image: ghcr.io/linuxserver/wireguard:1.0.20250521-r1-ls110
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - sh
                - -c
                - find /run/mesh/heartbeat -mmin -2 | grep -q .
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 5
          name: agent
          readinessProbe:
            exec:
              command:
                - test
                - -e
                - /run/mesh/ready
            periodSeconds: 3
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 20m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
                - NET_ADMIN
              drop:
                - ALL
            readOnlyRootFilesystem: true
            runAsUser: 0
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /etc/mesh
              name: scripts
              readOnly: true
            - mountPath: /var/lib/mesh
              name: state
            - mountPath: /run/mesh
              name: run
            - mountPath: /var/run/wireguard
              name: sockets
            - mountPath: /etc/wireguard-psk
              name: wireguard-psk
              readOnly: true
        - command:
            - sh
            - /etc/mesh/userspace.sh
          env:
            - name: INTERFACE
              value: wg0
          image: ghcr.io/wg-easy/wg-easy:15.4.0
          imagePullPolicy: IfNotPresent
          name: wireguard-go
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
                - NET_ADMIN
              drop:
                - ALL
            readOnlyRootFilesystem: true
            runAsUser: 0
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /etc/mesh
              name: scripts
              readOnly: true
            - mountPath: /var/run/wireguard
              name: sockets
            - mountPath: /dev/net/tun
              name: tun
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: mesh
      terminationGracePeriodSeconds: 5
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: mesh
          name: scripts
        - hostPath:
            path: /var/lib/cdk8s-netfabric/wireguard/wg0
            type: DirectoryOrCreate
          name: state
        - emptyDir:
            medium: Memory
          name: run
        - hostPath:
            path: /run/wireguard
            type: DirectoryOrCreate
          name: sockets
        - hostPath:
            path: /dev/net/tun
            type: CharDevice
          name: tun
        - name: wireguard-psk
          secret:
            defaultMode: 256
            items:
              - key: psk
                path: psk
            secretName: mesh-psk
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
---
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
    cdk8s-netfabric/facts: '{"kubernetesVersion":"1.34","podCidrs":["10.244.0.0/16"],"serviceCidrs":["10.96.0.0/12"]}'
  name: flannel
  namespace: kube-flannel
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: flannel-own-node
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: request.userInfo.username == 'system:serviceaccount:kube-flannel:flannel'
      name: account
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
          - nodes/status
  validations:
    - expression: request.userInfo.extra[?'authentication.kubernetes.io/node-name'][?0].orValue('') == object.metadata.name
      message: this account may change only the Node that its pod runs on
    - expression: variables.now[?'cdk8s-netfabric/wg0-public-key'] == variables.was[?'cdk8s-netfabric/wg0-public-key']
      message: this account may not change the annotation cdk8s-netfabric/wg0-public-key
    - expression: variables.now[?'cdk8s-netfabric/wg0-endpoint'] == variables.was[?'cdk8s-netfabric/wg0-endpoint']
      message: this account may not change the annotation cdk8s-netfabric/wg0-endpoint
  variables:
    - expression: object.metadata.?annotations.orValue({})
      name: now
    - expression: oldObject.metadata.?annotations.orValue({})
      name: was
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: flannel-own-node
spec:
  policyName: flannel-own-node
  validationActions:
    - Deny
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
        }
      ]
    }
  guards.nft: |
    add table inet netfabric-pods
    delete table inet netfabric-pods
    table inet netfabric-pods {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.250.0.0/23 oifname != "lo" oifname != "wg0" counter drop
        ip daddr 10.244.0.0/16 oifname != "lo" oifname != "wg0" oifname != "cni0" counter drop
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
        "Type": "host-gw"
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
  namespace: kube-flannel
spec:
  selector:
    matchLabels:
      app: flannel
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 6c9d7d6bcdc2d1fd9e07c33f03feae47300454e523fde9106c1eac80ab08670b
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
              value: 10.250.0.0/23 10.244.0.0/16
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
            - name: KUBERNETES_SERVICE_HOST
              value: api.example.com
            - name: KUBERNETES_SERVICE_PORT
              value: "6443"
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
              value: 10.250.0.0/23 10.244.0.0/16
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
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

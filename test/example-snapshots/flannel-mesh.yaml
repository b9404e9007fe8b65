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
    - expression: variables.now.all(k, k in ['cdk8s-netfabric/wg0-public-key', 'cdk8s-netfabric/wg0-addresses'] || (k in variables.was && variables.was[k] == variables.now[k])) && variables.was.all(k, k in ['cdk8s-netfabric/wg0-public-key', 'cdk8s-netfabric/wg0-addresses'] || k in variables.now)
      message: this account may change no annotation but cdk8s-netfabric/wg0-public-key and cdk8s-netfabric/wg0-addresses
    - expression: object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers && object.status == oldObject.status
      message: this account may change nothing of a Node but the annotations cdk8s-netfabric/wg0-public-key and cdk8s-netfabric/wg0-addresses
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
    readonly check_seconds=2
    readonly peers_checked_per_second=100
    readonly peers_set_at_once=100
    problem='' public_key='' underlay_link='' publish_failures=0 next_publish=0 publish_problem=''

    fail() { problem=$1; return 1; }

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
      if [[ $USERSPACE == true && ! -e /sys/class/net/$INTERFACE/tun_flags ]] && interface_is_ours; then
        ip link del dev "$INTERFACE" && log "deleted the kernel's $INTERFACE, for wireguard-go to replace"
      fi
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
      [[ -s $run/nodes.json ]] || fail 'waiting for the first list of Nodes' || return
      [[ $psk_file == /dev/null ]] || wg pubkey <"$psk_file" &>/dev/null ||
        fail 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"' || return
      jq -c -L "$here" -f "$here/peers.jq" --slurpfile last "$run/peers.json" "$run/nodes.json" >"$run/peers.new" &&
        mv "$run"/peers.{new,json} &&
        jq -r -L "$here" -f "$here/plan.jq" --arg ownKey "$public_key" --rawfile psk "$psk_file" \
          --rawfile dump <(wg show "$INTERFACE" dump) --rawfile lastPlan "$run/plan" "$run/peers.json" >"$run/plan.new" &&
        mv "$run"/plan{.new,} || fail 'cannot work out the peers' || return
      say skipped "$(planned skip)"
    }

    planned() { sed -n "s/^$1 //p" "$run/plan"; }

    # Carries out up to `peers_set_at_once` lines of the plan with one command.
    change_peers() { # LINE...
      local line verb key node settings arguments=() messages=()
      for line; do
        read -r verb key node settings <<<"$line"
        if [[ $verb == remove ]]; then
          arguments+=(peer "$key" remove)
          messages+=("removed peer $key")
        else
          # shellcheck disable=SC2206 # several words, each checked by peer.jq
          arguments+=(peer "$key" preshared-key "$psk_file" $settings)
          messages+=("set peer $node: $key $settings")
        fi
      done
      wg set "$INTERFACE" "${arguments[@]}" || return
      for line in "${messages[@]}"; do log "$line"; done
    }

    apply_peers() {
      local lines line status=0
      while mapfile -t -n "$peers_set_at_once" lines && ((${#lines[@]} > 0)); do
        : >"$run/heartbeat"
        settled_peers=''
        # One peer that wg refuses must not hold up the others.
        change_peers "${lines[@]}" || for line in "${lines[@]}"; do change_peers "$line" || status=1; done
      done < <(grep -E '^(remove|set) ' "$run/plan")
      ((status == 0)) || fail 'cannot set every peer'
    }

    # The link that holds the node's own address, or else the default route's.
    detect_mtu() {
      local address link=''
      address=$(planned node-ip)
      [[ -z $address ]] || read -r _ link _ < <(ip -o address show to "$address")
      [[ -n $link && $link != lo ]] || link=$({ ip -4 route show default; ip -6 route show default; } | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
      if [[ -n $link && $link != "$INTERFACE" ]]; then
        underlay_link=$link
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
      local announcement
      announcement=$(planned announce)
      [[ -n $(planned publish) || -n $announcement ]] || return 0
      ((SECONDS >= next_publish)) || fail "$publish_problem" || return
      if ! annotate "$KEY_ANNOTATION=$public_key" ${announcement:+"$ADDRESSES_ANNOTATION=$announcement"}; then
        publish_failures=$((publish_failures + 1))
        next_publish=$((SECONDS + 1 + $(retry_delay_ms "$publish_failures") / 1000))
        publish_problem="cannot publish the public key: $refusal"
        fail "$publish_problem"
        return
      fi
      publish_failures=0
      log "published the public key $public_key"
    }

    reconcile() {
      { apply_guards || fail 'cannot put the guards in force'; } &&
        ensure_key && ensure_interface && make_plan && { apply_peers; configure_link; } && ensure_published && [[ -z $problem ]]
    }

    # Sets `local_state` to all that a pass looks after, but the peers. This is most of what an idle agent does, so it
    # starts only two processes.
    read_local_state() {
      local file text range queries="address show dev $INTERFACE up"
      for range in $MESH_CIDRS; do
        queries+=$'\n'"route show table all exact $range dev $INTERFACE"
        queries+=$'\n'"route show table all exact $range proto ${guard_route##* }"
      done
      local_state=$(exec ip -oneline -force -batch - 2>&1 <<<"$queries")
      local_state+=$(exec nft -s list table inet "$GUARD_TABLE" 2>&1)
      for file in /sys/class/net/{"$INTERFACE","${underlay_link:-lo}"}/mtu "$state/private-key" "$psk_file"; do
        text=''
        read -r text 2>/dev/null <"$file"
        local_state+=" $text"
      done
    }

    # Without handshakes and counters, and sorted, since wireguard-go lists its peers in any order.
    peer_state() { wg show "$INTERFACE" dump 2>&1 | cut -f 1-4,8 | sort | sha256sum; }

    # Sets when to look at the peers again: the more there are, the more a look costs.
    schedule_peer_check() { next_peer_check=$((SECONDS + peer_count / peers_checked_per_second)); }

    # A state counts as settled only if a whole pass found it right, so a fault during a pass is seen at the next check.
    check_node() { # NODES_CHANGED
      local local_state local_before peers_before=$settled_peers review
      read_local_state
      local_before=$local_state
      if ((SECONDS >= next_peer_check)); then
        peers_before=$(peer_state)
        schedule_peer_check
        ((SECONDS < next_review)) || settled_local=''
      fi
      if ! $1 && [[ -z $problem && $local_before == "$settled_local" && $peers_before == "$settled_peers" ]]; then return 0; fi

      problem='' settled_local='' settled_peers=$peers_before
      reconcile || return
      read_local_state
      [[ $local_state != "$local_before" ]] || settled_local=$local_before
      peer_count=$(grep -c '^endpoint ' "$run/plan")
      review=$(planned review)
      next_review=$((SECONDS + ${review:-10 ** 9}))
    }

    # Waits until the next check is due, and succeeds at once if the Nodes have changed.
    await_change() {
      read -rt "$check_seconds" -u "$changes"
      case $? in
        0) while read -rt 0 -u "$changes" && read -ru "$changes"; do :; done ;;
        1) log 'the watch of the Nodes has ended' && exit 1 ;;
        *) return 1 ;;
      esac
    }

    chmod 700 "$state"
    rm -f "$run/ready"
    : >"$run/plan"
    : >"$run/peers.json"
    apply_guards # before the first API call, which may take long to fail
    exec {changes}< <(exec bash "$here/watch-nodes.sh")
    settled_local='' settled_peers='' peer_count=0 next_peer_check=0 next_review=0 nodes_changed=true
    while :; do
      : >"$run/heartbeat"
      if check_node "$nodes_changed"; then : >"$run/ready"; else rm -f "$run/ready"; fi
      say status "${problem:-$INTERFACE is up}"
      if await_change; then nodes_changed=true; else nodes_changed=false; fi
    done
  announcement.jq: |
    # The watch shows only a Node's metadata. So each agent repeats the rest in an annotation, which tells the others when
    # to read its Node again. They take the addresses from the Node, never from the annotation.
    def announcement: [.uid, .podCidrs[], (.addresses[] | "\(.type)=\(.address)")] | tojson;
  common.sh: |
    # shellcheck shell=bash
    # What the agent, its watch and the uninstaller share.

    readonly state=/var/lib/mesh # on the node
    # shellcheck disable=SC2034 # for the scripts that source this one
    readonly run=/run/mesh # in the pod
    # shellcheck source=pod.sh
    source "${BASH_SOURCE[0]%/*}/pod.sh"
    # shellcheck source=guards.sh
    source "${BASH_SOURCE[0]%/*}/guards.sh"
    # shellcheck source=requests.sh
    source "${BASH_SOURCE[0]%/*}/requests.sh"

    # annotate ANNOTATION=VALUE...: sets annotations of this Node. An empty value removes one.
    annotate() {
      local patch
      patch=$(jq -cn '$ARGS.positional | map(index("=") as $at | {(.[:$at]): (.[$at + 1:] | if . == "" then null else . end)})
        | {metadata: {annotations: add}}' --args "$@")
      request "/api/v1/nodes/$NODE_NAME/status" --request PATCH --header 'Content-Type: application/merge-patch+json' --data-binary "$patch"
    }

    # True for a WireGuard interface that has no key yet, or one that this agent gave it.
    interface_is_ours() {
      local key
      key=$(wg show "$INTERFACE" public-key 2>/dev/null) || return 1
      [[ $key == '(none)' ]] || grep -qsxF -- "$key" "$state/public-keys"
    }
  events.jq: |
    # Turns a watch of the Nodes' metadata into lines for watch-nodes.sh, and drops the events that change nothing of
    # the kept Nodes ($kept), such as heartbeats:
    #   version VERSION | change VERSION NAME JSON | read VERSION NAME JSON | error CODE MESSAGE
    # `read` is a change for which the whole Node has to be read.
    include "announcement";

    def annotated: [.uid, .key, .endpoint, .announced];

    # `read` is the announcement that the kept addresses answer to. It is null while they may be incomplete.
    def remembered($read): {uid, announced, annotated: (annotated | tojson), read: $read};

    def node_of_event:
      .object.metadata | {
        name,
        uid,
        key: .annotations[$ENV.KEY_ANNOTATION],
        endpoint: .annotations[$ENV.ENDPOINT_ANNOTATION],
        announced: .annotations[$ENV.ADDRESSES_ANNOTATION]
      };

    def announces_news($held): .announced != null and .announced != $held.announced and .announced != $held.read;

    def needs_reading($held): .name == $ENV.NODE_NAME or (.key != null and ($held.read == null or announces_news($held)));

    # An agent announces only once its Node has a podCIDR. An announcement copied from an earlier Node shows nothing.
    def own_announcement: .uid as $uid | if .announced // "" | contains($uid) then .announced else null end;

    def error_line: "error \(.code // 0 | tostring | @uri) \(.message // "the answer is not a watch" | tostring | gsub("\\s"; " "))";

    foreach inputs as $event (
      {known: ($kept[0] | map({(.name): remembered(if .podCidrs == [] then null else announcement end)}) | add)};
      $event.object.metadata.resourceVersion as $version
      | if $event.type == "ERROR" then .line = ($event.object | error_line)
        elif $version == null then .line = ($event | error_line)
        elif $event.type == "BOOKMARK" then .line = "version \($version)"
        else
          ($event | node_of_event) as $node
          | (.known[$node.name] | if .uid == $node.uid then . else null end) as $held
          | if $event.type == "DELETED" then
              .line = "change \($version) \($node.name) \({name: $node.name, deleted: true})" | del(.known[$node.name])
            elif $node | needs_reading($held) then
              .line = "read \($version) \($node.name) \($node)" | .known[$node.name] = ($node | remembered(own_announcement))
            elif ($node | annotated | tojson) != $held.annotated then
              .line = "change \($version) \($node.name) \($node)" | .known[$node.name] = ($node | remembered($held.read))
            else .line = null
            end
        end;
      .line // empty
    )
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
  list.jq: |
    # Reads a NodeList under --stream, and keeps only what nodes.jq looks at. Parsed whole, 5,000 Nodes take 500 MB.

    def is_wanted_of_node:
      if .[0] == "status" then .[1] == "addresses"
      elif .[0] == "spec" then .[1] == "podCIDR" or .[1] == "podCIDRs"
      elif .[1] == "annotations" then .[2] == ($ENV.KEY_ANNOTATION, $ENV.ENDPOINT_ANNOTATION, $ENV.ADDRESSES_ANNOTATION)
      else .[1] == "name" or .[1] == "uid"
      end;

    # Most of a Node is these two, so they are dropped by the cheapest test.
    def is_bulk: .[3] == "images" or .[3] == "managedFields";

    [inputs | select(.[0] | is_bulk | not) | select(length == 2 and (.[0] | .[0] != "items" or (.[2:] | is_wanted_of_node)))]
    | def assemble($depth): reduce .[] as [$path, $value] ({}; setpath($path[$depth:]; $value));
      (map(select(.[0][0] != "items")) | assemble(0))
      + {items: (map(select(.[0][0] == "items")) | group_by(.[0][1]) | map(assemble(2)))}
  merge.jq: |
    # The kept Nodes after some changes (events.jq). $read holds lists (nodes.jq) of the Nodes that were read whole for them.
    # Annotations come from the events alone, which are in order; a read may be ahead of the watch.
    def by_name: map({(.name): .}) | add // {};

    def addresses_of($uid): select(. != null and .uid == $uid) | {podCidrs, addresses};

    ($changes | by_name) as $latest
    | ($read | add // [] | by_name) as $fresh
    | (map(select($latest[.name])) | by_name) as $former
    | map(select($latest[.name] | not)) + [
        $latest[] | select(.deleted | not) | .uid as $uid
        | . + first(($fresh[.name], $former[.name] | addresses_of($uid)), {podCidrs: [], addresses: []})
      ]
    | sort_by(.name)
  nodes.jq: |
    # What the mesh needs of a NodeList. Anything else is an error, so that a stray answer cannot empty the mesh.
    # These programs read $ENV, since `env` copies the whole environment at each use.
    if .kind != "NodeList" then error("the answer is not a NodeList") else . end
    | [.items[]? | {
        name: .metadata.name,
        uid: .metadata.uid,
        key: .metadata.annotations[$ENV.KEY_ANNOTATION],
        endpoint: .metadata.annotations[$ENV.ENDPOINT_ANNOTATION],
        announced: .metadata.annotations[$ENV.ADDRESSES_ANNOTATION // ""],
        podCidrs: (.spec.podCIDRs // [.spec.podCIDR // empty]),
        addresses: (.status.addresses // [] | map(select(.type == "InternalIP" or .type == "ExternalIP")))
      }]
    | sort_by(.name)
  peer.jq: |
    # Reads one Node (nodes.jq) as a peer, without regard to the others.
    # An annotation is anyone's text, so nothing of it is passed on unchecked.
    # The address functions are in this file because jq 1.8.2 crashes on a module that includes another.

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

    def ranges: split(" ") | map(parse_cidr);
    def quoted: tojson | .[:80];

    def mesh_ranges: {mesh: ($ENV.MESH_CIDRS | ranges), pods: ($ENV.POD_CIDRS | ranges), nodeMask: ($ENV.NODE_MASK | tonumber)};

    # A node's place in the first pod range is its place in the mesh, so no allocator is needed.
    def with_addresses($meshRanges; $podRanges; $nodeMask):
      [.podCidrs[] | parse_cidr] as $blocks
      | ($blocks | map(select(.bits | within($podRanges[0]))) | first) as $block
      | if $blocks == [] then .fault = "it has no podCIDR"
        elif $block == null or any($blocks[]; . as $each | all($podRanges[]; . as $range | $each.prefix < .prefix or ($each.bits | within($range) | not)))
        then .fault = "its podCIDRs \(.podCidrs | quoted) are not within \($ENV.POD_CIDRS)"
        elif $block.prefix != $nodeMask then .fault = "its podCIDR \($block | format_cidr) is not a /\($nodeMask), the network's nodeCidrMaskSize"
        else
          ($block.bits[$podRanges[0].prefix:$nodeMask] | from_bits + 1) as $offset
          | .offset = $offset
          | .own = [select(.name == $ENV.NODE_NAME) | $meshRanges[] | "\(address_at($offset) | format_ip)/\(.prefix) \(format_cidr)"]
          | .allowed = ([($meshRanges[] | address_at($offset) | {bits: ., prefix: length}), $blocks[] | format_cidr] | sort)
        end;

    def with_key:
      if .key // "" | test("\\A[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=\\z") and . != "A" * 43 + "=" | not then .fault = "its key \(.key | quoted) is malformed"
      else . end;

    def node_ips($type): .addresses[] | select(.type == $type) | .address | parse_ip;

    def parse_endpoint:
      first({ip: parse_ip}, (capture("\\A(\\[(?<v6>.*)\\]|(?<v4>[^:]*))(:(?<port>[1-9][0-9]{0,4}))?\\z") | {ip: (.v6 // .v4 // empty | parse_ip), port}))
      | select(.port // "1" | tonumber < 65536);

    def with_endpoint($tunnelRanges):
      (if .endpoint == null then [{ip: (node_ips($ENV.ENDPOINT_TYPE), node_ips("InternalIP"))}] else [.endpoint | parse_endpoint] end | first) as $found
      | if .endpoint == "none" then .endpoint = null
        elif $found == null then (if .endpoint == null then . else .fault = "its endpoint \(.endpoint | quoted) is not IP, IP:PORT or none" end)
        elif any($tunnelRanges[]; . as $range | $found.ip | within($range))
        then .fault = "its endpoint \($found.ip | format_ip) lies inside the tunnel"
        else .endpoint = ($found.ip | format_ip | if contains(":") then "[\(.)]" else . end) + ":" + ($found.port // $ENV.PORT)
        end;

    def unless_faulty(step): . as $node | if .fault then . else try step catch ($node + {fault: "it cannot be read"}) end;

    # Gives `offset`, `own`, `allowed` and `endpoint`, or a `fault`. `node` is what they were read from.
    def as_peer($ranges):
      . as $node
      # A new Node's podCIDR is not read until it has a key.
      | if .key == null and .name != $ENV.NODE_NAME then .fault = "it has published no key yet" else . end
      | unless_faulty(with_addresses($ranges.mesh; $ranges.pods; $ranges.nodeMask))
      | unless_faulty(with_key)
      | unless_faulty(with_endpoint($ranges.mesh + $ranges.pods))
      | {name, key, offset, own, allowed, endpoint, fault, node: $node};
  peers.jq: |
    # Reads the Nodes as peers. That takes a millisecond each, so a Node that is as it was in $last is not read again.
    include "peer";

    mesh_ranges as $ranges
    | ($last[0] // [] | map({(.name): .}) | add // {}) as $lastByName
    | map(. as $node | $lastByName[.name] | if .node == $node then . else $node | as_peer($ranges) end)
  plan.jq: |
    # Turns the Nodes (nodes.jq, or already read by peers.jq) and the interface's present peers ($dump) into lines for the agent:
    #   address ADDRESS/PREFIX RANGE | fault TEXT | node-ip IP | publish key | announce TEXT | skip TEXT
    #   remove KEY | set KEY NODE SETTINGS | endpoint KEY ENDPOINT | review SECONDS
    # During a rollout, an agent that is not yet replaced runs this file and nodes.jq from the new ConfigMap.
    include "announcement";
    include "peer";

    # WireGuard gives up a session after this long without a handshake.
    def session_seconds: 180;

    ($psk | gsub("\\s"; "") | if . == "" then "(none)" else . end) as $wantedPsk
    | (if $ENV.KEEPALIVE == "0" then "off" else $ENV.KEEPALIVE end) as $keepalive
    | ($dump | split("\n")[1:] | map(split("\t") | select(length == 8) | {
        (.[0]): {psk: .[1], endpoint: .[2], allowed: (.[3] | split(",") | sort), handshake: (.[4] | tonumber), keepalive: .[7]}
      }) | add // {}) as $present
    | ($lastPlan | split("\n") | map(select(startswith("endpoint ")) | split(" ") | {(.[1]): .[2]}) | add // {}) as $lastEndpoints

    # Of nodes that share a key or a podCIDR, the one that is already the peer stays, so a copy cannot evict the original.
    | def without_repeats(field; $what):
        map(select(.fault)) + (map(select(.fault | not)) | group_by(field) | map(
          if length == 1 then .[]
          else (map(select($present[.key].allowed == .allowed)) | first.name) as $holder
            | .[] | if .name == $holder then . else .fault = "another node has the same \($what)" end
          end));

      def unlike($self):
        if .fault then .
        elif .offset == $self.offset then .fault = "it has this node's podCIDR"
        elif .key == $ownKey then .fault = "it has this node's key"
        else . end;

      def is_elsewhere($held): .endpoint != null and .endpoint != $held.endpoint;

      # WireGuard learns where a peer behind NAT really is. That is kept while it works, unless the Node itself has moved.
      def needs_endpoint($held):
        is_elsewhere($held)
        and ($held == null or now - $held.handshake > session_seconds or ($lastEndpoints[.key] // .endpoint) != .endpoint);

      def seconds_until_stale: $present[.key] as $held
        | select(is_elsewhere($held) and (needs_endpoint($held) | not)) | $held.handshake + session_seconds - now | floor + 1;

      def own_lines:
        "address \(.own[]?)",
        "fault \(.fault // empty)",
        (.node
          | "node-ip \(first(node_ips("InternalIP")) | format_ip)",
            (select(.key != $ownKey) | "publish key"),
            (select(.uid and .announced != announcement) | "announce \(announcement)"));

      mesh_ranges as $ranges
      | map(if .node then . else as_peer($ranges) end)
      | (map(select(.name == $ENV.NODE_NAME)) | first) as $self
      | map(select(.name != $ENV.NODE_NAME) | unlike($self))
      | without_repeats(.key; "key") | without_repeats(.offset; "podCIDR") | sort_by(.name)
      | map(select(.fault | not)) as $peers
      | ($peers | map({(.key): true}) | add // {}) as $isPeer
      | (if $self == null then "fault there is no such Node" else $self | own_lines end),
        (.[] | select(.fault) | "skip skipping node \(.name): \(.fault)"),
        "remove \($present | keys[] | select($isPeer[.] | not))",
        "review \($peers | map(seconds_until_stale) | min // empty)",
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
  requests.sh: |
    # shellcheck shell=bash
    # API requests that say why they failed, and the wait before the next try.
    # shellcheck disable=SC2034,SC2154 # common.sh sets run, and callers read refusal

    # Requests that overlap need files of their own.
    answer=$run/answer # the body
    exchange=$run/exchange # with a suffix, the headers and curl's error

    refusal='' # why the last request failed
    http_status=''

    # stream PATH [CURL_OPTION...]: prints the body, whatever the status.
    stream() {
      : >"$exchange.headers"
      # To a client named curl, the server sends indented JSON.
      api "$@" --user-agent cdk8s-netfabric-mesh --no-fail --dump-header "$exchange.headers" 2>"$exchange.error"
    }

    # Leaves out the time taken, so that a lasting fault is logged once.
    curl_error() { sed 's/ after [0-9]* m[a-z]*//' "$exchange.error"; }

    # request PATH [CURL_OPTION...]: succeeds only on a whole answer with the status 200, whose body is then in $answer.
    request() {
      local message
      : >"$answer"
      if ! http_status=$(stream "$@" --output "$answer" --write-out '%{http_code}'); then
        refusal=$(curl_error)
        return 1
      fi
      if [[ $http_status == 200 ]]; then
        refusal='the answer is empty'
        [[ -s $answer ]]
        return
      fi
      message=$(head -c 10000 "$answer" | jq -r '.message // empty | gsub("\\s"; " ")' 2>/dev/null)
      refusal="HTTP $http_status${message:+: $message}"
      return 1
    }

    # retry_delay_ms FAILURES: doubles from a second to SYNC_INTERVAL, and is never less than the server's Retry-After.
    # The random half keeps agents that failed together from returning together.
    retry_delay_ms() {
      local longest=$((1000 << ($1 < 13 ? $1 - 1 : 12))) least asked
      ((longest <= SYNC_INTERVAL * 1000)) || longest=$((SYNC_INTERVAL * 1000))
      least=$((longest / 2))
      asked=$(sed -n 's/^retry-after: *\([0-9]*\).*/\1/Ip' "$exchange.headers" 2>/dev/null)
      if [[ $asked =~ ^[1-9][0-9]{0,3}$ ]] && ((asked * 1000 > least)); then least=$((asked * 1000)); fi
      echo $((least + least * RANDOM / 32768))
    }
  watch-nodes.sh: |
    #!/bin/bash
    # Keeps what the mesh needs of each Node in nodes.json. It lists the Nodes once and then watches their metadata, and
    # prints a line whenever the file changes. A copy on the node brings the peers back even while the API server is down.
    set -uo pipefail
    umask 077
    here=${BASH_SOURCE[0]%/*}
    # shellcheck source=common.sh
    source "$here/common.sh"

    answer=$state/answer # a list can be too large for the pod's memory
    exchange=$run/watch
    readonly metadata_only='Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'
    readonly page_size=500
    readonly largest_batch=200
    readonly lists_per_second=20 # of all agents together, after their watches have expired

    version='' # the resourceVersion that nodes.json is up to date with
    failures=0

    pause_ms() { pause "$(($1 / 1000)).$(printf %03d $(($1 % 1000)))"; }

    back_off() { # VERB
      say api "cannot $1 Nodes, so the peers stay as they are: $refusal"
      failures=$((failures + 1))
      pause_ms "$(retry_delay_ms "$failures")"
    }

    refuse() { refusal=$1; return 1; }

    # Replaces nodes.json with nodes.new. The version goes first: after a crash it may be ahead of the copy, never behind.
    keep_nodes() { # VERSION
      echo "$1" >"$state/nodes-version.new" && mv "$state"/nodes-version{.new,} || refuse "cannot write to $HOST_DIRECTORY" || return
      if ! cmp -s "$run/nodes.new" "$state/nodes.json"; then
        cp {"$run","$state"}/nodes.new && mv "$state"/nodes.{new,json} || refuse "cannot write to $HOST_DIRECTORY" || return
      fi
      if cmp -s "$run"/nodes.{new,json}; then rm "$run/nodes.new"; else mv "$run"/nodes.{new,json} && echo changed; fi
      version=$1
    }

    # read_list [CURL_OPTION...]: reads every page into nodes.new, and sets `listed_version`.
    read_list() {
      local query=("$@") next
      : >"$run/pages"
      while :; do
        request /api/v1/nodes --get --max-time 90 "${query[@]}" || return
        { jq -cn --stream -f "$here/list.jq" "$answer" >"$run/page" && jq -ce -f "$here/nodes.jq" "$run/page" >>"$run/pages"; } 2>/dev/null ||
          refuse 'the answer is not a NodeList' || return
        read -r listed_version next < <(jq -r '.metadata | "\(.resourceVersion) \(.continue // "")"' "$run/page")
        [[ -n $next ]] || break
        query=(--data "limit=$page_size" --data-urlencode "continue=$next")
      done
      [[ $listed_version =~ ^[0-9]+$ ]] || refuse 'the list has no resourceVersion' || return
      # This pod runs on a Node, so a list without it is not the cluster's.
      jq -cse 'add | sort_by(.name) | select(any(.name == $ENV.NODE_NAME))' "$run/pages" >"$run/nodes.new" ||
        refuse "the list lacks this node, $NODE_NAME"
    }

    # A consistent read costs the server more than its cache does, but is right even if this server lags or
    # etcd was restored from a backup.
    read_newest_list() { read_list --data "limit=$page_size"; }

    read_list_since() { # VERSION
      if read_list --data "resourceVersion=$1" --data resourceVersionMatch=NotOlderThan; then
        ((listed_version >= $1)) || read_newest_list
      else
        # Other timeouts are a 504 too, and a dearer list would not help them.
        [[ $refusal == *'Too large resource version'* || $http_status == 410 ]] && read_newest_list
      fi
    }

    list_nodes() {
      local kept_version='' listed_version='' status
      read -r kept_version 2>/dev/null <"$state/nodes-version"
      if [[ ! -s $run/nodes.json ]]; then
        read_list_since 0
      elif [[ $kept_version =~ ^[0-9]+$ ]]; then
        read_list_since "$kept_version"
      else
        read_newest_list
      fi && keep_nodes "$listed_version"
      status=$?
      rm -f "$answer" "$run"/page{,s}
      return "$status"
    }

    # Adds a Node, at least as new as an event, to those that were read. If it has gone since, the watch will tell.
    read_node() { # NAME VERSION
      if ! request "/api/v1/nodes/$1?resourceVersion=$2"; then
        [[ $http_status == 404 ]] && jq -ne 'input.reason == "NotFound"' "$answer" &>/dev/null
        return
      fi
      jq -cn 'input | {kind: "\(.kind)List", items: [.]}' "$answer" 2>/dev/null | jq -ce -f "$here/nodes.jq" >>"$run/read" 2>/dev/null ||
        refuse 'the answer is not a Node'
    }

    # The watch is still open, and keeps its own answer and refusal.
    until_done() { # VERB COMMAND...
      local answer=$run/node exchange=$run/node refusal http_status
      until "${@:2}"; do back_off "$1"; done
    }

    merge_changes() { # VERSION
      jq -c -f "$here/merge.jq" --slurpfile changes "$run/changes" --slurpfile read "$run/read" "$run/nodes.json" >"$run/nodes.new" ||
        refuse 'cannot merge a change' || return
      keep_nodes "$1"
    }

    start_batch() { : >"$run/changes" && : >"$run/read"; }

    # Applies the lines of events.jq. Changes that arrive together are merged together.
    follow_events() {
      local kind event_version name change batched=0
      start_batch
      while read -r kind event_version name change; do
        if [[ $kind == error ]]; then
          http_status=$event_version refusal="HTTP $event_version: $name${change:+ $change}"
          continue
        fi
        if [[ $kind == read ]]; then
          until_done read read_node "$name" "$event_version"
        fi
        if [[ $kind != version ]]; then
          echo "$change" >>"$run/changes"
          batched=$((batched + 1))
        fi
        last_version=$event_version
        if ((batched > 0)) && { ((batched >= largest_batch)) || ! read -rt 0; }; then
          until_done keep merge_changes "$last_version"
          start_batch
          batched=0
        fi
        failures=0
        say api 'the API server answers'
      done
      ((batched == 0)) || until_done keep merge_changes "$last_version"
    }

    # Follows one watch to its end, and fails if that came early. Without bookmarks, a quiet watch could not be resumed.
    watch_nodes() {
      local seconds=$((300 + RANDOM % 300)) started=$SECONDS last_version=$version
      local parameters="watch=1&allowWatchBookmarks=true&resourceVersion=$version&timeoutSeconds=$seconds"
      http_status='' refusal=''
      follow_events < <(
        stream "/api/v1/nodes?$parameters" --header "$metadata_only" --no-buffer --keepalive-time 10 --max-time $((seconds + 30)) |
          jq -rn --unbuffered -L "$here" -f "$here/events.jq" --slurpfile kept "$run/nodes.json" 2>/dev/null
      )
      version=$last_version
      [[ -n $refusal ]] || refusal=$(curl_error)
      [[ -z $refusal ]] || return 1
      ((SECONDS - started >= 30)) || refuse 'the watch ended early' || return
      failures=0
      say api 'the API server answers'
    }

    # A restart of the API server expires the watches of all agents at once.
    spread_lists() {
      local nodes
      nodes=$(jq length "$run/nodes.json")
      pause_ms $((nodes * 1000 * RANDOM / 32768 / lists_per_second))
    }

    watch_until_expired() {
      while :; do
        watch_nodes || back_off watch
        [[ $http_status != 410 ]] || return 0
      done
    }

    if [[ -s $state/nodes.json ]]; then cp "$state/nodes.json" "$run/nodes.new" && mv "$run"/nodes.{new,json} && echo changed; fi
    while :; do
      until list_nodes; do back_off list; done
      say api 'the API server answers'
      watch_until_expired
      spread_lists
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
        cdk8s-netfabric/config-hash: 2bafeb323d7d7aa71a13cddd06641814739932e67ebc13953cfa718c109583e2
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
            - name: MTU
              value: "1370"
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
            - name: ADDRESSES_ANNOTATION
              value: cdk8s-netfabric/wg0-addresses
            - name: ENDPOINT_TYPE
              value: InternalIP
            - name: KEEPALIVE
              value: "0"
            - name: SYNC_INTERVAL
              value: "10"
            - name: USERSPACE
              value: "false"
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
    - expression: variables.now[?'cdk8s-netfabric/wg0-addresses'] == variables.was[?'cdk8s-netfabric/wg0-addresses']
      message: this account may not change the annotation cdk8s-netfabric/wg0-addresses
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
        "Port": 8472,
        "MTU": 1370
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
        cdk8s-netfabric/config-hash: a3dde913d0951f05ea87b434b467323b754fc85c48cf88eeef991e9d2444321e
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

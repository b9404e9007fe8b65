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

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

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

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

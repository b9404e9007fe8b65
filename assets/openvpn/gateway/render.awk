# Turns one version of the clients' ConfigMap into the files that OpenVPN and iptables read.
#
# Variables: `new`, the version's folder; `old`, the folder of the version in force; `mark`, the version's number.
#
# It reads, in `new`:
#   input/tunnel          CLIENT_CIDR [POOL_CIDR]
#   input/peers           COMMON_NAME ADDRESS SET...  The address is fixed, ~preferred, or the pool's CIDR
#   input/sites           COMMON_NAME CIDR
#   input/directives      SET DIRECTIVE
#   input/iptables.rules  a chain for each set, and the placeholders @MARK@, @PEERS@ and @SERVICE_NAME@
#   service-addresses     SERVICE_NAME ADDRESS
#
# It writes, in `new`:
#   clients/COMMON_NAME   OpenVPN's client-config-dir
#   iptables.rules        the input of iptables-restore
#   sources               COMMON_NAME CIDR, for each source address that a peer has
#   stale                 the common names whose sessions must end
#   held                  the CIDRs that have changed hands, which are blocked until those sessions have ended

BEGIN {
  read_tunnel()
  read_sets()
  read_peers()
  assign_addresses()
  write_client_files()
  write_sources()
  compare_with_old()
  write_rules()
}

function fail(message) {
  print "openvpn updater: " message
  exit 1
}

function number_of(address,    octets) {
  split(address, octets, /[.\/]/)
  return ((octets[1] * 256 + octets[2]) * 256 + octets[3]) * 256 + octets[4]
}

function address_of(number) {
  return int(number / 16777216) "." int(number / 65536) % 256 "." int(number / 256) % 256 "." number % 256
}

function size_of(cidr,    parts, size, bit) {
  split(cidr, parts, "/")
  size = 1
  for (bit = parts[2] + 0; bit < 32; bit++) size *= 2
  return size
}

function netmask_of(cidr) {
  return address_of(4294967296 - size_of(cidr))
}

# A person keeps their address when their certificate's generation, the part after "#", changes.
function person_of(common_name) {
  sub(/#.*/, "", common_name)
  return common_name
}

# Addresses in the tunnel are kept as offsets from its first address.
function read_tunnel(    offset, pool_end) {
  getline <(new "/input/tunnel")
  tunnel = $1
  pool = $2
  tunnel_start = number_of(tunnel)
  last_offset = size_of(tunnel) - 2
  if (pool == "") return
  pool_end = number_of(pool) - tunnel_start + size_of(pool)
  for (offset = number_of(pool) - tunnel_start; offset < pool_end; offset++) taken[offset] = 1
}

function read_sets(    file) {
  file = new "/input/directives"
  while ((getline <file) > 0) directives[$1] = directives[$1] substr($0, length($1) + 2) "\n"
  file = new "/input/iptables.rules"
  while ((getline <file) > 0) {
    rules[++rule_count] = $0
    if ($0 ~ /^:/) is_set[substr($1, 2)] = 1
    if ($1 == "-A") has_rules[$2] = 1
  }
}

function read_peers(    file, field) {
  file = new "/input/peers"
  while ((getline <file) > 0) {
    if ($1 ~ /^\.|\// || $1 == "DEFAULT" || ($1 in wanted)) fail("peers has a bad or repeated name: " $0)
    if ($2 !~ /^~?[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+$/ && (pool == "" || $2 != pool)) fail("peers has a bad address: " $0)
    names[++peer_count] = $1
    wanted[$1] = $2
    for (field = 3; field <= NF; field++) {
      if (!($field in is_set)) fail("peers names an unknown set: " $0)
      sets[$1] = sets[$1] " " $field
    }
  }
  file = new "/input/sites"
  while ((getline <file) > 0) site_cidrs[$1] = site_cidrs[$1] " " $2
}

function take(name, offset) {
  if (offset < 2 || offset > last_offset || (offset in taken)) return 0
  taken[offset] = 1
  address[name] = address_of(tunnel_start + offset)
  return 1
}

function offset_of(text) {
  sub(/^~/, "", text)
  return number_of(text) - tunnel_start
}

function needs_address(name) {
  return wanted[name] ~ /^~/ && !(name in address)
}

# Fixed addresses come first, then those that people have now, so that a newcomer moves nobody.
function assign_addresses(    file, lease, i, name, highest_free) {
  for (i = 1; i <= peer_count; i++) {
    name = names[i]
    if (wanted[name] ~ /^~|\//) continue
    if (!take(name, offset_of(wanted[name]))) fail("the address of " name " is taken, or lies outside " tunnel)
  }
  file = old "/sources"
  while ((getline <file) > 0) {
    if ($2 ~ /\/32$/ && !(person_of($1) in lease)) lease[person_of($1)] = offset_of($2)
  }
  close(file)
  for (i = 1; i <= peer_count; i++) {
    if (needs_address(names[i]) && (person_of(names[i]) in lease)) take(names[i], lease[person_of(names[i])])
  }
  for (i = 1; i <= peer_count; i++) {
    if (needs_address(names[i])) take(names[i], offset_of(wanted[names[i]]))
  }
  # The highest free address, which leaves the lowest for fixed ones.
  highest_free = last_offset
  for (i = 1; i <= peer_count; i++) {
    while (needs_address(names[i]) && !take(names[i], highest_free)) {
      if (--highest_free < 2) fail(tunnel " has no address left for " names[i])
    }
  }
}

function client_file(name,    text, list, count, i, lines, line_count, j, seen) {
  text = (name in address) ? "ifconfig-push " address[name] " " netmask_of(tunnel) "\n" : ""
  count = split(site_cidrs[name], list, " ")
  for (i = 1; i <= count; i++) text = text "iroute " address_of(number_of(list[i])) " " netmask_of(list[i]) "\n"
  count = split(sets[name], list, " ")
  for (i = 1; i <= count; i++) {
    line_count = split(directives[list[i]], lines, "\n")
    for (j = 1; j < line_count; j++) {
      if (!(lines[j] in seen)) text = text lines[j] "\n"
      seen[lines[j]] = 1
    }
  }
  return text
}

function write_file(file, text) {
  printf "%s", text >file
  close(file)
}

function write_client_files(    i) {
  for (i = 1; i <= peer_count; i++) {
    client_files[names[i]] = client_file(names[i])
    write_file(new "/clients/" names[i], client_files[names[i]])
  }
  # OpenVPN reads this for a client whose own file goes away during its handshake.
  write_file(new "/clients/DEFAULT", "disable\n")
}

function sources_of(name) {
  return ((name in address) ? address[name] "/32" : pool) site_cidrs[name]
}

function write_sources(    file, i, list, count, j) {
  file = new "/sources"
  printf "" >file
  for (i = 1; i <= peer_count; i++) {
    count = split(sources_of(names[i]), list, " ")
    for (j = 1; j <= count; j++) {
      print names[i], list[j] >file
      has_source[names[i] " " list[j]] = 1
    }
  }
  close(file)
}

# Whether a peer would be told the same as before, in whatever order.
function is_told_the_same(name,    file, line, lines, old_count, kept_count) {
  file = old "/clients/" name
  old_count = kept_count = 0
  while ((getline line <file) > 0) {
    old_count++
    if (index("\n" client_files[name], "\n" line "\n")) kept_count++
  }
  close(file)
  return kept_count == old_count && kept_count == split(client_files[name] "end", lines, "\n") - 1
}

function compare_with_old(    file, stale, name, cidr) {
  # What an earlier version has not finished is carried over.
  file = old "/stale"
  while ((getline <file) > 0) stale[$1] = 1
  file = old "/held"
  while ((getline <file) > 0) held[$1] = 1

  file = old "/sources"
  while ((getline <file) > 0) {
    name = $1
    cidr = $2
    if (!(name in wanted) || !is_told_the_same(name)) stale[name] = 1
    # The pool belongs to all shared clients, which have the same access.
    if (!((name " " cidr) in has_source) && cidr != pool) held[cidr] = 1
  }
  write_keys(new "/stale", stale)
  write_keys(new "/held", held)
}

function write_keys(file, keys,    key) {
  printf "" >file
  for (key in keys) print key >file
  close(file)
}

function write_peer_rules(file,    cidr, i, sources, source_count, j, list, count, k) {
  for (cidr in held) {
    print "-A HELD -i tun0 -s " cidr " -j DROP" >file
    print "-A HELD -o tun0 -d " cidr " -j DROP" >file
  }
  for (i = 1; i <= peer_count; i++) {
    source_count = split(sources_of(names[i]), sources, " ")
    count = split(sets[names[i]], list, " ")
    for (j = 1; j <= source_count; j++) {
      for (k = 1; k <= count; k++) {
        if (list[k] in has_rules) print "-A PEERS -m conntrack --ctorigsrc " sources[j] " -j " list[k] >file
      }
    }
  }
}

function write_rules(    file, value, i, parts) {
  file = new "/service-addresses"
  while ((getline <file) > 0) value[$1] = $2
  value["MARK"] = mark

  file = new "/iptables.rules"
  for (i = 1; i <= rule_count; i++) {
    if (split(rules[i], parts, "@") != 3) print rules[i] >file
    else if (parts[2] == "PEERS") write_peer_rules(file)
    # The rule for a Service that has no address is left out.
    else if (parts[2] in value) print parts[1] value[parts[2]] parts[3] >file
  }
  close(file)
}

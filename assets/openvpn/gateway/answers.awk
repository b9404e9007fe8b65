# Reads what nslookup said about each Service.
#
# Variables: `work`, the folder; `now`, in seconds; `cidrs`, the cluster's Service CIDRs.
# It reads `names` and `answers/NAME`, keeps its own notes in `known`, and writes `addresses`: SERVICE_NAME ADDRESS.

BEGIN {
  # How long an address stays granted while the DNS gives no answer.
  GRACE_SECONDS = 60

  known = work "/known"
  while ((getline <known) > 0) {
    old_address[$1] = $2
    answered_at[$1] = $3
  }
  close(known)

  addresses = work "/addresses"
  printf "" >known
  printf "" >addresses
  while ((getline name <(work "/names")) > 0) {
    address = answer_for(name)
    if (address != "unanswered") answered_at[name] = now
    else if ((name in old_address) && now - answered_at[name] <= GRACE_SECONDS) address = old_address[name]
    else address = "none"

    if (address != old_address[name]) report(name, address)
    print name, address, answered_at[name] >known
    if (address != "none") print name, address >addresses
  }
}

function report(name, address) {
  if (address == "none") print "openvpn updater: the DNS gives no cluster IP for " name ", so it is granted to nobody"
  else print "openvpn updater: " name " is at " address
}

function number_of(address,    octets) {
  split(address, octets, /[.\/]/)
  return ((octets[1] * 256 + octets[2]) * 256 + octets[3]) * 256 + octets[4]
}

function is_cluster_ip(address,    list, count, i, parts, size, bit, offset) {
  if (address !~ /^[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+$/) return 0
  count = split(cidrs, list, " ")
  for (i = 1; i <= count; i++) {
    split(list[i], parts, "/")
    size = 1
    for (bit = parts[2] + 0; bit < 32; bit++) size *= 2
    offset = number_of(address) - number_of(list[i])
    if (offset >= 0 && offset < size) return 1
  }
  return 0
}

# The Service's own cluster IP, "none" or "unanswered". An ExternalName's target and a headless Service's pods are "none".
function answer_for(name,    file, answer, owner) {
  file = work "/answers/" name
  answer = "unanswered"
  while ((getline <file) > 0) {
    if ($1 == "Name:") owner = $2
    # nslookup names the server once it has replied, and then marks each error with "**" or ";;".
    if ($1 == "Server:") answer = "none"
    if ($0 ~ /^(\*\*|;;)/ && $NF != "NXDOMAIN") answer = "unanswered"
    if ($1 == "Address:" && (owner == name || owner == (name ".")) && is_cluster_ip($2)) answer = $2
  }
  close(file)
  return answer
}

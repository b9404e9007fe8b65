--- # vpn.k8s.yaml
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    pod-security.kubernetes.io/enforce: privileged
  name: openvpn-vpn
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  name: vpn-ca-self-signed
  namespace: openvpn-vpn
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16"],"serviceCidrs":["10.96.0.0/16"],"nodeCidrs":["172.30.0.0/24"]}'
  name: vpn-ca
  namespace: openvpn-vpn
spec:
  commonName: vpn-ca
  duration: 87600h
  isCA: true
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca-self-signed
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
    size: 256
  secretName: vpn-ca
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: vpn-ca
  namespace: openvpn-vpn
spec:
  ca:
    secretName: vpn-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-server
  namespace: openvpn-vpn
spec:
  commonName: vpn
  duration: 2160h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-server
  usages:
    - digital signature
    - server auth
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn
  namespace: openvpn-vpn
data:
  answers.awk: |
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
  connect.sh: |
    #!/bin/sh
    # OpenVPN runs this for each new session, and stops until it ends, so it uses only the shell's built-in commands.
    # It notes the certificates' serial numbers, which OpenVPN's own list of sessions lacks.
    set -eu
    set -- "${tls_serial_0:?}" "${tls_serial_1:-}" "${tls_serial_2:-}" "${tls_serial_3:-}"
    printf '%s\n' "$@" >"/run/openvpn/serials.${ifconfig_pool_remote_ip:?}"

    # The handshake may have begun before the revocation.
    for serial; do
      [ ! -f "/etc/openvpn/revoked/$serial" ] || exit 1
    done
  disconnect.sh: |
    #!/bin/sh
    # Ends the sessions that the version in force no longer allows, or whose routes have changed, and those with a revoked
    # certificate. Only then does it unblock the addresses that have changed hands.
    # shellcheck disable=SC2016 # the single quotes hold awk programs
    set -eu
    state=/var/lib/openvpn
    current=$state/current
    reply=$state/management-reply
    [ -e "$current" ] || exit 0

    fail() {
      echo "openvpn updater: UPDATE FAILED, as $*; it will try again" >&2
      exit 1
    }

    # Sends commands to OpenVPN's management port, and leaves the list of sessions in $reply.
    manage() {
      : >"$reply"
      # shellcheck disable=SC2094 # OpenVPN drops its answer when the input ends, so the input waits for the answer.
      {
        /bin/busybox cat "$state/password"
        printf '%s\n' "$@" 'status 3'
        tries=100
        until /bin/busybox grep -q '^END' "$reply" || [ $((tries -= 1)) = 0 ]; do /bin/busybox sleep 0.1; done
        echo quit
      } | /bin/busybox timeout 15 /bin/busybox nc 127.0.0.1 "$MANAGEMENT_PORT" >>"$reply" || true
      /bin/busybox grep -q '^END' "$reply" || ! is_running || fail "OpenVPN does not answer on its management port"
    }

    # The device has a carrier only while a process holds it. Without one there is no session.
    is_running() {
      [ "$(/bin/busybox cat /sys/class/net/tun0/carrier)" = 1 ]
    }

    # Prints the id, the common name and the address of each session in $reply.
    sessions() {
      /bin/busybox awk -F '\t' '
        $1 == "HEADER" && $2 == "CLIENT_LIST" { for (i = 3; i <= NF; i++) column[$i] = i - 1 }
        $1 == "CLIENT_LIST" { print $column["Client ID"] "\t" $column["Common Name"] "\t" $column["Virtual Address"] }
      ' "$reply"
    }

    # Prints the ids of the sessions that must end. connect.sh has noted the serial numbers of each address.
    unwanted() {
      sessions | /bin/busybox awk -F '\t' -v stale="$current/stale" '
        function exists(file,    line, result) {
          result = (getline line <file)
          close(file)
          return result >= 0
        }
        function is_revoked(address,    file, serial, found) {
          file = "/run/openvpn/serials." address
          while ((getline serial <file) > 0) if (serial ~ /^[0-9]+$/ && exists("/etc/openvpn/revoked/" serial)) found = 1
          close(file)
          return found
        }
        BEGIN { while ((getline name <stale) > 0) is_stale[name] = 1 }
        ($2 in is_stale) || is_revoked($3) { print $1 }
      '
    }

    # Prints the common names of the sessions in $ids that are still in $reply.
    remaining() {
      sessions | /bin/busybox awk -F '\t' -v ids=" $ids" 'index(ids, " " $1 " ") { print $2 }'
    }

    ids=
    if is_running; then
      manage
      ids=$(unwanted | /bin/busybox tr '\n' ' ')
    fi

    if [ -n "$ids" ]; then
      remaining | /bin/busybox sed 's/^/openvpn updater: disconnecting /'
      set --
      for id in $ids; do set -- "$@" "client-kill $id"; done
      # OpenVPN tells the client to connect again, and drops the session five seconds later at most.
      manage "$@"
      waits=30
      while [ -n "$(remaining)" ]; do
        [ $((waits -= 1)) -gt 0 ] || fail "OpenVPN keeps a session that it was told to end"
        /bin/busybox sleep 1
        manage
      done
    fi
    : >"$current/stale"

    if [ -s "$current/held" ]; then
      printf '%s\n' '*filter' ':HELD - [0:0]' COMMIT | "/usr/sbin/$(/bin/busybox cat "$state/back-end")-restore" --noflush
      /bin/busybox sed -i '/^-A HELD /d' "$current/iptables.rules"
      : >"$current/held"
    fi
  init.sh: |
    #!/bin/sh
    # Prepares the pod's network namespace, so that OpenVPN itself needs no privilege. It may run more than once.
    # The default image has no applet links, so every program is named by its path.
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn

    fail() {
      echo "openvpn init: $*" >&2
      exit 1
    }

    /bin/busybox rm -f "$state/tun"
    /bin/busybox cp -L "$config/openvpn.conf" "$state/openvpn.conf"

    # A gateway that is already running keeps the grants that its updater has loaded.
    rules=$config/iptables.rules
    if [ -e /sys/class/net/tun0 ] && [ -e "$state/current" ]; then rules=$state/current/iptables.rules; fi

    # The rules come before forwarding, so that nothing ever passes unfiltered.
    if /usr/sbin/iptables-nft-restore <"$rules"; then
      back_end=iptables-nft
    elif /usr/sbin/iptables-legacy-restore <"$rules"; then
      back_end=iptables-legacy
    else
      fail "neither iptables-nft nor iptables-legacy could load the firewall; the node's kernel needs one of them, with NAT and conntrack"
    fi
    echo "openvpn init: loaded the firewall with $back_end"

    # A gateway's updater loads the grants with the same back end. Until it has, nothing is forwarded.
    echo "$back_end" >"$state/back-end"
    # The password of OpenVPN's management port, which every container of the pod could otherwise use.
    if [ ! -s "$state/password" ]; then
      /bin/busybox head -c 32 /dev/urandom | /bin/busybox sha256sum | /bin/busybox cut -c 1-64 >"$state/password"
    fi
    /bin/busybox chown 0:65534 "$state/password"
    /bin/busybox chmod 440 "$state/password"

    # Calico turns forwarding off in every pod.
    echo 1 >/proc/sys/net/ipv4/ip_forward || fail "cannot turn forwarding on; this container must be privileged"

    if [ ! -c /dev/net/tun ]; then
      /bin/busybox mkdir -p /dev/net
      /bin/busybox mknod /dev/net/tun c 10 200
    fi
    [ -e /sys/class/net/tun0 ] || /sbin/ip tuntap add dev tun0 mode tun user 65534 || fail "cannot create tun0; the node needs the tun module"
    # An unprivileged container has no /dev/net/tun, so OpenVPN opens this node.
    /bin/busybox mknod -m 666 "$state/tun" c 10 200
    # The rules cover IPv4 alone.
    [ ! -e /proc/sys/net/ipv6/conf/tun0 ] || echo 1 >/proc/sys/net/ipv6/conf/tun0/disable_ipv6
    # A hub sends packets back out of the device that they came from.
    echo 0 >/proc/sys/net/ipv4/conf/all/send_redirects
    echo 0 >/proc/sys/net/ipv4/conf/tun0/send_redirects
    /sbin/ip -batch "$config/ip.batch"

    # OpenVPN assumes a path of 1492 bytes, which is more than a pod on an overlay has.
    mtu=${PATH_MTU:-1492}
    if [ -z "${PATH_MTU:-}" ] && [ -e /sys/class/net/eth0 ]; then
      link=$(/bin/busybox cat /sys/class/net/eth0/mtu)
      [ "$link" -ge "$mtu" ] || mtu=$link
    fi
    echo "mssfix $mtu mtu" >>"$state/openvpn.conf"

    # The exporter exits if the status file is missing when it starts.
    /bin/busybox touch /run/openvpn/status
    /bin/busybox chown 65534:65534 /run/openvpn/status
  ip.batch: |
    address replace 10.20.0.1/24 dev tun0
    link set tun0 up
  iptables.rules: |
    *filter
    :INPUT ACCEPT [0:0]
    :FORWARD DROP [0:0]
    :OUTPUT ACCEPT [0:0]
    -A INPUT -i tun0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A INPUT -i tun0 -d 10.20.0.1 -p icmp --icmp-type echo-request -j ACCEPT
    -A INPUT -i tun0 -j DROP
    COMMIT
    *nat
    -A POSTROUTING -o tun0 -j MASQUERADE
    COMMIT
  load.sh: |
    #!/bin/sh
    # Puts one version of the clients' ConfigMap in force, or fails and changes nothing. Usage: load.sh FOLDER
    # shellcheck disable=SC2016 # the single quotes hold awk programs
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn
    restore=/usr/sbin/$(/bin/busybox cat "$state/back-end")-restore

    fail() {
      echo "openvpn updater: $*" >&2
      exit 1
    }

    # Routes the CIDRs behind the sites of a version into the tunnel, and no others.
    route_sites() {
      /sbin/ip route show dev tun0 proto static | /bin/busybox awk -v sites="$1/input/sites" '
        BEGIN { while ((getline <sites) > 0) { wanted[$2] = 1; print "route replace " $2 " dev tun0 proto static" } }
        !($1 in wanted) && !(($1 "/32") in wanted) { print "route delete " $1 " dev tun0" }
      ' | /sbin/ip -batch -
    }

    # A number is never used twice, because connections keep it as their mark.
    number=$(($(/bin/busybox cat "$state/last-number" 2>/dev/null || echo 0) + 1))
    echo $number >"$state/last-number"
    next=$state/version.$number
    current=$(/bin/busybox readlink "$state/current" || true)
    for old in "$state"/version.*; do
      [ "$old" = "$current" ] || /bin/busybox rm -rf "$old"
    done

    /bin/busybox mkdir -p "$next/input" "$next/clients"
    for file in tunnel peers sites services directives iptables.rules; do
      /bin/busybox cp "$1/$file" "$next/input/"
    done
    /bin/busybox cp "$state/service-addresses" "$next/"
    [ "$(/bin/busybox cat "$next/input/tunnel")" = "$TUNNEL" ] ||
      fail "clientCidr or the shared clients' pool has changed, which only a new pod can follow"

    /bin/busybox awk -v new="$next" -v old="$state/current" -v mark=$number -f "$config/render.awk"
    "$restore" --test <"$next/iptables.rules" || fail "iptables refuses the new rules"

    # Each table changes in one step. If a later table or a route fails, the earlier ones are put back.
    if ! { "$restore" <"$next/iptables.rules" && route_sites "$next"; }; then
      if [ -n "$current" ]; then
        "$restore" <"$current/iptables.rules"
        route_sites "$current"
      else
        "$restore" <"$config/iptables.rules"
      fi
      fail "the kernel refuses the new rules or routes"
    fi

    /bin/busybox ln -sfn "$next" "$state/next"
    /bin/busybox mv -fT "$state/next" "$state/current"
    echo "openvpn updater: loaded version $number, with $(/bin/busybox wc -l <"$next/input/peers") clients and sites"
  metrics.sh: |
    #!/bin/sh
    # Serves the updater's gauge over HTTP. The default image has no web server, so nc runs this again for each request.
    set -eu

    if [ "${1:-}" != answer ]; then
      trap 'exit 0' TERM INT
      # BusyBox has two versions of nc, which spell "keep listening" differently.
      case $(/bin/busybox nc --help 2>&1) in
        *-lk*) listen=-lk ;;
        *) listen=-ll ;;
      esac
      /bin/busybox nc $listen -p "$PORT" -e /bin/busybox timeout 5 /bin/sh "$0" answer &
      wait $!
      exit 1
    fi

    # The request ends with a line that holds only a carriage return.
    while read -r line && [ ${#line} -gt 1 ]; do :; done

    # An updater that has stopped applies no update either.
    failed=1
    if /bin/sh /etc/openvpn/config/probe.sh updater >/dev/null 2>&1; then read -r failed </run/updater/failed; fi
    [ -e /run/updater/failed ] || failed=0

    body="# HELP netfabric_openvpn_update_failed Whether the latest change of clients or access is not in force.
    # TYPE netfabric_openvpn_update_failed gauge
    netfabric_openvpn_update_failed $failed
    "
    printf 'HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: %s\r\nConnection: close\r\n\r\n%s' \
      "${#body}" "$body"
  openvpn.conf: |
    proto udp
    explicit-exit-notify 1
    port 1194
    topology subnet
    server 10.20.0.0 255.255.255.0 nopool
    ifconfig-pool 10.20.0.128 10.20.0.254 255.255.255.0
    duplicate-cn
    max-routes-per-client 65536
    dev tun0
    dev-node /var/lib/openvpn/tun
    ifconfig-noexec
    route-noexec
    disable-dco
    ca /etc/openvpn/keys/ca.crt
    cert /etc/openvpn/keys/tls.crt
    key /etc/openvpn/keys/tls.key
    tls-crypt /etc/openvpn/keys/tls-crypt.key
    status /run/openvpn/status 10
    status-version 3
    tmp-dir /run/openvpn
    verb 3
    persist-tun
    dh none
    remote-cert-tls client
    tls-version-min 1.2
    data-ciphers AES-256-GCM:AES-128-GCM:CHACHA20-POLY1305
    allow-compression no
    keepalive 5 15
    client-config-dir /var/lib/openvpn/current/clients
    ccd-exclusive
    crl-verify /etc/openvpn/revoked dir
    script-security 2
    client-connect "/bin/sh /etc/openvpn/config/connect.sh"
    management 127.0.0.1 1195 /var/lib/openvpn/password
    push "route 10.96.0.10 255.255.255.255"
    push "dhcp-option DNS 10.96.0.10"
    push "dhcp-option DOMAIN-SEARCH svc.cluster.local"
    push "dhcp-option DOMAIN-SEARCH cluster.local"
    push "dns server 0 address 10.96.0.10"
    push "dns server 0 resolve-domains cluster.local"
    push "dns search-domains svc.cluster.local"
    push "dns search-domains cluster.local"
  probe.sh: |
    #!/bin/sh
    # Runs the checks that the arguments name. The message of one that fails appears in the pod's events.
    set -eu

    fail() {
      echo "$*"
      exit 1
    }

    for check; do
      case $check in
        tunnel)
          # The device has a carrier only while a process holds it, and a site client holds it only while connected.
          [ "$(/bin/busybox cat /sys/class/net/tun0/carrier)" = 1 ] || fail "the tunnel is down"
          ;;
        status)
          age=$(($(/bin/busybox date +%s) - $(/bin/busybox stat -c %Y /run/openvpn/status)))
          [ "$age" -le 30 ] || fail "OpenVPN has not written its status for $age s"
          ;;
        keys)
          /bin/busybox sha256sum -c -s /run/openvpn/keys.sha256 || fail "a certificate or key has changed; OpenVPN restarts to read it"
          ;;
        updater)
          age=$(($(/bin/busybox date +%s) - $(/bin/busybox stat -c %Y /run/updater/failed)))
          [ "$age" -le 120 ] || fail "the updater has not looked for changes for $age s"
          ;;
        *) fail "unknown check $check" ;;
      esac
    done
  render.awk: |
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
  resolve.sh: |
    #!/bin/sh
    # Keeps the file service-addresses up to date, by asking the cluster's DNS about each granted Service.
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn
    work=$state/resolver
    lookups_at_once=20

    # Prints the Services of the mounted version and of the one in force, which differ after a bad update.
    service_names() {
      /bin/busybox cat /etc/openvpn/clients/services "$state/current/input/services" 2>/dev/null |
        /bin/busybox grep -x '[a-z0-9][a-z0-9.-]*' | /bin/busybox sort -u
    }

    look_up_all() {
      /bin/busybox rm -rf "$work/answers"
      /bin/busybox mkdir "$work/answers"
      count=0
      while read -r name; do
        /bin/busybox timeout 3 /bin/busybox nslookup -type=a "$name." >"$work/answers/$name" 2>&1 &
        [ $(((count += 1) % lookups_at_once)) != 0 ] || wait
      done <"$work/names"
      wait
    }

    /bin/busybox mkdir -p "$work"
    while :; do
      service_names >"$work/names"
      if [ -s "$work/names" ] || [ -s "$state/service-addresses" ]; then
        look_up_all
        /bin/busybox awk -v work="$work" -v now="$(/bin/busybox date +%s)" -v cidrs="$SERVICE_CIDRS" -f "$config/answers.awk"
        /bin/busybox mv "$work/addresses" "$state/service-addresses"
      fi
      /bin/busybox sleep 3
    done
  start.sh: |
    #!/bin/sh
    # Starts OpenVPN, and notes which keys it read: it never reads them again by itself.
    set -eu
    /bin/busybox sha256sum /etc/openvpn/keys/* >/run/openvpn/keys.sha256
    # A gateway waits for its list of clients: a client that is refused once does not try again.
    for needed; do
      until [ -e "$needed" ]; do /bin/busybox sleep 0.2; done
    done
    exec /usr/sbin/openvpn --config /var/lib/openvpn/openvpn.conf
  update.sh: |
    #!/bin/sh
    # The updater's main loop. It keeps the firewall, the list of clients and the open sessions in step with the mounted
    # ConfigMaps and with the addresses of the granted Services, while OpenVPN keeps running.
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn
    retry_seconds=10

    trap 'exit 0' TERM INT
    export XTABLES_LOCKFILE="$state/xtables.lock"

    [ -e "$state/service-addresses" ] || : >"$state/service-addresses"
    /bin/sh "$config/resolve.sh" &
    resolver=$!

    # Succeeds if the mounted version is in force, and no session is left that it does not allow.
    update() {
      result=0
      if [ "$version $addresses" != "$loaded" ]; then
        if /bin/sh "$config/load.sh" "/etc/openvpn/clients/$version"; then
          loaded="$version $addresses"
        else
          echo "openvpn updater: UPDATE FAILED, so the clients and rules from before stay in force" >&2
          result=1
          follow_services
        fi
      fi
      /bin/sh "$config/disconnect.sh" || result=1
      return $result
    }

    # The rules from before a bad update must still follow their Services.
    follow_services() {
      [ -e "$state/current" ] || return 0
      [ "$addresses" != "$(/bin/busybox cat "$state/current/service-addresses")" ] || return 0
      /bin/sh "$config/load.sh" "$state/current/input" || true
    }

    loaded=
    seen=
    failed=0
    retry_in=0
    while kill -0 $resolver; do
      # The kubelet switches this link once all files of a new version are in place.
      version=$(/bin/busybox readlink /etc/openvpn/clients/..data)
      addresses=$(/bin/busybox cat "$state/service-addresses")
      inputs="$version $addresses $(/bin/busybox readlink /etc/openvpn/revoked/..data || true)"

      retry_in=$((retry_in - 1))
      if [ "$inputs" != "$seen" ] || { [ $failed = 1 ] && [ $retry_in -le 0 ]; }; then
        seen=$inputs
        retry_in=$retry_seconds
        if update; then failed=0; else failed=1; fi
      fi
      # Written in place, so that a reader never finds it empty. Its age tells the probe that this loop runs.
      echo $failed 1<>/run/updater/failed
      /bin/busybox sleep 1
    done
    echo "openvpn updater: the loop that resolves the Services has ended" >&2
    exit 1
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn-clients
  namespace: openvpn-vpn
data:
  directives: |
    a-225d14d1f8d0f0da push "route 10.96.0.0 255.255.0.0"
    a-776305fc046eee89 push "route 10.96.4.20 255.255.255.255"
    a-8d9c32b951559fab push "route 10.244.0.0 255.255.0.0"
    a-8d9c32b951559fab push "route 172.30.0.0 255.255.255.0"
    g-support push "route 10.96.0.0 255.255.0.0"
  iptables.rules: |
    *filter
    :INPUT ACCEPT [0:0]
    :FORWARD DROP [0:0]
    :OUTPUT ACCEPT [0:0]
    :HELD - [0:0]
    :PEERS - [0:0]
    :PORTS - [0:0]
    :PASS - [0:0]
    :a-225d14d1f8d0f0da - [0:0]
    :a-776305fc046eee89 - [0:0]
    :a-8d9c32b951559fab - [0:0]
    :dns - [0:0]
    :g-support - [0:0]
    -A INPUT -i tun0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A INPUT -i tun0 -d 10.20.0.1 -p icmp --icmp-type echo-request -j ACCEPT
    -A INPUT -i tun0 -j DROP
    -A FORWARD -j HELD
    -A FORWARD -m connmark --mark @MARK@ -j ACCEPT
    -A FORWARD -m conntrack --ctstate INVALID -j DROP
    -A FORWARD -i tun0 -m conntrack --ctdir ORIGINAL -j PEERS
    -A FORWARD -o tun0 -m conntrack --ctdir REPLY -j PEERS
    -A FORWARD ! -i tun0 -o tun0 -m conntrack --ctdir ORIGINAL -j PORTS
    -A FORWARD -i tun0 ! -o tun0 -m conntrack --ctdir REPLY -j PORTS
    -A PEERS @PEERS@
    -A PASS -j CONNMARK --set-mark @MARK@
    -A PASS -j ACCEPT
    -A a-225d14d1f8d0f0da -m conntrack --ctorigdst 10.96.0.0/16 -p tcp --ctorigdstport 443 -j PASS
    -A a-225d14d1f8d0f0da -m conntrack --ctorigdst 10.96.0.0/16 -p tcp --ctorigdstport 80 -j PASS
    -A a-776305fc046eee89 -m conntrack --ctorigdst 10.96.4.20/32 -p tcp --ctorigdstport 443 -j PASS
    -A a-8d9c32b951559fab -m conntrack --ctorigdst 10.244.0.0/16 -j PASS
    -A a-8d9c32b951559fab -m conntrack --ctorigdst 172.30.0.0/24 -p tcp --ctorigdstport 22 -j PASS
    -A dns -m conntrack --ctorigdst 10.96.0.10/32 -p tcp --ctorigdstport 53 -j PASS
    -A dns -m conntrack --ctorigdst 10.96.0.10/32 -p udp --ctorigdstport 53 -j PASS
    -A g-support -m conntrack --ctorigdst @admin.shop.svc.cluster.local@ -p tcp --ctorigdstport 443 -j PASS
    COMMIT
    *nat
    -A POSTROUTING -o tun0 -j MASQUERADE
    -A POSTROUTING -s 10.20.0.0/24 -j MASQUERADE
    COMMIT
  peers: |
    ann 10.20.0.10 dns a-776305fc046eee89
    ben 10.20.0.11 dns a-8d9c32b951559fab
    ci 10.20.0.128/25 dns a-225d14d1f8d0f0da
    cy@example.com ~10.20.0.213 dns g-support
  services: |
    admin.shop.svc.cluster.local
  sites: ""
  tunnel: |
    10.20.0.0/24 10.20.0.128/25
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn-revoked
  namespace: openvpn-vpn
data: {}
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn-profile
  namespace: openvpn-vpn
data:
  secrets: vpn-tls-crypt
  template: |
    client
    remote vpn.example.com 1194
    proto udp
    explicit-exit-notify 1
    nobind
    resolv-retry infinite
    server-poll-timeout 5
    connect-retry 1 5
    remote-cert-tls server
    verify-x509-name "vpn" name
    tls-version-min 1.2
    data-ciphers AES-256-GCM:AES-128-GCM:CHACHA20-POLY1305
    allow-compression no
    dev tun
    persist-tun
    verb 3
    <ca>
    {{index (index .items 0).data "ca.crt" | base64decode}}
    </ca>
    <cert>
    {{index (index .items 0).data "tls.crt" | base64decode}}
    </cert>
    <key>
    {{index (index .items 0).data "tls.key" | base64decode}}
    </key>
    <tls-crypt>
    {{index (index .items 1).data "tls-crypt.key" | base64decode}}
    </tls-crypt>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn
  namespace: openvpn-vpn
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: vpn
      app.kubernetes.io/name: openvpn-gateway
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: c90bb377471c84c584578643207991e2c05b192ae26cdde02b57de8b9f17d528
      labels:
        app.kubernetes.io/instance: vpn
        app.kubernetes.io/name: openvpn-gateway
    spec:
      automountServiceAccountToken: false
      containers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/start.sh
            - /var/lib/openvpn/current/clients
          image: europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - status
                - keys
            failureThreshold: 2
            periodSeconds: 10
            timeoutSeconds: 5
          name: openvpn
          ports:
            - containerPort: 1194
              name: openvpn
              protocol: UDP
          readinessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - tunnel
                - status
            failureThreshold: 2
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /etc/openvpn/config
              name: config
              readOnly: true
            - mountPath: /etc/openvpn/keys
              name: keys
              readOnly: true
            - mountPath: /etc/openvpn/revoked
              name: revoked
              readOnly: true
            - mountPath: /var/lib/openvpn
              name: state
              readOnly: true
            - mountPath: /run/openvpn
              name: run
        - command:
            - /bin/sh
            - /etc/openvpn/config/update.sh
          env:
            - name: TUNNEL
              value: 10.20.0.0/24 10.20.0.128/25
            - name: SERVICE_CIDRS
              value: 10.96.0.0/16
            - name: MANAGEMENT_PORT
              value: "1195"
          image: europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - updater
            failureThreshold: 2
            initialDelaySeconds: 60
            periodSeconds: 30
            timeoutSeconds: 5
          name: updater
          resources:
            requests:
              cpu: 20m
              memory: 16Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
                - NET_ADMIN
                - NET_RAW
              drop:
                - ALL
            readOnlyRootFilesystem: true
            runAsNonRoot: false
            runAsUser: 0
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /etc/openvpn/config
              name: config
              readOnly: true
            - mountPath: /etc/openvpn/clients
              name: clients
              readOnly: true
            - mountPath: /etc/openvpn/revoked
              name: revoked
              readOnly: true
            - mountPath: /run/openvpn
              name: run
              readOnly: true
            - mountPath: /var/lib/openvpn
              name: state
            - mountPath: /run/updater
              name: updater
      enableServiceLinks: false
      initContainers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/init.sh
          image: europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          name: init
          resources:
            requests:
              cpu: 100m
              memory: 32Mi
          securityContext:
            privileged: true
            runAsGroup: 0
            runAsNonRoot: false
            runAsUser: 0
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /etc/openvpn/config
              name: config
              readOnly: true
            - mountPath: /var/lib/openvpn
              name: state
            - mountPath: /run/openvpn
              name: run
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        fsGroup: 65534
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 5
      volumes:
        - configMap:
            name: vpn
          name: config
        - configMap:
            name: vpn-clients
          name: clients
        - configMap:
            name: vpn-revoked
          name: revoked
        - emptyDir:
            medium: Memory
          name: updater
        - name: keys
          projected:
            defaultMode: 288
            sources:
              - secret:
                  items:
                    - key: ca.crt
                      path: ca.crt
                  name: vpn-server
              - secret:
                  items:
                    - key: tls.crt
                      path: tls.crt
                  name: vpn-server
              - secret:
                  items:
                    - key: tls.key
                      path: tls.key
                  name: vpn-server
              - secret:
                  items:
                    - key: tls-crypt.key
                      path: tls-crypt.key
                  name: vpn-tls-crypt
        - emptyDir:
            medium: Memory
          name: state
        - emptyDir:
            medium: Memory
          name: run
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn
  namespace: openvpn-vpn
spec:
  ports:
    - name: openvpn
      port: 1194
      protocol: UDP
      targetPort: 1194
  selector:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  type: LoadBalancer
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-client-ann
  namespace: openvpn-vpn
spec:
  commonName: ann
  duration: 8760h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-client-ann
  usages:
    - digital signature
    - client auth
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-client-ben
  namespace: openvpn-vpn
spec:
  commonName: ben
  duration: 8760h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-client-ben
  usages:
    - digital signature
    - client auth
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-client-ci
  namespace: openvpn-vpn
spec:
  commonName: ci
  duration: 8760h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-client-ci
  usages:
    - digital signature
    - client auth
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-client-cy-example-com-c42f5d00
  namespace: openvpn-vpn
spec:
  commonName: cy@example.com
  duration: 8760h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-client-cy-example-com-c42f5d00
  usages:
    - digital signature
    - client auth

# shellcheck shell=bash
# shellcheck disable=SC2154 # lab, which sources this, sets dir, net and self
# Hosts: their namespaces, cgroups and links to the switch.

# A host is a set of unnamed namespaces, kept alive by its process 1.
pid_of() { # HOST; ids get reused, so the process must still be in this lab's cgroup
  local pid
  { read -r pid <"$dir/hosts/$1/pid" && grep -q "/$(<"$dir/id")/$1" "/proc/$pid/cgroup"; } 2>/dev/null ||
    die "no running host '$1' in $dir"
  echo "$pid"
}

join_cgroups() { local cg; while read -r cg; do echo $BASHPID >"$cg/$1/cgroup.procs"; done <"$dir/cgroups"; }

# A new cpuset has no CPUs or memory until it is given its parent's.
make_cgroup() { mkdir "$1"; if [[ -f $1/cpuset.cpus ]]; then cp "$1"/../cpuset.{cpus,mems} "$1"; fi; }

cmd_exec() {
  (($# >= 2)) || usage
  local pid; pid=$(pid_of "$1")
  if is_guest "$1"; then guest_exec "$@"; return; fi
  (join_cgroups "$1"; exec nsenter -t "$pid" -m -u -i -n -p -C env -C "$PWD" "${@:2}")
}

daemon() { # HOST CMD...
  # shellcheck disable=SC2016 # for the shell on the host
  cmd_exec "$1" env -i PATH="$PATH" sh -c 'setsid -f "$@" >>"$0" 2>&1 </dev/null' "$dir/hosts/$1/log/$2.log" "${@:2}"
}

name_host() {
  rm -f /etc/{hosts,resolv.conf,machine-id}
  { printf '%s\n' "127.0.0.1 localhost" "$net.1 control" "$net.2 client"; seq 9 | sed "s/.*/$net.1& node&/"; } >/etc/hosts
  echo "nameserver 127.0.0.1" >/etc/resolv.conf
  openssl rand -hex 16 >/etc/machine-id
  hostname "$1"
}

link_settings() { # LAST_OCTET: input for ip -batch
  printf '%s\n' "address add $net.$1/24 dev eth0" "link set eth0 up" "route add default via $net.254"
}

# Process 1 of a host. It starts with the machine's /proc, which tells it its outside id.
cmd_init() {
  (($$ == 1)) || usage
  local host=$dir/hosts/$1 pid path controllers setting
  read -r pid _ </proc/self/stat
  mount -n -t tmpfs -o mode=755 tmpfs /run # first, since mount keeps its notes there
  mount -t proc proc /proc
  mount -t sysfs sysfs /sys
  mount -t tmpfs tmpfs /sys/fs/cgroup
  while IFS=: read -r _ controllers _; do
    path=/sys/fs/cgroup/${controllers#name=}
    mkdir "$path"
    mount -t cgroup -o "${controllers/name=/none,name=}" cgroup "$path"
  done < <(grep -v ^0: /proc/self/cgroup)
  # Private files: copy-on-write over the machine's programs and settings, empty state.
  for path in etc opt usr; do
    mkdir -p "$host"/{upper,work}/$path
    mount -t overlay -o "lowerdir=/$path,upperdir=$host/upper/$path,workdir=$host/work/$path" overlay /$path
  done
  for path in /var/lib /var/log /etc/cni/net.d /opt/cni/bin; do
    mkdir -p "$host/fs$path" $path
    mount --bind "$host/fs$path" $path
  done
  name_host "$1"
  # Only /proc/sys/net belongs to this host. The rest turns read-only, and kubelet is shown
  # plain files holding the values that it would otherwise set for the whole machine.
  mount --bind /proc/sys/net /proc/sys/net
  mount --rbind /proc/sys /proc/sys
  mount -o remount,bind,ro /proc/sys
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    install -D /dev/stdin "/run/sysctl/${setting%=*}" <<<"${setting#*=}"
    mount --bind {/run/sysctl,/proc/sys}/"${setting%=*}"
  done
  mount --make-rshared / # new peer groups: shared with this host's pods, not with the machine
  ip link set lo up
  if [[ $1 == node* ]]; then echo 1; else echo 0; fi >/proc/sys/net/ipv4/ip_forward
  echo "$pid" >"$host/pid"
  while :; do sleep infinity & wait; done # reaps orphans
}

add_host() { # NAME [LAST_OCTET]: with an octet, the host's eth0 is plugged into the switch
  local cg
  mkdir -p "$dir/hosts/$1/log"
  while read -r cg; do make_cgroup "$cg/$1"; done <"$dir/cgroups"
  (join_cgroups "$1"; exec setsid -f unshare --mount --uts --ipc --net --pid --cgroup --fork \
    "$self" init "$dir" "$1") >"$dir/hosts/$1/log/init.log" 2>&1 </dev/null
  await "host $1" test -s "$dir/hosts/$1/pid"
  (($# == 2)) || return 0
  nsenter -t "$(pid_of switch)" -n ip link add "$1" up mtu "$(<"$dir/mtu")" master br0 type veth \
    peer name eth0 mtu "$(<"$dir/mtu")" netns "$(pid_of "$1")"
  link_settings "$2" | cmd_exec "$1" ip -batch -
}

cmd_mtu() {
  [[ ${1-} =~ ^[0-9]+$ ]] || usage
  local host
  for host in control client $(nodes); do
    cmd_exec "$host" ip link set eth0 mtu "$1"
    cmd_exec switch ip link set "$host" mtu "$1"
  done
  echo "$1" >"$dir/mtu"
}

# Ending a host's process 1 takes its other processes, mounts and interfaces with it.
end_processes() { # [HOST]: of one host, or of the whole lab
  local cg pid status=0
  while read -r cg; do
    [[ $cg == /sys/fs/cgroup/*/"$(<"$dir/id")" && -d $cg/${1-} ]] || continue
    grep -rh --include=cgroup.procs '^[1-9]' "$cg/${1-}" | while read -r pid; do kill -KILL "$pid"; done
    # A frozen process does not die before it is thawed.
    find "$cg/${1-}" -name freezer.state -exec sh -c 'echo THAWED | tee "$@" >/dev/null' thaw {} +
    find "$cg/${1-}" -depth -type d -delete || status=1
  done <"$dir/cgroups"
  return $status
}

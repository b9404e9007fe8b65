# shellcheck shell=bash
# shellcheck disable=SC2154 # lab, which sources this, sets dir, net and self
# Guests: nodes that run a kernel of their own under qemu, plugged into the same switch as the other hosts.

is_guest() { [[ $1 == node* && -d $dir/boot ]]; }

prepare_guests() { # KERNEL: a folder with Debian's unpacked kernel package
  local root=$dir/boot/initrd file
  hash qemu-system-x86_64 cpio modprobe mkfs.ext4 socat ssh sshd || die "run scripts/install-tools.sh kernel"
  mkdir -p "$root"/{bin,modules,dev,proc,machine,disk,root}
  ln -s "$1"/boot/vmlinuz-* "$dir/boot/kernel"
  cp "$(command -v busybox)" "$root/bin"
  cp "${self%/*}/guest-init" "$root/init"
  modprobe --dirname "$1" --set-version "$(ls "$1/lib/modules")" --show-depends --all \
    virtio_pci virtio_blk virtio_net virtio_console 9pnet_virtio 9p crc32c_generic ext4 overlay |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
    while read -r file; do cp "$file" "$root/modules" && basename "$file"; done >"$root/modules/order"
  declare -p dir self PATH | sed 's/^declare -[^ ]* //; s/^PATH=/lab_path=/' >"$root/settings"
  echo "modules=\"$1/lib/modules\"" >>"$root/settings"
  (cd "$root" && find . | cpio --quiet -o -H newc) >"$dir/boot/initrd.cpio"
  ssh-keygen -q -t ed25519 -N '' -f "$dir/boot/key"
}

# The guest's disk holds all that it writes, and outlasts a reboot.
add_guest() { # NAME
  mkdir -p "$dir/hosts/$1/log"
  truncate -s 8G "$dir/hosts/$1/disk"
  mkfs.ext4 -q -O ^has_journal "$dir/hosts/$1/disk"
  cmd_exec switch ip -batch - <<<"tuntap add $1 mode tap
    link set $1 up mtu $(<"$dir/mtu") master br0"
  boot_guest "$1"
}

boot_guest() {
  local host=$dir/hosts/$1 cg switch
  switch=$(pid_of switch)
  while read -r cg; do make_cgroup "$cg/$1"; done <"$dir/cgroups"
  rm -f "$host"/{pid,ssh,port,booted}
  # AVX is slower under emulation than the code that programs fall back to, and Go's runtime would set a
  # high-resolution timer every 20 microseconds.
  (join_cgroups "$1"; exec nsenter -t "$switch" -n setsid -f qemu-system-x86_64 -nodefaults -display none -no-reboot \
    -accel tcg,tb-size=1024 -cpu Westmere -m 2048 -pidfile "$host/pid" -serial "file:$host/log/console.log" \
    -kernel "$dir/boot/kernel" -initrd "$dir/boot/initrd.cpio" \
    -append "console=ttyS0 quiet panic=-1 mitigations=off init_on_alloc=0 norandmaps nokaslr highres=off node=$1" \
    -virtfs local,path=/,mount_tag=machine,security_model=none,readonly=on,multidevs=remap \
    -virtfs "local,path=$dir,mount_tag=lab,security_model=none" \
    -drive "file=$host/disk,format=raw,if=virtio,cache=unsafe" -device virtio-rng-pci \
    -nic "tap,ifname=$1,script=no,downscript=no,model=virtio-net-pci,mac=02:00:00:00:00:0${1#node}" \
    -chardev "socket,id=port,path=$host/port,server=on,wait=off" -device virtio-serial -device virtserialport,chardev=port \
  ) >"$host/log/qemu.log" 2>&1 </dev/null
  await "qemu for $1" test -s "$host/pid"
}

# Commands reach a guest by ssh over a serial port, so no fault of its network cuts them off, and no capture sees them.
connect_guest() {
  local host=$dir/hosts/$1
  await "guest $1" test -e "$host/booted"
  (join_cgroups "$1"; exec setsid -f ssh -F none -M -N -S "$host/ssh" -i "$dir/boot/key" -o BatchMode=yes \
    -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o "ProxyCommand=socat - UNIX-CONNECT:$host/port" \
    "root@$1") >"$host/log/ssh.log" 2>&1 </dev/null
  await "a shell on $1" guest_shell "$1" true
}

guest_shell() { setsid --wait ssh -F none -S "$dir/hosts/$1/ssh" -o ProxyCommand=false -T "$1" "$2"; }

quoted() { local word; for word; do printf "'%s' " "${word//\'/\'\\\'\'}"; done; }

guest_exec() ( # NODE CMD...
  local group=/run/exec/$BASHPID status=0
  guest_shell "$1" "echo \$\$ >$group; PATH=$(quoted "$PATH"); exec $(quoted "${@:2}")" <&0 &
  local shell=$!
  # ssh passes on no signal.
  # shellcheck disable=SC2064 # expanded now
  trap "guest_shell $1 'kill -TERM -\$(cat $group)' </dev/null; wait $shell; exit" TERM INT
  wait $shell || status=$?
  exit $status
)

# Process 1 of a guest, once guest-init has put its files together.
cmd_guest_init() {
  (($$ == 1)) || usage
  name_host "$1"
  mkdir -p /run/{exec,sshd}
  printf '%s\n' root:x:0:0::/:/bin/dash sshd:x:100:65534::/:/bin/false nobody:x:65534:65534::/:/bin/false >/etc/passwd
  echo 'root:*:::::::' >/etc/shadow
  mount --make-rshared /
  modprobe --all br_netfilter nf_conntrack
  echo 1 >/proc/sys/net/ipv4/ip_forward
  ip link set lo up
  ip link set eth0 mtu "$(<"$dir/mtu")"
  link_settings $((10 + ${1#node})) | ip -batch -
  touch "$dir/hosts/$1/booted"
  local port=(/dev/vport*)
  # Reading the port gives an end of file until somebody has connected to it, but writing waits.
  # sshd must not poll the port itself. It would ask twice, for input and for output, and if input arrives between
  # the two, Linux's driver takes it in without waking anyone. A read that blocks has no such gap.
  { echo; cat | "$(command -v sshd)" -i -e -f /dev/null -h "$dir/boot/key" -o "AuthorizedKeysFile=$dir/boot/key.pub" \
    -o StrictModes=no -o MaxSessions=100 -o LogLevel=ERROR | cat; } <>"${port[0]}" >&0 &
  while :; do sleep infinity & wait; done # reaps orphans
}

cmd_reboot() {
  is_guest "${1-}" || die "only a node with a kernel of its own can reboot"
  cmd_exec "$1" sh -c 'sync; echo u >/proc/sysrq-trigger; sleep 1'
  await "$1 to stop" end_processes "$1"
  boot_guest "$1"
  connect_guest "$1"
  start_containerd "$1"
  start_kubernetes "$1"
}

#!/usr/bin/env bash
# Installs what the API and cluster suites and the linters need, from Debian and conda-forge, and only what is missing.
# With `actionlint`, `go` or `helm` as its argument, it installs that program alone. With `kernel`, it adds what the kernel
# suite needs. test/lab/tools.ts knows the cache folder's layout.
set -euo pipefail

cache=${XDG_CACHE_HOME:-$HOME/.cache}/cdk8s-netfabric
PATH=$PATH:/usr/sbin:/sbin:$cache/debian/usr/bin:$cache/debian/usr/sbin

packages=(busybox-static conntrack containernetworking-plugins curl iproute2 ipset iptables jq nftables openssl
  procps shellcheck tcpdump wireguard-go wireguard-tools)
# Installing one of these would enable and start a service, so they are only unpacked, into the cache.
declare -A daemons=([bird]=bird2 [containerd]=containerd [etcd]=etcd-server [iperf3]=iperf3 [openvpn]=openvpn
  [promtool]=prometheus)

die() { echo "install-tools: $*" >&2; exit 1; }

apt_get() {
  local sudo=()
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    --no-install-recommends --no-remove "$@"
}

unpack() (
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$1"
  # Prometheus depends only on the files of its web pages, which no test opens.
  [[ $1 == prometheus ]] || apt_get satisfy "$(dpkg-deb --field ./*.deb Depends)"
  dpkg-deb --extract ./*.deb "$cache/debian"
)

from_debian() {
  local name to_install=() to_unpack=()
  hash apt-get dpkg-query 2>/dev/null || die "needs Debian's apt-get"
  for name in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || to_install+=("$name")
  done
  # Docker's containerd package brings a runc of its own, and conflicts with Debian's.
  hash runc 2>/dev/null || to_install+=(runc)
  for name in "${!daemons[@]}"; do hash "$name" 2>/dev/null || to_unpack+=("${daemons[$name]}"); done
  ((${#to_install[@]} + ${#to_unpack[@]})) || return 0

  echo "install-tools: from Debian:" "${to_install[@]}" "${to_unpack[@]}"
  apt_get update
  if ((${#to_install[@]})); then apt_get install "${to_install[@]}"; fi
  for name in "${to_unpack[@]}"; do unpack "$name"; done
}

# Only unpacked: the guests boot it, and the machine never does.
guest_kernel() (
  [[ ! -e $cache/kernel/.installed ]] || return 0
  apt_get update
  package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2 }')
  echo "install-tools: from Debian: $package"
  rm -rf "$cache/kernel" && mkdir "$cache/kernel" && cd "$cache/kernel"
  apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package"
  dpkg-deb --extract ./*.deb . && rm ./*.deb
  depmod --basedir . "$(ls lib/modules)"
  touch .installed
)

from_conda_forge() { # FOLDER SPEC...
  local prefix=$cache/$1 specs=${*:2}
  [[ $(cat "$prefix/.installed" 2>/dev/null) != "$specs" ]] || return 0
  hash micromamba 2>/dev/null || die "needs micromamba to fetch $specs from conda-forge. It is a single program:" \
    "follow \"Micromamba Installation\" in the Mamba manual, or unpack bin/micromamba from conda-forge's" \
    "micromamba package into a folder on PATH. Then run this again."
  echo "install-tools: from conda-forge: $specs"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "${@:2}"
  echo "$specs" >"$prefix/.installed"
}

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9

case ${1-} in
  actionlint) from_conda_forge actionlint actionlint; exit ;;
  go) from_conda_forge go 'go-nocgo>=1.26'; exit ;;
  helm) from_conda_forge helm kubernetes-helm; exit ;;
  kernel)
    packages+=(cpio e2fsprogs kmod openssh-client qemu-system-x86 socat)
    daemons[sshd]=openssh-server
    ;;
esac

from_debian
if [[ ${1-} == kernel ]]; then guest_kernel; fi
for version in 1.25.3 1.34.3; do
  from_conda_forge "kubernetes-${version%.*}" "kubernetes-server=$version" "kubernetes-client=$version"
done
from_conda_forge coredns coredns
from_conda_forge actionlint actionlint

# shellcheck shell=bash
# shellcheck disable=SC2154 # lab, which sources this, sets dir, net and self
# Images: stand-ins made of the machine's programs, and archives made elsewhere.

load_image() { cmd_exec "$1" ctr -n k8s.io images import "$2" >/dev/null; }

# Archives are kept in the order given, for nodes that join later.
share_image() { # ARCHIVE CMD...: CMD moves or links the archive into the lab's folder
  local kept
  kept=$dir/images/$(date +%s%N)-$BASHPID.tar
  "${@:2}" "$1" "$kept"
  on_each_node load_image "$kept"
}

cmd_import() {
  (($#)) || usage
  local archive
  for archive; do
    [[ -f $archive ]] || die "no archive '$archive'"
    share_image "$(realpath -- "$archive")" ln -s
  done
}

# PROGRAM is a name on PATH or a path (file or folder), optionally followed by =PATH_IN_IMAGE.
cmd_image() (
  bare=false
  if [[ ${1-} == --bare ]]; then bare=true; shift; fi
  (($# >= 2)) || usage
  work=$(mktemp -d "$dir/image.XXXXXX") root=$work/root entrypoint=''
  umask 022
  trap 'rm -rf "$work"' EXIT
  mkdir -p "$root"/{usr/bin,etc,run,var} && mkdir -m 755 "$root/tmp"
  ln -s usr/bin "$root/bin" && ln -s usr/bin "$root/sbin" && ln -s bin "$root/usr/sbin" && ln -s ../run "$root/var/run"
  # sh is dash, because busybox's sh prefers its own ip, sed... to the real ones.
  for spec in dash=/bin/sh busybox "${@:2}"; do
    from=${spec%%=*} to=${spec#*=}
    [[ $from == */* ]] || { from=$(type -P "$from") || die "no program '${spec%%=*}'"; }
    [[ $spec == *=* ]] || { [[ -d $from ]] && to=$(realpath -s "$from") || to=/usr/bin/${from##*/}; }
    [[ $to == /* && $to != *..* ]] || die "'$to' is not a plain absolute path"
    mkdir -p "$root${to%/*}" && cp -rLT "$from" "$root$to"
    { find -L "$from" -type f -exec ldd {} + 2>/dev/null || true; } | sed -n 's|^\t\(.* => \)\?\(/.*\) (0x.*|\2|p' |
      sort -u | xargs -r cp -L --parents -t "$root"
    [[ $spec != "$2" ]] || entrypoint=$to
  done
  if ! $bare; then
    chmod 1777 "$root/tmp"
    printf '%s\n' root:x:0:0::/:/bin/sh nobody:x:65534:65534::/:/bin/false >"$root/etc/passwd"
    printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
    for applet in $(busybox --list); do [[ -e $root/bin/$applet ]] || ln -s busybox "$root/bin/$applet"; done
  fi
  tar -C "$root" -cf "$work/layer.tar" .
  jq -n --arg entry "$entrypoint" --arg arch "$(dpkg --print-architecture)" --arg sum "$(sha256sum <"$work/layer.tar")" \
    '{os: "linux", architecture: $arch, config: {Entrypoint: [$entry], Env: ["PATH=/usr/local/bin:/usr/bin"]},
      rootfs: {type: "layers", diff_ids: ["sha256:" + $sum[:64]]}}' >"$work/config.json"
  jq -n --arg name "$1" '[{Config: "config.json", RepoTags: [$name], Layers: ["layer.tar"]}]' >"$work/manifest.json"
  tar -C "$work" -cf "$work/image.tar" manifest.json config.json layer.tar
  share_image "$work/image.tar" mv
)

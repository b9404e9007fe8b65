# shellcheck shell=bash
# shellcheck disable=SC2154 # lab, which sources this, sets dir, net and self
# Nodes: containerd, kubelet and kube-proxy, and a plain pod network for them.

nodes() { local path; for path in "$dir"/hosts/node*/pid; do basename "${path%/pid}"; done; }
pod_cidr() { kube get node "$1" -o 'jsonpath={.spec.podCIDR}' | grep .; }
node_ip() { kube get node "$1" -o 'jsonpath={.status.addresses[0].address}' | grep .; }

add_node_host() { if is_guest "$1"; then add_guest "$1"; else add_host "$1" $((10 + ${1#node})); fi; }

start_node() {
  local archive node=$1 host=$dir/hosts/$1
  if is_guest "$node"; then connect_guest "$node"; fi
  cmd_exec "$node" cp "${LAB_CNI_BIN:-/usr/lib/cni}"/* /opt/cni/bin
  cat >"$host/containerd.toml" <<END
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "$pause"
  restrict_oom_score_adj = true
  disable_apparmor = true
  cni = { bin_dir = "/opt/cni/bin", conf_dir = "/etc/cni/net.d" }
END
  cat >"$host/kubelet.yaml" <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {x509: {clientCAFile: "$dir/api/kubelet-client.crt"}}
authorization: {mode: AlwaysAllow}
clusterDNS: [10.96.0.10]
clusterDomain: cluster.local
failSwapOn: false
oomScoreAdj: $(</proc/self/oom_score_adj)
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 50Mi}
END
  # A guest's only core has no time to spare for bookkeeping.
  if is_guest "$node"; then
    printf '%s\n' 'cgroupsPerQOS: false' 'enforceNodeAllocatable: []' 'localStorageCapacityIsolation: false' \
      'volumeStatsAggPeriod: 1h' 'makeIPTablesUtilChains: false'
  else
    echo 'nodeStatusUpdateFrequency: 2s'
  fi >>"$host/kubelet.yaml"
  start_containerd "$node"
  for archive in "$dir"/images/*.tar; do load_image "$node" "$archive"; done
  start_kubernetes "$node"
}

start_containerd() {
  daemon "$1" containerd --config="$dir/hosts/$1/containerd.toml"
  await "containerd on $1" cmd_exec "$1" ctr version
}

start_kubernetes() {
  local node=$1 host=$dir/hosts/$1 ip=$net.$((10 + ${1#node}))
  daemon "$node" kubelet --config="$host/kubelet.yaml" --kubeconfig="$dir/api/kubeconfig" --node-ip="$ip" \
    --container-runtime-endpoint=unix:///run/containerd/containerd.sock --housekeeping-interval=10m
  await "$node to register" node_ip "$node"
  daemon "$node" kube-proxy --kubeconfig="$dir/api/kubeconfig" --cluster-cidr="$(<"$dir/pod-cidr")" \
    --proxy-mode=iptables --conntrack-max-per-core=0 --oom-score-adj="$(</proc/self/oom_score_adj)"
}

# Runs `CMD NODE ARG...` for all nodes at once, which halves the wait for guests.
on_each_node() { # CMD ARG...
  local node job jobs=()
  for node in $(nodes); do "$1" "$node" "${@:2}" & jobs+=($!); done
  for job in "${jobs[@]}"; do wait "$job"; done
}

await_node() {
  await "the podCIDR of $1" pod_cidr "$1"
  await "kube-proxy on $1" cmd_exec "$1" sh -c 'iptables -t nat -S | grep -q "default/kubernetes.*DNAT"'
}

cmd_add_node() {
  local n=1
  pid_of control >/dev/null
  while [[ -d $dir/hosts/node$n ]]; do ((++n)); done
  ((n <= 9)) || die "a lab has nine node names, and all are used"
  # The Node comes first, so that no DaemonSet sees it without its labels.
  if (($#)); then
    jq -n --arg name "node$n" '{apiVersion: "v1", kind: "Node", metadata: {name: $name,
      labels: [$ARGS.positional[] | capture("(?<key>[^=]+)=?(?<value>.*)")] | from_entries}}' --args "$@" |
      kube create -f - >/dev/null
  fi
  add_node_host "node$n"
  start_node "node$n"
  await_node "node$n"
  if [[ -f $dir/bridged ]]; then cmd_cni; fi
  echo "node$n"
}

cmd_remove_node() {
  [[ ${1-} =~ ^node[1-9]$ ]] || usage
  pid_of "$1" >/dev/null
  await "the processes of $1 to end" end_processes "$1"
  rm "$dir/hosts/$1/pid"
  kube delete node "$1" --ignore-not-found >/dev/null
}

cmd_cni() {
  local node peer cidr rule
  pid_of control >/dev/null
  for node in $(nodes); do
    cidr=$(pod_cidr "$node")
    jq -n --arg cidr "$cidr" --argjson mtu "$(<"$dir/mtu")" '{cniVersion: "0.4.0", name: "lab", plugins: [
      {type: "bridge", bridge: "cni0", isDefaultGateway: true, hairpinMode: true, mtu: $mtu,
        ipam: {type: "host-local", subnet: $cidr}},
      {type: "portmap", capabilities: {portMappings: true}}]}' |
      cmd_exec "$node" sh -c 'cat >/etc/cni/net.d/10-lab.conflist'
    rule=(POSTROUTING -t nat -s "$cidr" ! -d "$(<"$dir/pod-cidr")" -j MASQUERADE)
    cmd_exec "$node" iptables -C "${rule[@]}" 2>/dev/null || cmd_exec "$node" iptables -A "${rule[@]}"
    for peer in $(nodes); do
      [[ $peer == "$node" ]] || cmd_exec "$peer" ip route replace "$cidr" via "$net.$((10 + ${node#node}))"
    done
  done
  touch "$dir/bridged"
  cmd_kubectl wait --for=condition=Ready --timeout=90s nodes --all >/dev/null
}

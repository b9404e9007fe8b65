# shellcheck shell=bash
# shellcheck disable=SC2154 # lab, which sources this, sets dir, net and self
# What runs on the control host.

cmd_kubectl() {
  local pid; pid=$(pid_of control)
  (join_cgroups control; KUBECONFIG=$dir/api/kubeconfig KUBECACHEDIR=$dir/api/cache exec nsenter -t "$pid" -n kubectl "$@")
}

kube() { cmd_kubectl --request-timeout=10s "$@"; }

apiserver() { cmd_exec control env -i PATH="$PATH" APISERVER_LISTEN="$net.1:6443" "${self%/*}/apiserver" "$1" "$dir/api" "${@:2}"; }

cmd_api() {
  [[ ${1-} =~ ^(stop|start)$ ]] || usage
  apiserver "$1"
}

start_dns() { # CoreDNS runs on control, behind the usual kube-dns Service
  printf '%s\n' ". {" "kubernetes cluster.local {" "kubeconfig $dir/api/kubeconfig lab" "}" "}" >"$dir/Corefile"
  daemon control coredns -conf "$dir/Corefile"
  kube -n kube-system create -f - >/dev/null <<END
---
{apiVersion: v1, kind: Service, metadata: {name: kube-dns}, spec: {clusterIP: 10.96.0.10, ports: [{port: 53, protocol: UDP}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: kube-dns, labels: {kubernetes.io/service-name: kube-dns}},
  addressType: IPv4, endpoints: [{addresses: [$net.1]}], ports: [{port: 53, protocol: UDP}]}
END
}

start_control_plane() {
  local api=$dir/api
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=apiserver \
    -keyout "$api/kubelet-client.key" -out "$api/kubelet-client.crt" 2>/dev/null
  apiserver up --endpoint-reconciler-type=lease --kubelet-preferred-address-types=InternalIP \
    --kubelet-client-certificate="$api/kubelet-client.crt" --kubelet-client-key="$api/kubelet-client.key"
  daemon control kube-controller-manager --kubeconfig="$api/kubeconfig" --leader-elect=false --secure-port=0 \
    --allocate-node-cidrs --cluster-cidr="$(<"$dir/pod-cidr")" --root-ca-file="$api/apiserver-pki/apiserver.crt" \
    --service-account-private-key-file="$api/apiserver-pki/sa.key" --kube-api-qps=200 --kube-api-burst=200
  daemon control kube-scheduler --kubeconfig="$api/kubeconfig" --leader-elect=false --secure-port=0
  if hash coredns 2>/dev/null; then start_dns; fi
}

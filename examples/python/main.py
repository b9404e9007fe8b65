"""Calico with WireGuard and a VPN gateway in one cluster, and Flannel on a mesh in another.

docs/bindings.md has the commands that install the package and run this.
"""
import os

from cdk8s import App, Chart
from cdk8s_netfabric import (
    Calico,
    ClusterNetwork,
    Flannel,
    NetworkPeer,
    OpenVpnAccess,
    OpenVpnExposure,
    OpenVpnGateway,
    OpenVpnPki,
    Port,
    Reachability,
    SecretKeyRef,
    WireGuardMesh,
)

OUTDIR = os.environ.get("CDK8S_OUTDIR", "dist")


def core() -> None:
    app = App(outdir=f"{OUTDIR}/core")
    chart = Chart(app, "network")
    network = ClusterNetwork(chart, "cluster", pod_cidrs=["10.244.0.0/16"], service_cidrs=["10.96.0.0/12"])
    Calico(chart, "calico", network=network, wireguard_enabled=True)
    vpn = OpenVpnGateway(
        chart,
        "vpn",
        network=network,
        exposure=OpenVpnExposure.load_balancer(host="vpn.example.com"),
        pki=OpenVpnPki.cert_manager(),
        tls_crypt=SecretKeyRef(name="vpn-tls-crypt", key="tls-crypt.key"),
    )
    vpn.add_client("ann", address="10.20.0.10", access=[OpenVpnAccess.cidr("10.96.4.20/32", [Port.tcp(443)])])
    ann = NetworkPeer.vpn_client(vpn, "ann")
    Reachability.of(app).assert_denied(ann, NetworkPeer.ip("203.0.113.9"), Port.tcp(22))
    app.synth()


def edge() -> None:
    app = App(outdir=f"{OUTDIR}/edge")
    chart = Chart(app, "network")
    network = ClusterNetwork(
        chart, "cluster", pod_cidrs=["10.245.0.0/16"], service_cidrs=["10.112.0.0/12"], mtu=1450, kubernetes_version="1.34"
    )
    mesh = WireGuardMesh(chart, "mesh", network=network, cidr="10.250.0.0/23")
    Flannel(chart, "flannel", network=network, mesh=mesh)
    app.synth()


core()
edge()

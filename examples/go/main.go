// Calico with WireGuard and a VPN gateway in one cluster, and Flannel on a mesh in another.
// docs/bindings.md has the commands that install the module and run this.
package main

import (
	"os"
	"path/filepath"

	"example.com/netfabric/cdk8s-netfabric-go/netfabric"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdk8s-team/cdk8s-core-go/cdk8s/v2"
)

func main() {
	defer jsii.Close()
	core()
	edge()
}

func newApp(cluster string) cdk8s.App {
	outdir := os.Getenv("CDK8S_OUTDIR")
	if outdir == "" {
		outdir = "dist"
	}
	return cdk8s.NewApp(&cdk8s.AppProps{Outdir: jsii.String(filepath.Join(outdir, cluster))})
}

func core() {
	app := newApp("core")
	chart := cdk8s.NewChart(app, jsii.String("network"), nil)
	network := netfabric.NewClusterNetwork(chart, jsii.String("cluster"), &netfabric.ClusterNetworkProps{
		PodCidrs:     jsii.Strings("10.244.0.0/16"),
		ServiceCidrs: jsii.Strings("10.96.0.0/12"),
	})
	netfabric.NewCalico(chart, jsii.String("calico"), &netfabric.CalicoProps{Network: network, WireguardEnabled: jsii.Bool(true)})
	vpn := netfabric.NewOpenVpnGateway(chart, jsii.String("vpn"), &netfabric.OpenVpnGatewayProps{
		Network:  network,
		Exposure: netfabric.OpenVpnExposure_LoadBalancer(&netfabric.OpenVpnLoadBalancerOptions{Host: jsii.String("vpn.example.com")}),
		Pki:      netfabric.OpenVpnPki_CertManager(nil),
		TlsCrypt: &netfabric.SecretKeyRef{Name: jsii.String("vpn-tls-crypt"), Key: jsii.String("tls-crypt.key")},
	})
	https := []netfabric.Port{netfabric.Port_Tcp(jsii.Number(443))}
	vpn.AddClient(jsii.String("ann"), &netfabric.OpenVpnClientOptions{
		Address: jsii.String("10.20.0.10"),
		Access:  &[]netfabric.OpenVpnAccess{netfabric.OpenVpnAccess_Cidr(jsii.String("10.96.4.20/32"), &https)},
	})
	ann := netfabric.NetworkPeer_VpnClient(vpn, jsii.String("ann"))
	internet := netfabric.NetworkPeer_Ip(jsii.String("203.0.113.9"))
	netfabric.Reachability_Of(app, nil).AssertDenied(ann, internet, netfabric.Port_Tcp(jsii.Number(22)))
	app.Synth()
}

func edge() {
	app := newApp("edge")
	chart := cdk8s.NewChart(app, jsii.String("network"), nil)
	network := netfabric.NewClusterNetwork(chart, jsii.String("cluster"), &netfabric.ClusterNetworkProps{
		PodCidrs:          jsii.Strings("10.245.0.0/16"),
		ServiceCidrs:      jsii.Strings("10.112.0.0/12"),
		Mtu:               jsii.Number(1450),
		KubernetesVersion: jsii.String("1.34"),
	})
	mesh := netfabric.NewWireGuardMesh(chart, jsii.String("mesh"), &netfabric.WireGuardMeshProps{
		Network: network,
		Cidr:    jsii.String("10.250.0.0/23"),
	})
	netfabric.NewFlannel(chart, jsii.String("flannel"), &netfabric.FlannelProps{Network: network, Mesh: mesh})
	app.Synth()
}

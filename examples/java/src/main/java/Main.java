import cdk8s.netfabric.Calico;
import cdk8s.netfabric.ClusterNetwork;
import cdk8s.netfabric.Flannel;
import cdk8s.netfabric.OpenVpnAccess;
import cdk8s.netfabric.OpenVpnClientOptions;
import cdk8s.netfabric.OpenVpnExposure;
import cdk8s.netfabric.OpenVpnGateway;
import cdk8s.netfabric.OpenVpnLoadBalancerOptions;
import cdk8s.netfabric.OpenVpnPki;
import cdk8s.netfabric.Port;
import cdk8s.netfabric.SecretKeyRef;
import cdk8s.netfabric.WireGuardMesh;
import java.util.List;
import org.cdk8s.App;
import org.cdk8s.Chart;

/**
 * Calico with WireGuard and a VPN gateway in one cluster, and Flannel on a mesh in another.
 * docs/bindings.md has the commands that install the package and run this.
 */
public final class Main {
  private static final String OUTDIR = System.getenv().getOrDefault("CDK8S_OUTDIR", "dist");

  public static void main(String[] args) {
    core();
    edge();
  }

  private static void core() {
    App app = App.Builder.create().outdir(OUTDIR + "/core").build();
    Chart chart = new Chart(app, "network");
    ClusterNetwork network = ClusterNetwork.Builder.create(chart, "cluster")
        .podCidrs(List.of("10.244.0.0/16"))
        .serviceCidrs(List.of("10.96.0.0/12"))
        .build();
    Calico.Builder.create(chart, "calico").network(network).wireguardEnabled(true).build();
    OpenVpnGateway vpn = OpenVpnGateway.Builder.create(chart, "vpn")
        .network(network)
        .exposure(OpenVpnExposure.loadBalancer(OpenVpnLoadBalancerOptions.builder().host("vpn.example.com").build()))
        .pki(OpenVpnPki.certManager())
        .tlsCrypt(SecretKeyRef.builder().name("vpn-tls-crypt").key("tls-crypt.key").build())
        .build();
    vpn.addClient("ann", OpenVpnClientOptions.builder()
        .address("10.20.0.10")
        .access(List.of(OpenVpnAccess.cidr("10.96.4.20/32", List.of(Port.tcp(443)))))
        .build());
    app.synth();
  }

  private static void edge() {
    App app = App.Builder.create().outdir(OUTDIR + "/edge").build();
    Chart chart = new Chart(app, "network");
    ClusterNetwork network = ClusterNetwork.Builder.create(chart, "cluster")
        .podCidrs(List.of("10.245.0.0/16"))
        .serviceCidrs(List.of("10.112.0.0/12"))
        .mtu(1450)
        .kubernetesVersion("1.34")
        .build();
    WireGuardMesh mesh = WireGuardMesh.Builder.create(chart, "mesh").network(network).cidr("10.250.0.0/23").build();
    Flannel.Builder.create(chart, "flannel").network(network).mesh(mesh).build();
    app.synth();
  }
}

"""Runs each expression given as an argument, and prints a JSON map from it to its error, or to null."""
import json
import sys

import cdk8s
import cdk8s_netfabric

chart = cdk8s.Testing.chart()
network = cdk8s_netfabric.ClusterNetwork(chart, "cluster", pod_cidrs=["10.244.0.0/16"], service_cidrs=["10.96.0.0/12"])
names = {
    **{name: getattr(cdk8s_netfabric, name) for name in cdk8s_netfabric.__all__},
    "chart": chart,
    "calico": cdk8s_netfabric.Calico(chart, "calico", network=network),
    "vpn": cdk8s_netfabric.OpenVpnGateway(
        chart, "vpn", network=network, exposure=cdk8s_netfabric.OpenVpnExposure.cluster_ip(), pki=cdk8s_netfabric.OpenVpnPki.cert_manager()
    ),
}


def error_of(expression):
    try:
        eval(expression, names)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


print(json.dumps({expression: error_of(expression) for expression in sys.argv[1:]}))

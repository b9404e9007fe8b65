// COUNT policies of five rules each, beside a default-deny and a host firewall: node policies.js COUNT
import { App, Chart } from 'cdk8s';
import {
  Calico,
  CalicoDefaultDeny,
  CalicoGlobalNetworkPolicy,
  CalicoNetworkPolicy,
  CalicoRule,
  ClusterNetwork,
  HostFirewall,
  Port,
} from 'cdk8s-netfabric';

const count = Number(process.argv[2]);
const app = new App();
const chart = new Chart(app, 'network');
const network = new ClusterNetwork(chart, 'cluster', {
  podCidrs: ['10.244.0.0/16'],
  serviceCidrs: ['10.96.0.0/12'],
  nodeCidrs: ['192.168.0.0/24'],
  strict: true,
});
const calico = new Calico(chart, 'calico', { network });
new HostFirewall(chart, 'hosts', { calico });

// Ten policies to a namespace, so that the namespaces grow with the count too.
new CalicoDefaultDeny(chart, 'default-deny', {
  calico,
  namespaces: Array.from({ length: Math.ceil(count / 10) }, (_, n) => `team-${n}`),
});

for (let n = 0; n < count; n++) {
  const range = `172.${16 + (Math.floor(n / 256) % 16)}.${n % 256}.0/24`;
  const ingress = [
    CalicoRule.deny({ source: { nets: [range] }, ports: [Port.tcp(23)] }),
    CalicoRule.allow({
      source: { selector: `app == 'client-${n}' && tier in {'web', 'api'}` },
      ports: [Port.tcp(8080), Port.udp(8080)],
    }),
    CalicoRule.allow({ source: { nets: [range, `fd00:${n.toString(16)}::/64`] }, ports: [Port.tcp(443)] }),
  ];
  const egress = [
    CalicoRule.allow({ destination: { selector: `app == 'db-${n}'` }, ports: [Port.tcp(5432)] }),
    CalicoRule.log({ destination: { namespaceSelector: `team == 'team-${n % 100}'` } }),
  ];
  // Neither kind allows DNS, and the global one denies a port, so each goes through the checks that look beyond one
  // policy.
  if (n % 10 > 0) {
    new CalicoNetworkPolicy(chart, `app-${n}`, {
      calico,
      namespace: `team-${Math.floor(n / 10)}`,
      selector: `app == 'app-${n}'`,
      ingress,
      egress,
    });
  } else {
    new CalicoGlobalNetworkPolicy(chart, `host-${n}`, {
      calico,
      selector: `kubernetes.io/hostname == 'node-${n}'`,
      ingress,
      egress,
    });
  }
}
app.synth();

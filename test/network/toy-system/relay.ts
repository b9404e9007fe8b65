// A network system that the library has never heard of. It takes part through its context alone.
import { Construct } from 'constructs';
import { Component } from '../../../src/kube/component';
import { k8s } from '../../../src/kube/k8s';
import { ClusterNetwork } from '../../../src/network/cluster-network';
import { Cidr } from '../../../src/values/address';

export interface RelayProps {
  readonly network: ClusterNetwork;
  readonly cidr: string;
  readonly port: number;
}

/** An agent on each node that listens for the other nodes, and a controller on the pod network. */
export class Relay extends Component {
  constructor(scope: Construct, id: string, { network, cidr, port }: RelayProps) {
    super(scope, id);
    const context = network._contextOf(this);
    const controller = { namespace: 'relay', labels: { app: 'relay' } };

    context.claim('ranges', { prop: 'cidr', cidr: Cidr.of(cidr), role: 'tunnel' });
    context.claimListener({ protocol: 'UDP', port, purpose: 'Relay tunnel', prop: 'port', from: ['nodes'] });
    context.claim('podFlows', {
      purpose: 'Relay control',
      pods: controller,
      direction: 'ingress',
      peers: ['nodes'],
      protocol: 'TCP',
      ports: [7443, 7443],
    });

    const labels = { app: 'relay-agent' };
    const pod = { hostNetwork: true, containers: [{ name: 'agent', image: 'example.com/relay:v1' }] };
    context.addObject(
      k8s.KubeDaemonSet.manifest({
        metadata: { name: 'relay', namespace: 'relay' },
        spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
      }),
    );
  }
}

import { Chart, ChartProps, Testing } from 'cdk8s';
import { ClusterNetwork, ClusterNetworkProps } from '../../src';

export const DUAL_STACK = {
  podCidrs: ['10.244.0.0/16', 'fd00:10:244::/56'],
  serviceCidrs: ['10.96.0.0/12', 'fd00:10:96::/112'],
};
export const IPV6_ONLY = { podCidrs: ['fd00:10:244::/56'], serviceCidrs: ['fd00:10:96::/112'] };

/** A chart `prod` with a network `prod/cluster`, and ways to read what it synthesizes. */
export function testCluster(props: Partial<ClusterNetworkProps> = {}, chartProps: ChartProps = {}) {
  const app = Testing.app();
  const chart = new Chart(app, 'prod', chartProps);
  const network = new ClusterNetwork(chart, 'cluster', {
    podCidrs: ['10.244.0.0/16'],
    serviceCidrs: ['10.96.0.0/12'],
    ...props,
  });

  /** The chart's objects in apply order, after validation. Warnings are read from the network, not printed. */
  const synth = (): any[] => {
    const warn = console.warn;
    console.warn = () => {};
    try {
      return chart.toJson();
    } finally {
      console.warn = warn;
    }
  };
  const all = (kind: string) => synth().filter((object) => object.kind === kind);
  const find = (kind: string, name?: string) => {
    const found = all(kind).filter((object) => name === undefined || object.metadata.name === name);
    if (found.length !== 1) throw new Error(`${found.length} objects match ${kind} ${name ?? ''}`);
    return found[0];
  };
  return { app, chart, network, synth, all, find, warningIds: () => network.warnings.map(({ id }) => id) };
}

/** A workload's container or init container by name; by default, its main one. */
export function containerOf(workload: any, name?: string) {
  const { containers, initContainers = [] } = workload.spec.template.spec;
  return name === undefined
    ? containers[0]
    : [...containers, ...initContainers].find((container) => container.name === name);
}

/** A container's variables: the literal value, or else the `valueFrom`. */
export function envOf(container: any): Record<string, any> {
  return Object.fromEntries((container.env ?? []).map((each: any) => [each.name, each.value ?? each.valueFrom]));
}

import { optionOf } from './arguments';
import { analyzerOf, CONNECTION_FORMATS, CONNECTION_OPTIONS } from './cluster-input';
import { Arguments, Command, Result } from './command';
import { caveatsJson, caveatsOf, formatOf, jsonOutput, markdownOutput } from './output';
import { connectionsOf } from '../analysis/map/connections';
import { requireNamespace } from '../analysis/peers';
import { text } from '../values/parse';
import { connectionJson, peersJson } from '../views/reachability/json';
import { picture } from '../views/reachability/picture';
import { connectionTable, markdownTable, textTable } from '../views/reachability/tables';
import { counted } from '../views/report/markdown';

export const MAP: Command = {
  name: 'map',
  usage: 'PATH... [OPTIONS]',
  summary: 'Lists who can open a connection to whom.',
  options: CONNECTION_OPTIONS,
  statuses: '0',
  examples: [
    'cdk8s-netfabric map dist --namespace shop',
    'cdk8s-netfabric map dist --pod-cidr 10.244.0.0/16 --output mermaid',
    'kubectl get namespaces,deployments,services,networkpolicies -A -o yaml | cdk8s-netfabric map -',
  ],
  run,
};

function run(args: Arguments): Result {
  const format = formatOf(args, CONNECTION_FORMATS);
  const namespace = optionOf(args, 'namespace', text);
  const analyzer = analyzerOf(args);
  const { cluster } = analyzer;
  if (namespace !== undefined) requireNamespace([cluster], namespace);

  const connections = connectionsOf(analyzer, namespace);
  const notes = caveatsOf(cluster);
  const nothing = cluster.workloads.length === 0 ? 'The input has no workloads.' : 'No connection is allowed.';
  switch (format) {
    case 'json': {
      const lists = { connections: connections.map(connectionJson), peers: peersJson(connections) };
      return { status: 0, output: jsonOutput({ ...lists, ...caveatsJson(cluster) }) };
    }
    case 'markdown': {
      const body = connections.length > 0 ? markdownTable(connectionTable(connections)) : nothing;
      return { status: 0, output: markdownOutput(counted(connections.length, 'connection'), [body], notes) };
    }
    case 'mermaid': {
      const arrows = connections.map((each) => ({
        ...each,
        remark: each.verdict === 'depends' ? 'depends' : undefined,
      }));
      return { status: 0, output: picture(arrows), notes };
    }
    case 'table':
      return { status: 0, output: connections.length > 0 ? textTable(connectionTable(connections)) : nothing, notes };
  }
}

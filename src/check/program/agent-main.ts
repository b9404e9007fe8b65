import { Agent } from './agent';
import { withBackOff } from './back-off';
import { Directory } from './directory';
import { inClusterApi } from './kube-api';
import { linuxMachine } from './machine';
import { messageOf, Network, requiredEnv, Settings } from './protocol';

const settings: Settings = JSON.parse(requiredEnv('SETTINGS'));
const api = withBackOff(inClusterApi(settings.probeTimeoutMs), () => settings.probeTimeoutMs);

// Process 1 of a container gets no default action for a signal.
process.on('SIGTERM', () => process.exit(0));

new Agent(
  {
    node: requiredEnv('NODE_NAME'),
    network: requiredEnv('NETWORK') as Network,
    addresses: requiredEnv('POD_IPS').split(','),
    settings,
    api,
    directory: new Directory(api, settings),
    machine: linuxMachine(settings.probeTimeoutMs),
  },
  console.log,
)
  .listen()
  .catch((error) => {
    console.error(`cannot listen: ${messageOf(error)}; if another program has the port, set NetworkCheck's port`);
    process.exit(1);
  });

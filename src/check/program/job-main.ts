import { runJob } from './job';
import { inClusterApi } from './kube-api';
import { requiredEnv, Settings } from './protocol';

const settings: Settings = JSON.parse(requiredEnv('SETTINGS'));
// Its lists are longer than an agent's, and their speed is not under test.
const api = inClusterApi(5 * settings.probeTimeoutMs);

// Whatever ends it early, it has not passed.
process.exitCode = 1;
process.on('SIGTERM', () => process.exit(1));

void runJob({ settings, job: JSON.parse(requiredEnv('JOB_SETTINGS')), api }, console.log).then(({ ok }) => {
  // A request that the time limit left open must not keep the pod running, but the log has to be written first.
  process.stdout.write('', () => process.exit(ok ? 0 : 1));
});

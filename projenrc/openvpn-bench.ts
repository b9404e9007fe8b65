import { typescript } from 'projen';

/** `npm run bench:openvpn`, which runs in the lab. */
export function addOpenVpnBench(project: typescript.TypeScriptProject): void {
  const task = project.addTask('bench:openvpn', {
    description: "Compare the OpenVPN gateway's throughput with a bare OpenVPN's (needs root)",
  });
  task.exec('scripts/install-tools.sh');
  task.exec('ts-node --transpile-only bench/openvpn-throughput.ts', { receiveArgs: true });
  project.package.setScript('prebench:openvpn', 'scripts/install-packages.sh');
}

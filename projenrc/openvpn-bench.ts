import { typescript } from 'projen';

/** The OpenVPN benchmarks, which run in the lab. */
export function addOpenVpnBench(project: typescript.TypeScriptProject): void {
  const benchmarks = [
    ['bench:openvpn', 'openvpn-throughput.ts', "Compare the OpenVPN gateway's throughput with a bare OpenVPN's"],
    ['bench:openvpn-changes', 'openvpn-changes.ts', 'Time changes and restarts of a large OpenVPN gateway'],
  ];
  for (const [name, file, description] of benchmarks) {
    const task = project.addTask(name, { description: `${description} (needs root)` });
    task.exec('scripts/install-tools.sh');
    task.exec(`ts-node --transpile-only bench/${file}`, { receiveArgs: true });
    project.package.setScript(`pre${name}`, 'scripts/install-packages.sh');
  }
}

import { ConstructContext } from '../../network/construct-context';
import { repeats } from '../../values/lists';
import { PropPath } from '../../values/prop-path';
import { LoadBalancerAssignment } from '../calico-props';
import { EtcdConfig } from '../datastore';
import { MODES } from '../encapsulation';
import { PASSED_AS_ENV } from '../felix/owned';
import { ParsedInstallProps } from '../install-props';
import { Routing } from '../routing';
import { CalicoVersion, patchOf } from '../version';

interface EtcdInstall extends Pick<ParsedInstallProps, 'crds' | 'typha' | 'felix'> {
  readonly version: CalicoVersion;
  readonly routing?: Routing;
  readonly assignIps?: LoadBalancerAssignment;
  readonly migratePolicyNames?: boolean;
}

/** Refuses what cannot work while Calico keeps its data in etcd, and warns of what only calicoctl can mend. */
export function checkEtcd(context: ConstructContext, install: EtcdInstall, etcd: EtcdConfig): void {
  refuseKubernetesObjects(install, context.propPath);
  refuseSecondPool(install, context.propPath);
  refuseIpv6OnlyVxlan(install, context.propPath);
  if (!etcd.secretName) {
    context.warn('calico-etcd-without-tls', 'talks to etcd with no TLS; give https endpoints and secretName');
  }
  if (install.version.release.hasPolicyNameMigrator && !install.migratePolicyNames) {
    const until = install.routing ? 'while a calico-node pod is down at its start' : 'under Canal';
    context.warn(
      'calico-policy-migrator-waits',
      `kube-controllers cleans up no addresses and makes no host endpoints ${until}; with calicoctl, set ` +
        'controllers.policyMigration.enabled of the default KubeControllersConfiguration to Disabled',
    );
  }
}

function refuseKubernetesObjects(install: EtcdInstall, propPath: PropPath): void {
  const refuse = (prop: string, value: unknown, fix: string): never =>
    propPath.at(prop).invalid(value, `cannot be a Kubernetes object, as the datastore is etcd; ${fix}`);
  if (install.crds && install.crds._load(install.version, propPath.at('crds')).length > 0) {
    propPath.at('crds').error('would go unused, as the datastore is etcd; leave it out');
  }
  if (install.typha) {
    propPath.at('typha').error('is for the Kubernetes datastore, as etcd serves many watchers by itself; leave it out');
  }
  for (const [field, value] of Object.entries(install.felix)) {
    // The install passes these fields as environment variables anyway.
    const isPassedAsEnv = PASSED_AS_ENV.includes(field) || field === 'logSeverityScreen';
    if (!isPassedAsEnv) refuse(`felix.${field}`, value, 'set its FELIX_ variable in calicoNode.env, or use calicoctl');
  }
  // calico-node takes the AS number as an environment variable.
  for (const [field, value] of Object.entries(install.routing?.bgp ?? {})) {
    if (value !== undefined && field !== 'asNumber') refuse(`bgp.${field}`, value, 'use calicoctl');
  }
  if (install.assignIps) refuse('loadBalancerAssignment', install.assignIps, 'use calicoctl');
}

/** calico-node creates at most one pool of each family. */
function refuseSecondPool({ routing }: EtcdInstall, propPath: PropPath): void {
  for (const [{ cidr }] of repeats(routing?.defaultPools ?? [], (pool) => String(pool.cidr.family))) {
    const problem = `cannot make a second IPv${cidr.family} pool, ${cidr}, as the datastore is etcd`;
    propPath.at('defaultPools').error(`${problem}; set it to false, and create the pools with calicoctl`);
  }
}

/** calico-node creates the pools, and most releases then give a lone IPv6 pool no encapsulation. */
function refuseIpv6OnlyVxlan({ routing, version }: EtcdInstall, propPath: PropPath): void {
  const pools = routing?.defaultPools ?? [];
  if (pools.length === 0 || pools.some(({ cidr }) => cidr.family === 4)) return;
  const [{ encapsulation }] = pools;
  const { ipv6OnlyVxlanSincePatch = Infinity } = version.release;
  if (MODES[encapsulation].tunnel !== 'VXLAN' || patchOf(version) >= ipv6OnlyVxlanSincePatch) return;
  propPath
    .at('encapsulation')
    .invalid(
      encapsulation,
      `is ignored by Calico ${version.tag} for an IPv6-only pool in etcd, so pods would have no routes; ` +
        'set defaultPools to false and create the pool with calicoctl, or use the Kubernetes datastore',
    );
}
